//! Where the new frames go, which decides what they may be.

use gst_video::VideoFormat;
use remux::Container;
use remux::codec::Codec;

use crate::transcode::muxers::Muxer;

/// Only `Original` keeps a crop, an orientation and an edit list. For the others, those are applied to the frames.
#[derive(Clone)]
pub enum Target {
    /// Back into their own file.
    Original(Container),
    /// Into a container that FFmpeg writes.
    Packaged {
        name: &'static str,
        muxer: &'static Muxer,
        /// Whether the input has the same kind of container.
        is_same_format: bool,
    },
    /// Uncompressed frames at a constant rate, in whichever of these formats keeps the most.
    Raw(Vec<VideoFormat>),
    /// Full-range images in this format, or in RGBA if the video has alpha.
    Images(VideoFormat),
    /// Like RGB images, but with 16 bits for a video of over 8, which may have to be tone-mapped.
    Picture,
}

impl Target {
    pub fn is_original(&self) -> bool {
        matches!(self, Self::Original(_))
    }

    pub fn takes_images(&self) -> bool {
        matches!(self, Self::Images(_) | Self::Picture)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Original(container) => container.name(),
            Self::Packaged { name, .. } => name,
            _ => "the output",
        }
    }

    pub fn takes(&self, codec: &Codec) -> bool {
        match self {
            Self::Original(container) => codec.fits(*container),
            Self::Packaged { muxer, .. } => muxer.video.has(codec.name),
            _ => false,
        }
    }

    pub fn takes_b_frames(&self) -> bool {
        !matches!(self, Self::Original(Container::Avi)) && !self.needs_constant_rate()
    }

    pub fn needs_constant_rate(&self) -> bool {
        match self {
            Self::Packaged { muxer, .. } => !muxer.has_timestamps,
            other => matches!(other, Self::Raw(_)),
        }
    }
}
