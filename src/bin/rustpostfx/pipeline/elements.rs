//! Creates and links elements. One that is missing gives an error that names its package.

use std::path::Path;

use anyhow::{Context, Result};
use frame::DisplayTransform;
use gst::prelude::*;

use super::messages::fail;
use super::packages::with_package;

pub fn make(name: &str) -> Result<gst::Element> {
    let missing = || {
        format!(
            "The GStreamer element {} is not installed.",
            with_package(name)
        )
    };
    let element = gst::ElementFactory::make(name).build().ok();
    element.with_context(missing)
}

pub fn make_as<T: IsA<gst::Element>>(name: &str) -> Result<T> {
    let element = make(name)?.dynamic_cast().ok();
    element.with_context(|| format!("{name} is not GStreamer's own."))
}

pub fn caps_filter(caps: &gst::Caps) -> Result<gst::Element> {
    let filter = make("capsfilter")?;
    filter.set_property("caps", caps);
    Ok(filter)
}

pub fn pad(element: &impl IsA<gst::Element>, name: &str) -> Result<gst::Pad> {
    let pad = element.static_pad(name);
    pad.with_context(|| format!("An element has no {name} pad."))
}

pub fn chain(bin: &impl IsA<gst::Bin>, elements: &[gst::Element]) -> Result<()> {
    bin.add_many(elements)?;
    Ok(gst::Element::link_many(elements)?)
}

/// Links `elements` in a bin, with ghost pads for the first one's sink pad and any source pad of the last.
pub fn bin_of(elements: &[gst::Element]) -> Result<gst::Bin> {
    let bin = gst::Bin::new();
    chain(&bin, elements)?;
    bin.add_pad(&gst::GhostPad::with_target(&pad(&elements[0], "sink")?)?)?;
    if let Some(source_pad) = elements[elements.len() - 1].static_pad("src") {
        bin.add_pad(&gst::GhostPad::with_target(&source_pad)?)?;
    }
    Ok(bin)
}

/// Creates an `appsink` that blocks upstream until its samples are pulled.
pub fn app_sink() -> Result<gst_app::AppSink> {
    let sink: gst_app::AppSink = make_as("appsink")?;
    sink.set_sync(false);
    sink.set_max_buffers(4);
    sink.set_property("enable-last-sample", false);
    Ok(sink)
}

/// Creates an `appsrc` that calls `next` on its streaming thread whenever it needs a sample.
pub fn app_src(
    caps: &gst::Caps,
    mut next: impl FnMut() -> Result<Option<gst::Buffer>> + Send + 'static,
) -> Result<gst_app::AppSrc> {
    let source: gst_app::AppSrc = make_as("appsrc")?;
    source.set_caps(Some(caps));
    source.set_format(gst::Format::Time);
    let feed = move |source: &gst_app::AppSrc, _| {
        // Pushing a buffer or EOS fails only while the pipeline is stopping.
        let _ = match next() {
            Ok(Some(buffer)) => source.push_buffer(buffer),
            Ok(None) => source.end_of_stream(),
            Err(error) => return fail(source, error),
        };
    };
    source.set_callbacks(gst_app::AppSrcCallbacks::builder().need_data(feed).build());
    Ok(source)
}

/// Creates an `appsrc` that never blocks: a new sample replaces one that still waits.
pub fn live_app_src() -> Result<gst_app::AppSrc> {
    let source: gst_app::AppSrc = make_as("appsrc")?;
    source.set_is_live(true);
    source.set_format(gst::Format::Time);
    source.set_max_bytes(0);
    source.set_max_buffers(1);
    source.set_leaky_type(gst_app::AppLeakyType::Downstream);
    Ok(source)
}

/// A URI can carry a path that is not UTF-8.
pub fn uri_of(path: &Path) -> Result<glib::GString> {
    Ok(glib::filename_to_uri(std::path::absolute(path)?, None)?)
}

/// Returns elements that crop and rotate frames as a player does. With `None`, they follow the
/// stream's orientation tag.
pub fn display_elements(transform: Option<DisplayTransform>) -> Result<Vec<gst::Element>> {
    let mut elements = vec![make("videoconvert")?];
    if let Some(transform) = transform.filter(|transform| transform.is_cropped()) {
        let crop = make("videocrop")?;
        let sides = ["left", "top", "right", "bottom"];
        for (side, pixels) in sides.iter().zip(transform.crop.concat()) {
            crop.set_property(side, i32::try_from(pixels).unwrap_or(0));
        }
        elements.push(crop);
    }
    let by_exif_value = [
        "auto", "identity", "horiz", "180", "vert", "ul-lr", "90r", "ur-ll", "90l",
    ];
    let value = transform.map_or(0, |transform| transform.orientation.to_exif());
    let flip = make("videoflip")?;
    flip.set_property_from_str("video-direction", by_exif_value[usize::from(value)]);
    elements.push(flip);
    Ok(elements)
}

/// Links two elements now or, as for `decodebin`, when `source` adds its pad.
pub fn link_when_ready(source: &gst::Element, next: &gst::Element) {
    if source.link(next).is_err() {
        let next = next.clone();
        source.connect_pad_added(move |source, _| {
            if let Err(error) = source.link(&next) {
                fail(source, error.into());
            }
        });
    }
}

/// Creates a queue that gives the next element its own thread, and holds one frame.
pub fn short_queue() -> Result<gst::Element> {
    let queue = make("queue")?;
    queue.set_properties(&[
        ("max-size-buffers", &1u32),
        ("max-size-bytes", &0u32),
        ("max-size-time", &0u64),
    ]);
    Ok(queue)
}
