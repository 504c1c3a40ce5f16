//! A video pool that does not offer padding.
//!
//! Given padding, FFmpeg's decoders work in the pool's buffers, and on GStreamer 1.22 send a copy of
//! each frame in new memory, which cannot stay imported. A plain pool will not do, because `mpeg2dec`
//! crashes on a buffer without a video meta.

use gst::subclass::prelude::*;
use gst_video::VideoBufferPool;

glib::wrapper! {
    pub struct UnpaddedPool(ObjectSubclass<Imp>) @extends VideoBufferPool, gst::BufferPool, gst::Object;
}

impl UnpaddedPool {
    pub fn new() -> Self {
        glib::Object::new()
    }
}

#[derive(Default)]
pub struct Imp;

// SAFETY: the video pool's class adds no virtual function to those of its parent.
unsafe impl IsSubclassable<Imp> for VideoBufferPool {}

#[glib::object_subclass]
impl ObjectSubclass for Imp {
    const NAME: &'static str = "GstRustPostFxBufferPool";
    type Type = UnpaddedPool;
    type ParentType = VideoBufferPool;
}

impl ObjectImpl for Imp {}

impl GstObjectImpl for Imp {}

impl BufferPoolImpl for Imp {
    fn options() -> &'static [&'static str] {
        &["GstBufferPoolOptionVideoMeta"]
    }
}
