//! The `rustpostfxperson` element, which attaches a mask that is white on people for `rustpostfx`.
//!
//! ```sh
//! gst-launch-1.0 v4l2src ! rustpostfxperson ! rustpostfx @preset=background-blur ! autovideosink
//! ```
//!
//! Each frame gets its own mask on upstream's thread, and goes on at once.

mod imp;

use gst::prelude::*;

glib::wrapper! {
    pub struct RustPostFxPerson(ObjectSubclass<imp::RustPostFxPerson>)
        @extends gst_base::BaseTransform, gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let type_ = RustPostFxPerson::static_type();
    gst::Element::register(Some(plugin), "rustpostfxperson", gst::Rank::NONE, type_)
}
