//! The `rustpostfx` element.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc ! rustpostfx mode=gaussian sigma=8 ! autovideosink
//! ```

mod backend;
mod device_choice;
mod imp;
mod negotiation;
mod params;
mod preset;
mod properties;
mod regions;
mod schedule;
mod streaming;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use glib::subclass::types::ObjectSubclass;
use gst::prelude::*;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    let color = gst::DebugColorFlags::empty();
    gst::DebugCategory::new("rustpostfx", color, Some("Blur and edge filter"))
});

glib::wrapper! {
    pub struct RustPostFx(ObjectSubclass<imp::RustPostFx>)
        @extends gst_base::BaseTransform, gst::Element, gst::Object, @implements gst::Preset;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    // GLib has one name space for types, and the bindings panic if a name is already taken.
    static OWN_TYPE: LazyLock<Option<glib::Type>> = LazyLock::new(|| {
        let is_free = glib::Type::from_name(imp::RustPostFx::NAME).is_none();
        is_free
            .then(RustPostFx::static_type)
            .inspect(|&own| preset::implement(own))
    });
    let own = OWN_TYPE.ok_or_else(|| glib::bool_error!("Another copy of rustpostfx is loaded"))?;
    gst::Element::register(Some(plugin), "rustpostfx", gst::Rank::NONE, own)
}
