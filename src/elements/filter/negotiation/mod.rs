//! Caps, buffer pools and metas.

pub mod caps;
pub mod pools;

use frame::Layout;
use gst_video::VideoInfo;

use crate::elements::buffers::convert::Converter;
use crate::elements::buffers::new_buffer;
use crate::elements::error::Error;
use crate::elements::{formats, metas};

/// The formats of a stream with one pair of caps.
pub struct Formats {
    pub input: VideoInfo,
    /// The format in which frames are filtered.
    pub working: VideoInfo,
    pub output: VideoInfo,
    /// The layout of the working format.
    pub layout: Layout,
    /// Whether both sides have GL memory. They then have the same format too.
    pub is_gl: bool,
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
            is_gl: caps::has_gl_memory(incaps),
        })
    }

    /// A buffer in system memory that belongs to no pool.
    pub fn new_output_for(&self, input: &gst::BufferRef) -> gst::Buffer {
        let mut output = new_buffer(&self.output);
        copy_metadata(input, output.make_mut());
        output
    }

    pub fn output_differs(&self) -> bool {
        Converter::is_needed(&self.input, &self.output)
    }
}

/// Filtering keeps a frame's size and orientation, so metas that depend only on those stay valid.
/// Those that describe its colours or its memory do not, and GL's sync meta, though it has no tags, is about its memory.
pub fn is_meta_kept(meta: &gst::MetaRef<gst::Meta>) -> bool {
    let kept = ["video", "size", "orientation"];
    (meta.tags().iter()).all(|tag| kept.contains(&tag.as_str()))
        && meta.api().name() != "GstGLSyncMetaAPI"
}

pub fn copy_metadata(input: &gst::BufferRef, output: &mut gst::BufferRef) {
    use gst::BufferCopyFlags as Copy;
    // Only a copy of memory can fail.
    let _ = input.copy_into(output, Copy::FLAGS | Copy::TIMESTAMPS, ..);
    output.unset_flags(gst::BufferFlags::GAP);
    for meta in input.iter_meta::<gst::Meta>().filter(is_meta_kept) {
        // Some metas cannot be copied.
        let _ = meta.transform(output, &gst::meta::MetaTransformCopy::new(..));
    }
    metas::copy_all(input, output);
}
