//! Video on its way out of a container and back in. A [`VideoTrack`] has a [`Description`] and yields
//! [`Frame`]s. A [`Replacement`] has [`CodecParameters`] and yields the frames that take their place.

use anyhow::Result;
use bytes::Bytes;
use frame::time::Time;
use frame::{ColorTags, DisplayTransform};

use super::clock::Clock;
use crate::codec::{Codec, FourCc};

/// A video track of the input.
pub struct VideoTrack {
    /// The track's number in the container.
    pub id: u64,
    /// The number of packets.
    pub frames: u64,
    pub description: Description,
    /// A minimal file with only this track's headers. A GStreamer demuxer derives the caps from it
    /// without parsing the index of the real file.
    pub excerpt: Bytes,
    pub packets: Packets,
}

/// A track's packets, in decoding order.
pub type Packets = Box<dyn Iterator<Item = Result<Frame>> + Send>;

/// The container's metadata for a video track. The stream's own headers may add to it.
#[derive(Clone, Default)]
pub struct Description {
    pub clock: Clock,
    /// How long the file says that it is, in a container that does not count its frames. It may be wrong.
    pub stated_length: Option<Time>,
    /// The timestamps are in decoding order, so that a frame may get another packet's.
    pub has_decoding_times: bool,
    pub transform: DisplayTransform,
    pub color: ColorTags,
    pub field_order: Option<FieldOrder>,
    /// Whether an edit list plays the track in several pieces.
    pub has_multiple_edits: bool,
    /// Whether the luma is another track's alpha channel, which has the full range whatever its tags say.
    pub is_alpha: bool,
    pub format: Option<StoredCodec>,
    /// The 256 colours of a compressed video, each as 0x00RRGGBB, where a demuxer may miss them.
    pub palette: Option<Vec<u32>>,
}

/// A codec's FourCC, and the parameters that its decoder needs.
#[derive(Clone)]
pub struct StoredCodec {
    pub fourcc: FourCc,
    pub size: [u32; 2],
    pub bits_per_pixel: u16,
    pub config: Bytes,
}

/// Which field of an interlaced frame is shown first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldOrder {
    TopFirst,
    BottomFirst,
}

impl FieldOrder {
    /// QuickTime and Matroska share these codes. The higher ones are for interleaved fields.
    pub fn from_code(code: u64) -> Option<Self> {
        match code {
            1 | 9 => Some(Self::TopFirst),
            6 | 14 => Some(Self::BottomFirst),
            _ => None,
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Self::TopFirst => 9,
            Self::BottomFirst => 14,
        }
    }
}

/// A frame's presentation time, in the track's own time base so that it is never rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timing {
    pub time: i64,
    /// Set only if the container stores a duration for this frame.
    pub duration: Option<u64>,
}

impl Timing {
    pub fn at(time: i64) -> Self {
        Self {
            time,
            duration: None,
        }
    }
}

/// The new contents of a video track.
pub struct Replacement {
    pub parameters: CodecParameters,
    /// The new frames, in decoding order. Input frames that could not be decoded may be missing.
    pub frames: Box<dyn Iterator<Item = Result<Frame>>>,
}

/// One packet of encoded video.
pub struct Frame {
    pub timing: Timing,
    pub is_key: bool,
    pub data: Bytes,
}

/// Describes the re-encoded stream. Where a field is `None`, the container keeps its old value.
pub struct CodecParameters {
    pub codec: &'static Codec,
    /// The codec configuration record, which GStreamer calls `codec_data`.
    pub config: Bytes,
    pub bits_per_pixel: u16,
    pub keeps_codec: bool,
    /// Whether bit depth, chroma subsampling and alpha are unchanged.
    pub keeps_pixel_format: bool,
    pub color: Option<ColorTags>,
    pub field_order: Option<FieldOrder>,
    pub size: Option<[u32; 2]>,
}
