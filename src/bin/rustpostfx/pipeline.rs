//! Builds and runs pipelines, and turns bus errors into readable messages.

use std::ops::Deref;

use anyhow::{Context, Error, Result, anyhow};
use gst::prelude::*;

use crate::monitor::Monitor;
use crate::packages::with_package;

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

/// Posts `error` on the bus, which is how a streaming thread stops the pipeline.
pub fn fail(element: &impl IsA<gst::Element>, error: &Error) {
    gst::element_error!(element, gst::LibraryError::Failed, ("{error:#}"));
}

pub fn error_in(message: &gst::message::Error) -> Error {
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
                // The command has its own warning for this, for each region and in display
                // coordinates.
                gst::MessageView::Warning(w)
                    if w.error().message().contains("outside the frame") => {}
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
