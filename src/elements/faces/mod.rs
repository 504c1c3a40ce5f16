//! The `rustpostfxfaces` element, which finds faces and attaches their boxes for `rustpostfx`.
//!
//! ```sh
//! gst-launch-1.0 v4l2src ! rustpostfxfaces ! rustpostfx roi-type=face mode=pixelate block-size=32 ! autovideosink
//! ```
//!
//! It is a bin of the detector and a `queue`. For a live source the detector pushes several frames
//! at once, and must not wait until the sink has shown them.

mod detector;
mod imp;
mod input;
mod meta;
mod schedule;
mod stream;

use std::sync::LazyLock;

use gst::prelude::*;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    let color = gst::DebugColorFlags::empty();
    gst::DebugCategory::new("rustpostfxfaces", color, Some("Faces for rustpostfx"))
});

glib::wrapper! {
    pub struct RustPostFxFaces(ObjectSubclass<imp::RustPostFxFaces>) @extends gst::Bin, gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let type_ = RustPostFxFaces::static_type();
    gst::Element::register(Some(plugin), "rustpostfxfaces", gst::Rank::NONE, type_)
}
