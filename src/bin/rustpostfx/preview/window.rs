//! The bin that holds a text overlay and the video sink.

use std::sync::mpsc::{self, Receiver};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use gst_video::NavigationEvent;

use crate::packages;
use crate::pipeline;

/// The video sinks that report key presses. `autovideosink` may choose one that shows nothing, and
/// can crash when there is no display.
const SINKS: [&str; 4] = ["d3d11videosink", "xvimagesink", "glimagesink", "ximagesink"];

pub struct Window {
    pub bin: gst::Bin,
    sink: gst::Element,
    overlay: gst::Element,
    events: Receiver<NavigationEvent>,
}

impl Window {
    pub fn open() -> Result<Self> {
        let sink = find_sink()?;
        let overlay = pipeline::make("textoverlay")?;
        let style = [
            ("valignment", "top"),
            ("halignment", "left"),
            ("shaded-background", "true"),
            ("font-desc", "Sans 9"),
            ("xpad", "8"),
            ("ypad", "8"),
        ];
        style
            .into_iter()
            .for_each(|(name, value)| overlay.set_property_from_str(name, value));
        let elements = [
            pipeline::make("videoconvertscale")?,
            overlay.clone(),
            sink.clone(),
        ];
        let bin = pipeline::bin_of(&elements)?;

        // Here the pointer's position is in pixels of the frame, since the scaler has converted it.
        let (sender, events) = mpsc::channel();
        pipeline::pad(&elements[0], "sink")?.add_probe(
            gst::PadProbeType::EVENT_UPSTREAM,
            move |_, info| {
                if let Some(Ok(event)) = info.event().map(|event| NavigationEvent::parse(event)) {
                    let _ = sender.send(event);
                }
                gst::PadProbeReturn::Ok
            },
        );
        Ok(Self {
            bin,
            sink,
            overlay,
            events,
        })
    }

    /// Returns what the user has done since the last call.
    pub fn events(&self) -> impl Iterator<Item = NavigationEvent> {
        self.events.try_iter()
    }

    pub fn write(&self, text: &str) {
        let markup = glib::markup_escape_text(text);
        if self.overlay.property::<Option<String>>("text").as_deref() != Some(&markup) {
            self.overlay.set_property("text", markup);
        }
    }

    /// Video sinks report a closed window as an error.
    pub fn was_closed(&self, error: &gst::message::Error) -> bool {
        error.error().matches(gst::ResourceError::NotFound)
            && error
                .src()
                .is_some_and(|source| source.has_as_ancestor(&self.sink))
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.sink.set_state(gst::State::Null);
    }
}

pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

fn find_sink() -> Result<gst::Element> {
    // Without this check, `glimagesink` could start and render off-screen.
    ensure!(
        has_display(),
        "There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. `rustpostfx filter` needs none, and can write one frame as an image."
    );
    let is_enabled = |factory: &gst::ElementFactory| factory.rank() > gst::Rank::NONE;
    let installed = Vec::from_iter(
        SINKS
            .into_iter()
            .filter_map(gst::ElementFactory::find)
            .filter(is_enabled),
    );
    ensure!(
        !installed.is_empty(),
        "No window can be opened: {} is not installed.",
        packages::with_package("ximagesink")
    );
    let opens = |sink: &gst::Element| {
        let opens = sink.set_state(gst::State::Ready).is_ok();
        sink.set_state(gst::State::Null).is_ok() && opens
    };
    (installed
        .iter()
        .flat_map(|factory| factory.create().build())
        .find(opens))
    .context("The display cannot be opened. Check DISPLAY or WAYLAND_DISPLAY.")
}
