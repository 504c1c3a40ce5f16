//! Where the new frames go, which decides what they may be.

use gst_video::VideoFormat;
use remux::Container;
use remux::codec::Codec;

use super::encoders;

#[derive(Clone)]
pub enum Target {
    /// Back into their own file, which keeps its crop, orientation and edit list. For all other
    /// targets, those are applied to the frames.
    Original(Container),
    Muxer {
        name: &'static str,
        /// What the muxer's sink pads take.
        caps: gst::Caps,
        takes_b_frames: bool,
        /// Whether the input has the same kind of container.
        is_same_kind: bool,
    },
    /// Uncompressed frames, in whichever of these formats keeps the most.
    Raw(Vec<VideoFormat>),
    /// Full-range images in this format, or in RGBA if the video has alpha.
    Images(VideoFormat),
}

impl Target {
    pub fn is_original(&self) -> bool {
        matches!(self, Self::Original(_))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Original(container) => container.name(),
            Self::Muxer { name, .. } => name,
            Self::Raw(_) | Self::Images(_) => "the output",
        }
    }

    pub fn takes(&self, codec: &Codec) -> bool {
        match self {
            Self::Original(container) => codec.fits(*container),
            Self::Muxer { caps, .. } => caps.can_intersect(&encoders::caps_of(codec)),
            Self::Raw(_) | Self::Images(_) => false,
        }
    }

    pub fn takes_b_frames(&self) -> bool {
        !matches!(
            self,
            Self::Original(Container::Avi)
                | Self::Muxer {
                    takes_b_frames: false,
                    ..
                }
        )
    }
}
