//! Finds decoders for the codecs that FFmpeg reads, or whose FourCC GStreamer's demuxers do not know.

use anyhow::anyhow;
use remux::StoredCodec;
use remux::codec::{H264, H265};

use super::encoders;
use crate::pipeline::packages;
use crate::transcode::ffmpeg::{Stream, ratio};

/// Each codec's FourCCs, in any letter case, and either its caps or its decoder's name in
/// gst-libav.
const CODECS: &[(&str, &str)] = &[
    ("HEVC HEV1", H265_BYTE_STREAM),
    ("NV12", "video/x-raw, format=NV12"),
    ("NV21", "video/x-raw, format=NV21"),
    ("Y42B", "video/x-raw, format=Y42B"),
    ("444P", "video/x-raw, format=Y444"),
    ("yuvs", "video/x-raw, format=YUY2"),
    ("VP90", "video/x-vp9"),
    ("AV01", AV1_STREAM),
    ("m1v m1v1", MPEG1_STREAM),
    ("apco apcs apcn apch ap4h ap4x", "prores"),
    ("AVdh AVdn", "dnxhd"),
    ("AMVF", "amv"),
    ("ASV1", "asv1"),
    ("ASV2", "asv2"),
    ("CLJR", "cljr"),
    ("cvid", "cinepak"),
    ("FFVH", "ffvhuff"),
    ("FLV1", "flv"),
    ("FSV1", "flashsv"),
    ("FSV2", "flashsv2"),
    ("H261", "h261"),
    ("HFYU", "huffyuv"),
    ("LAGS", "lagarith"),
    ("MJ2C MJP2", "jpeg2000"),
    ("MP42", "msmpeg4v2"),
    ("MSVC", "msvideo1"),
    ("sgi", "sgi"),
    ("SHQ0 SHQ1 SHQ2 SHQ3 SHQ4 SHQ5 SHQ7 SHQ9", "speedhq"),
    ("SVQ1", "svq1"),
    ("tga", "targa"),
    ("tiff", "tiff"),
    ("WMV1", "wmv1"),
    ("WMV2", "wmv2"),
    ("ZMBV", "zmbv"),
];

/// The same by FFmpeg's names, of codecs and of uncompressed formats, where that is not the decoder's.
const FFMPEG_CODECS: &[(&str, &str)] = &[
    (
        "h264",
        "video/x-h264, stream-format=byte-stream, alignment=au",
    ),
    ("hevc", H265_BYTE_STREAM),
    ("av1", AV1_STREAM),
    ("vp8", "video/x-vp8"),
    ("vp9", "video/x-vp9"),
    ("theora", "video/x-theora"),
    ("mpeg1video", MPEG1_STREAM),
    (
        "mpeg2video",
        "video/mpeg, mpegversion=2, systemstream=false",
    ),
    ("mjpeg", "image/jpeg"),
    ("flv1", "flv"),
    ("msmpeg4v3", "msmpeg4"),
    ("yuv420p", "video/x-raw, format=I420"),
    ("yuv422p", "video/x-raw, format=Y42B"),
    ("yuv444p", "video/x-raw, format=Y444"),
    ("yuyv422", "video/x-raw, format=YUY2"),
    ("uyvy422", "video/x-raw, format=UYVY"),
    ("rgb24", "video/x-raw, format=RGB"),
    ("gray", "video/x-raw, format=GRAY8"),
];
const H265_BYTE_STREAM: &str = "video/x-h265, stream-format=byte-stream, alignment=au";
const AV1_STREAM: &str = "video/x-av1, stream-format=obu-stream, alignment=tu";
const MPEG1_STREAM: &str = "video/mpeg, mpegversion=1, systemstream=false";

/// The caps field that carries the FourCC, for messages.
const FOURCC: &str = "rustpostfx-fourcc";

fn row_of(fourcc: &str) -> Option<&'static (&'static str, &'static str)> {
    let matches_fourcc = |name: &str| name.eq_ignore_ascii_case(fourcc);
    CODECS
        .iter()
        .find(|(names, _)| names.split(' ').any(matches_fourcc))
}

pub fn is_unknown(caps: &gst::Caps) -> bool {
    let name = caps.structure(0).map_or("", |fields| fields.name());
    name.ends_with("-unknown") || name.contains("x-gst-fourcc-")
}

/// Returns caps for `format`, to replace the `unknown` caps from a demuxer.
pub fn caps_for(format: &StoredCodec, unknown: &gst::Caps) -> gst::Caps {
    let fourcc = format.fourcc.trim_ascii().escape_ascii().to_string();
    let mut caps = row_of(&fourcc)
        .and_then(|(_, codec)| caps_of_codec(codec))
        .unwrap_or(unknown.clone());
    let fields = caps.make_mut();
    fields.set("depth", i32::from(format.bits_per_pixel));
    fields.set("bpp", i32::from(format.bits_per_pixel));
    for name in ["framerate", "pixel-aspect-ratio"] {
        fields.set_if_some(
            name,
            unknown
                .structure(0)
                .and_then(|old| old.get::<gst::Fraction>(name).ok()),
        );
    }
    completed(caps, fourcc, format.size, &format.config)
}

/// Returns the caps for a stream that FFmpeg reads.
pub fn caps_of_stream(stream: &Stream) -> gst::Caps {
    let name = &*stream.codec_name;
    let key = if name == "rawvideo" {
        &stream.pix_fmt
    } else {
        name
    };
    let row = FFMPEG_CODECS.iter().find(|(own, _)| *own == key);
    let unknown = || gst::Caps::new_empty_simple("video/x-unknown");
    let mut caps = caps_of_codec(row.map_or(name, |(_, codec)| codec)).unwrap_or_else(unknown);
    let fields = caps.make_mut();
    // The mean rate of a stream of fields is its frames', and the other one may be twice that.
    fields.set_if_some(
        "framerate",
        ratio(&stream.avg_frame_rate).or(ratio(&stream.r_frame_rate)),
    );
    fields.set_if_some("pixel-aspect-ratio", ratio(&stream.sample_aspect_ratio));
    let mut config = &stream.extradata[..];
    if name == "theora" {
        // Each of the three headers has its length in front.
        let headers = std::iter::from_fn(|| {
            let length = u16::from_be_bytes(config.split_off(..2)?.try_into().ok()?);
            let mut header =
                gst::Buffer::from_slice(config.split_off(..usize::from(length))?.to_vec());
            header.make_mut().set_flags(gst::BufferFlags::HEADER);
            Some(header)
        });
        fields.set("streamheader", gst::Array::new(headers));
    }
    completed(caps, name.into(), [stream.width, stream.height], config)
}

/// `codec` is caps, or the name of a decoder in gst-libav.
fn caps_of_codec(codec: &str) -> Option<gst::Caps> {
    if codec.contains('/') {
        return codec.parse().ok();
    }
    let decoder = gst::ElementFactory::find(&format!("avdec_{codec}"))?;
    Some(encoders::template_caps(&decoder, gst::PadDirection::Sink))
}

/// Adds a stream's size and its codec configuration.
fn completed(mut caps: gst::Caps, fourcc: String, size: [u32; 2], config: &[u8]) -> gst::Caps {
    let framing = match encoders::codec_of(&caps) {
        Some(codec) if *codec == H264 => Some("avc"),
        Some(codec) if *codec == H265 => Some("hvc1"),
        _ => None,
    };
    // An `avcC` or `hvcC` record begins with its version, and a byte stream has its configuration inside.
    let has_config = if framing.is_some() {
        config.starts_with(&[1])
    } else {
        !config.is_empty()
    };
    let fields = caps.make_mut();
    fields.set("width", size[0].cast_signed());
    fields.set("height", size[1].cast_signed());
    if has_config {
        fields.set_if_some("stream-format", framing);
        fields.set("codec_data", gst::Buffer::from_slice(config.to_vec()));
    }
    // SpeedHQ's decoder reads the FourCC from `variant`.
    fields.set_if("variant", &fourcc, fourcc.starts_with("SHQ"));
    fields.set(FOURCC, fourcc);
    caps.fixate();
    caps
}

fn fourcc_in(caps: &gst::Caps) -> Option<&str> {
    caps.structure(0)?.get(FOURCC).ok()
}

pub fn missing_decoder(caps: &gst::Caps) -> anyhow::Error {
    let usual = match caps.structure(0).map(|fields| fields.name().as_str()) {
        Some("video/x-vp8") => "vp8dec",
        Some("video/x-vp9") => "vp9dec",
        Some("video/x-av1") => "av1dec",
        Some("video/x-theora") => "theoradec",
        _ => "avdec_h264",
    };
    let codec = codec_name(caps);
    let is_in_no_table = is_unknown(caps) && fourcc_in(caps).and_then(row_of).is_none();
    match packages::package_of(usual) {
        Some(package) if gst::ElementFactory::find(usual).is_none() && !is_in_no_table => anyhow!(
            "No decoder for {codec} is installed. There is usually one in the package {package}."
        ),
        _ => anyhow!("This GStreamer cannot decode {codec}, or not in this container."),
    }
}

/// Returns a name for messages, such as "H.264 (High Profile)".
pub fn codec_name(caps: &gst::Caps) -> String {
    match fourcc_in(caps) {
        Some(fourcc) if is_unknown(caps) => format!("the codec \"{fourcc}\""),
        // GStreamer 1.22 takes all planar YUV for 4:4:4.
        _ if caps.iter().any(|fields| fields.has_name("video/x-raw")) => {
            "uncompressed video".into()
        }
        _ => gst_pbutils::pb_utils_get_codec_description(caps).into(),
    }
}
