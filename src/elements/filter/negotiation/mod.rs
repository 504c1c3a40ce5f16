//! Caps, buffer pools and metas.

pub mod caps;
pub mod pools;

use gst_video::VideoInfo;

use crate::elements::buffers::convert::Converter;
use crate::elements::error::Error;
use crate::elements::formats;
use crate::frame::Layout;

/// The formats of a stream with one pair of caps.
pub struct Formats {
    pub input: VideoInfo,
    /// The format in which frames are filtered.
    pub working: VideoInfo,
    pub output: VideoInfo,
    /// The layout of the working format.
    pub layout: Layout,
}

impl Formats {
    pub fn new(incaps: &gst::Caps, outcaps: &gst::Caps) -> Result<Self, Error> {
        let (input, working, layout) = formats::of_input(incaps)?;
        let output = formats::video_info(outcaps)?;
        Ok(Self {
            input,
            working,
            output,
            layout,
        })
    }

    pub fn output_differs(&self) -> bool {
        Converter::is_needed(&self.input, &self.output)
    }
}

/// Filtering keeps a frame's size and orientation, so metas that depend only on those stay valid.
/// Those that describe its colours or its memory do not.
pub fn is_meta_kept(meta: &gst::MetaRef<gst::Meta>) -> bool {
    let kept = ["video", "size", "orientation"];
    (meta.tags().iter()).all(|tag| kept.contains(&tag.as_str()))
}
