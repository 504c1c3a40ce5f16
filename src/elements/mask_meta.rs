//! The meta in which `rustpostfxmask` sends a frame's mask to `rustpostfx`.

use std::sync::Arc;

use gst::meta::CustomMeta;

use crate::plan::MaskImage;

const NAME: &str = "GstRustPostFxMaskMeta";
const FIELD: &str = "mask";

/// `None` if no mask has come for the frame.
#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "GstRustPostFxMaskImage")]
pub struct MaskMeta(pub Option<Arc<MaskImage>>);

pub fn register() {
    if !CustomMeta::is_registered(NAME) {
        // With these tags, scalers keep it, and elements that crop or rotate drop it.
        CustomMeta::register(NAME, &["video", "size", "orientation"]);
    }
}

impl MaskMeta {
    pub fn from_buffer(buffer: &gst::BufferRef) -> Option<Self> {
        CustomMeta::from_buffer(buffer, NAME)
            .ok()?
            .structure()
            .get(FIELD)
            .ok()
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
