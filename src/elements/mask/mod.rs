//! The `rustpostfxmask` element, which attaches a stream of masks to video for `rustpostfx`.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc pattern=ball ! m.mask \
//!     videotestsrc ! m.video  rustpostfxmask name=m ! rustpostfx sigma=8 ! autovideosink
//! ```

mod events;
mod image;
mod imp;
mod pad_state;
mod queue;
mod seeking;
mod state;
mod streaming;

use std::sync::LazyLock;

use gst::prelude::*;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    let color = gst::DebugColorFlags::empty();
    gst::DebugCategory::new("rustpostfxmask", color, Some("Masks for rustpostfx"))
});

glib::wrapper! {
    pub struct RustPostFxMask(ObjectSubclass<imp::RustPostFxMask>) @extends gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let type_ = RustPostFxMask::static_type();
    gst::Element::register(Some(plugin), "rustpostfxmask", gst::Rank::NONE, type_)
}
