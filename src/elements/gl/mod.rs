//! Frames in GL memory.
//!
//! Everything runs in the context of the input's textures, on its thread. So the element opens no
//! display, and its neighbours find each other's through the context queries that it forwards.

mod calls;
mod sharing;
mod stream;

use std::sync::LazyLock;

use gst_gl::GLSyncMeta;
use gst_video::{VideoCapsBuilder, VideoFormat};
pub use stream::{GlOutput, GlStream};

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    let color = gst::DebugColorFlags::empty();
    gst::DebugCategory::new("rustpostfx-gl", color, Some("Frames in GL memory"))
});

pub fn caps() -> gst::Caps {
    VideoCapsBuilder::new()
        .features([gst_gl::CAPS_FEATURE_MEMORY_GL_MEMORY])
        .format_list([VideoFormat::Rgba, VideoFormat::Nv12, VideoFormat::I420])
        .field("texture-target", "2D")
        .build()
}

pub fn ask_for_sync_meta(query: &mut gst::query::Allocation) {
    query.add_allocation_meta::<GLSyncMeta>(None);
}
