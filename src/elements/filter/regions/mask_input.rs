//! The masks that come from a `rustpostfxmask` upstream.

use std::mem;
use std::sync::Arc;

use crate::elements::mask_meta::{self, MaskMeta};
use crate::frame::Size;
use crate::plan::MaskImage;

pub enum FrameMask {
    /// The stream has no masks.
    Unused,
    /// The frame should have a mask, but none has come or it was lost on the way.
    Missing,
    Image(Arc<MaskImage>),
}

#[derive(Default)]
pub struct MaskInput {
    is_announced: bool,
    has_warned: bool,
}

impl MaskInput {
    pub fn handle_event(&mut self, event: &gst::Event) {
        let is_new_stream = event.type_() == gst::EventType::StreamStart;
        self.is_announced = mask_meta::is_event(event) || self.is_announced && !is_new_stream;
    }

    /// Adds to `warnings` the first time that a mask was lost.
    pub fn read(
        &mut self,
        buffer: &gst::BufferRef,
        size: Size,
        warnings: &mut Vec<String>,
    ) -> FrameMask {
        match MaskMeta::from_buffer(buffer) {
            Some(meta) if meta.frame_size == Some(size) => {
                meta.image.map_or(FrameMask::Missing, FrameMask::Image)
            }
            None if !self.is_announced => FrameMask::Unused,
            _ => {
                if !mem::replace(&mut self.has_warned, true) {
                    warnings.push(
                        "Whole frames are filtered, because an element after rustpostfxmask has \
                         changed them, and their masks may no longer fit. Put it before rustpostfxmask.".into(),
                    );
                }
                FrameMask::Missing
            }
        }
    }
}
