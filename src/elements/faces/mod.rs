//! The `rustpostfxfaces` element, which finds faces and attaches their boxes for `rustpostfx`.
//!
//! ```sh
//! gst-launch-1.0 v4l2src ! rustpostfxfaces ! rustpostfx roi-type=face mode=pixelate block-size=32 ! autovideosink
//! ```
//!
//! Upstream's thread hands each frame to a [`Stream`](stream::Stream), which starts its search and
//! does not wait for it. The thread of an [`Output`](output::Output) collects the results in order,
//! holds each frame until its boxes are settled, and pushes it.

mod imp;
mod meta;
mod output;
mod pace;
mod stream;
mod streaming;

use std::sync::LazyLock;

use gst::prelude::*;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    let color = gst::DebugColorFlags::empty();
    gst::DebugCategory::new("rustpostfxfaces", color, Some("Faces for rustpostfx"))
});

glib::wrapper! {
    pub struct RustPostFxFaces(ObjectSubclass<imp::RustPostFxFaces>) @extends gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let type_ = RustPostFxFaces::static_type();
    gst::Element::register(Some(plugin), "rustpostfxfaces", gst::Rank::NONE, type_)
}
