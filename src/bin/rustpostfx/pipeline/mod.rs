//! Builds and runs GStreamer's pipelines.

mod elements;
mod messages;
pub mod packages;
pub mod raw;

use std::ops::Deref;

use anyhow::{Result, anyhow};
pub use elements::*;
use gst::prelude::*;
pub use messages::{error_in, fail, warn, warning_in};

use crate::monitor::Monitor;

/// How often a blocking wait checks for an error or an interruption.
pub const POLL_INTERVAL: gst::ClockTime = gst::ClockTime::from_mseconds(20);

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
                gst::MessageView::Warning(warning) => monitor.warn(warning_in(warning)),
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

/// Tests share a process, and two threads must not register the plugin at once.
#[cfg(test)]
pub fn init_for_tests() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        gst::init().unwrap();
        gstrustpostfx::plugin_register_static().unwrap();
    });
}
