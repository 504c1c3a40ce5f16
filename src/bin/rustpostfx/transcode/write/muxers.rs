#[derive(Clone, Copy)]
pub struct Muxer {
    /// The element and its properties, in the syntax of `gst-launch-1.0`.
    pub element: &'static str,
    /// The same for the encoder of audio that the container does not take as it is.
    pub audio_encoder: &'static str,
    pub timestamps: Timestamps,
}

/// How a container stores the times of frames.
#[derive(Clone, Copy, PartialEq)]
pub enum Timestamps {
    /// Presentation and decoding times, as B-frames need.
    Both,
    Presentation,
    /// The rate is constant, and an empty packet repeats the frame before it.
    Repeats,
    /// The rate is constant.
    None,
}

impl Muxer {
    pub fn has_timestamps(&self) -> bool {
        matches!(self.timestamps, Timestamps::Both | Timestamps::Presentation)
    }
}

const AAC: &str = "avenc_aac";

const fn muxer(
    element: &'static str,
    audio_encoder: &'static str,
    timestamps: Timestamps,
) -> Muxer {
    Muxer {
        element,
        audio_encoder,
        timestamps,
    }
}

use Timestamps::{Both, Presentation, Repeats};
pub const MP4: Muxer = muxer("mp4mux", AAC, Both);
pub const MOV: Muxer = muxer("qtmux", AAC, Both);
pub const MATROSKA: Muxer = muxer("matroskamux", "flacenc", Both);
pub const WEBM: Muxer = muxer("webmmux", "opusenc bitrate=128000", Both);
pub const AVI: Muxer = muxer(
    "avimux",
    "capsfilter caps=audio/x-raw,format=S16LE",
    Repeats,
);
pub const M2TS: Muxer = muxer("mpegtsmux m2ts-mode=true", "avenc_ac3", Both);
pub const MPEG_TS: Muxer = muxer("mpegtsmux", AAC, Both);
pub const MPEG_PS: Muxer = muxer("mpegpsmux", "avenc_mp2", Presentation);
pub const FLV: Muxer = muxer("flvmux streamable=true", AAC, Both);
pub const MXF: Muxer = muxer(
    "mxfmux",
    "capsfilter caps=audio/x-raw,format=S24LE,rate=48000",
    Timestamps::None,
);
pub const OGG: Muxer = muxer("oggmux max-tolerance=0", "vorbisenc quality=0.6", Repeats);
