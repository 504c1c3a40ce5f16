//! Builds and runs pipelines, and turns bus errors into readable messages.

pub mod packages;
pub mod raw;

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow};
use frame::DisplayTransform;
use gst::prelude::*;
use parking_lot::Mutex;

use crate::monitor::Monitor;
use crate::pipeline::packages::with_package;

/// How often a blocking wait checks for an error or an interruption.
pub const POLL_INTERVAL: gst::ClockTime = gst::ClockTime::from_mseconds(20);

pub fn make(name: &str) -> Result<gst::Element> {
    (gst::ElementFactory::make(name).build().ok()).with_context(|| {
        format!(
            "The GStreamer element {} is not installed.",
            with_package(name)
        )
    })
}

pub fn make_as<T: IsA<gst::Element>>(name: &str) -> Result<T> {
    (make(name)?.dynamic_cast().ok()).with_context(|| format!("{name} is not GStreamer's own."))
}

pub fn caps_filter(caps: &gst::Caps) -> Result<gst::Element> {
    let filter = make("capsfilter")?;
    filter.set_property("caps", caps);
    Ok(filter)
}

pub fn pad(element: &impl IsA<gst::Element>, name: &str) -> Result<gst::Pad> {
    (element.static_pad(name)).with_context(|| format!("An element has no {name} pad."))
}

/// Reads a property of any numeric type.
pub fn number_property(element: &gst::Element, name: &str) -> Option<f64> {
    element
        .property_value(name)
        .transform::<f64>()
        .ok()?
        .get()
        .ok()
}

pub fn chain(bin: &impl IsA<gst::Bin>, elements: &[gst::Element]) -> Result<()> {
    bin.add_many(elements)?;
    Ok(gst::Element::link_many(elements)?)
}

/// Links `elements` in a bin, with a ghost pad for the first one's sink pad.
pub fn bin_of(elements: &[gst::Element]) -> Result<gst::Bin> {
    let bin = gst::Bin::new();
    chain(&bin, elements)?;
    bin.add_pad(&gst::GhostPad::with_target(&pad(&elements[0], "sink")?)?)?;
    Ok(bin)
}

/// Carries an error through the bus, so that its receiver can still tell its type.
#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "RustPostFxCommandError")]
struct PostedError(Arc<Mutex<Option<Error>>>);

/// Posts `error` on the bus, which is how a streaming thread stops the pipeline.
pub fn fail(element: &impl IsA<gst::Element>, error: Error) {
    let text = format!("{error:#}");
    let details = gst::Structure::builder("details")
        .field("error", PostedError(Arc::new(Mutex::new(Some(error)))));
    let message = gst::message::Error::builder(gst::LibraryError::Failed, &text);
    let _ = element.post_message(
        message
            .details(details.build())
            .src(element.as_ref())
            .build(),
    );
}

pub fn error_in(message: &gst::message::Error) -> Error {
    let posted = (message.details()).and_then(|details| details.get::<PostedError>("error").ok());
    if let Some(error) = posted.and_then(|posted| posted.0.lock().take()) {
        return error;
    }
    let text = message.error().to_string();
    // The cause of a generic error is on the last line of its details.
    let details = message.debug().unwrap_or_default();
    match (details.split_once('\n')).and_then(|(_, rest)| rest.lines().last()) {
        Some(cause) => {
            let source = message
                .src()
                .map(|source| source.name())
                .unwrap_or_default();
            anyhow!("{text} ({source}: {cause})")
        }
        None => anyhow!(text),
    }
}

/// A pipeline that is set to NULL on drop.
#[derive(Default)]
pub struct Pipeline(gst::Pipeline);

impl Pipeline {
    pub fn of(elements: &[gst::Element]) -> Result<Self> {
        let pipeline = Self::default();
        chain(&pipeline.0, elements)?;
        Ok(pipeline)
    }

    pub fn start(&self, state: gst::State) -> Result<()> {
        if self.set_state(state).is_ok() {
            return Ok(());
        }
        self.read_messages(&Monitor::default())?;
        Err(anyhow!("The pipeline did not start."))
    }

    pub fn next_message(&self, timeout: gst::ClockTime) -> Option<gst::Message> {
        self.bus()?.timed_pop(timeout)
    }

    /// Drains the bus. Fails on an error, and passes warnings to `monitor`.
    pub fn read_messages(&self, monitor: &Monitor) -> Result<()> {
        while let Some(message) = self.next_message(gst::ClockTime::ZERO) {
            match message.view() {
                gst::MessageView::Error(error) => return Err(error_in(error)),
                gst::MessageView::Warning(warning) => monitor.warn(warning.error().to_string()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns the next sample, or `None` at EOS.
    pub fn pull(&self, sink: &gst_app::AppSink, monitor: &Monitor) -> Result<Option<gst::Sample>> {
        loop {
            let sample = sink.try_pull_sample(POLL_INTERVAL);
            // An element that fails posts its error before the stream ends.
            let has_ended = sample.is_none() && sink.is_eos();
            self.read_messages(monitor)?;
            if sample.is_some() || has_ended {
                monitor.heartbeat();
                return Ok(sample);
            }
        }
    }
}

impl From<gst::Pipeline> for Pipeline {
    fn from(pipeline: gst::Pipeline) -> Self {
        Self(pipeline)
    }
}

impl Deref for Pipeline {
    type Target = gst::Pipeline;

    fn deref(&self) -> &gst::Pipeline {
        &self.0
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let _ = self.0.set_state(gst::State::Null);
    }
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
        for (side, pixels) in ["left", "top", "right", "bottom"]
            .iter()
            .zip(transform.crop.concat())
        {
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

/// Creates an element from a constant such as "opusenc bitrate=128000".
pub fn make_with_settings(description: &'static str) -> Result<gst::Element> {
    let mut words = description.split(' ');
    let element = make(words.next().unwrap_or_default())?;
    for (name, value) in words.filter_map(|setting| setting.split_once('=')) {
        element.set_property_from_str(name, value);
    }
    Ok(element)
}

/// Links two elements now or, as for `decodebin`, when `source` adds its pad.
pub fn link_when_ready(source: &gst::Element, next: &gst::Element) {
    if source.link(next).is_err() {
        let next = next.clone();
        source.connect_pad_added(move |source, _| {
            (source.link(&next)).unwrap_or_else(|error| fail(source, error.into()))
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
