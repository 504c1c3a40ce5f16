//! The `rustpostfx` element: everything that speaks GStreamer.
//!
//! ```sh
//! gst-launch-1.0 videotestsrc ! rustpostfx mode=gaussian sigma=8 ! autovideosink
//! ```

mod allocator;
mod caps;
mod convert;
mod crop;
mod cue;
mod device;
mod error;
mod flight;
mod formats;
mod imp;
mod imports;
mod metas;
mod outlet;
mod planes;
mod pools;
mod properties;
mod roi;
mod stats;
mod stream;
mod timing;
mod transport;

use std::sync::LazyLock;

use glib::subclass::types::ObjectSubclass;
use gst::prelude::*;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new(
        "rustpostfx",
        gst::DebugColorFlags::empty(),
        Some("Blur and edge filter"),
    )
});

glib::wrapper! {
    pub struct RustPostFx(ObjectSubclass<imp::RustPostFx>)
        @extends gst_base::BaseTransform, gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    // GLib has one name space for types, and the bindings panic on a second claim.
    static OWN_TYPE: LazyLock<Option<glib::Type>> = LazyLock::new(|| {
        let is_free = glib::Type::from_name(imp::RustPostFx::NAME).is_none();
        is_free.then(RustPostFx::static_type)
    });
    let own = OWN_TYPE.ok_or_else(|| glib::bool_error!("Another copy of rustpostfx is loaded"))?;
    gst::Element::register(Some(plugin), "rustpostfx", gst::Rank::NONE, own)
}
