//! How `rustpostfxmask` sends masks to `rustpostfx`: a meta on each frame, after an event that
//! announces them. With the event, the filter notices when another element has dropped a meta.

use std::sync::Arc;

use gst::meta::CustomMeta;

use crate::frame::Size;
use crate::plan::MaskImage;

const NAME: &str = "GstRustPostFxMaskMeta";
const FIELD: &str = "mask";

#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "GstRustPostFxMaskImage")]
pub struct MaskMeta {
    /// `None` if no mask has come for the frame.
    pub image: Option<Arc<MaskImage>>,
    /// The frame's size when the mask was attached. At another size, it may have been cropped.
    pub frame_size: Option<Size>,
}

pub fn register() {
    if !CustomMeta::is_registered(NAME) {
        CustomMeta::register_with_transform(NAME, &["video", "size", "orientation"], transform);
    }
}

/// Keeps the mask where the pixels are known to stay in place. Elements such as `videoflip` ask
/// for a plain copy although they move the pixels, so a copy must share the frame's memory.
/// `videoconvert` asks for scaling, and `frame_size` shows whether the size really changed.
fn transform(
    to: &mut gst::BufferRef,
    _: &CustomMeta,
    from: &gst::BufferRef,
    kind: glib::Quark,
) -> bool {
    let memory =
        |buffer: &gst::BufferRef| buffer.iter_memories().next().map(|memory| memory.as_ptr());
    let is_kept = memory(to) == memory(from) || kind.as_str() == "gst-video-scale";
    if is_kept {
        MaskMeta::copy(from, to);
    }
    is_kept
}

pub fn new_event() -> gst::Event {
    gst::event::CustomDownstreamSticky::new(gst::Structure::new_empty(NAME))
}

pub fn is_event(event: &gst::Event) -> bool {
    event.has_name(NAME)
}

impl MaskMeta {
    pub fn from_buffer(buffer: &gst::BufferRef) -> Option<Self> {
        CustomMeta::from_buffer(buffer, NAME)
            .ok()?
            .structure()
            .get(FIELD)
            .ok()
    }

    pub fn copy(from: &gst::BufferRef, to: &mut gst::BufferRef) {
        if let Some(meta) = Self::from_buffer(from) {
            meta.attach(to);
        }
    }

    /// Replaces any mask that the buffer has.
    pub fn attach(self, buffer: &mut gst::BufferRef) {
        if let Ok(mut meta) = CustomMeta::from_mut_buffer(buffer, NAME) {
            return meta.mut_structure().set(FIELD, self);
        }
        let mut meta = CustomMeta::add(buffer, NAME).expect("the plugin has registered it");
        meta.mut_structure().set(FIELD, self);
    }
}
