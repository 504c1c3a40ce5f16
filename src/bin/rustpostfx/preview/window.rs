//! The bin that holds the filter, a text overlay and the video sink.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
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
    keys: Receiver<String>,
    frames: Arc<AtomicU64>,
}

impl Window {
    pub fn open(filter: &gst::Element) -> Result<Self> {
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
            filter.clone(),
            pipeline::make("videoconvertscale")?,
            overlay.clone(),
            sink.clone(),
        ];
        let bin = pipeline::bin_of(&elements)?;

        let (sender, keys) = mpsc::channel();
        let sink_pad = pipeline::pad(&sink, "sink")?;
        sink_pad.add_probe(gst::PadProbeType::EVENT_UPSTREAM, move |_, info| {
            if let Some(Ok(NavigationEvent::KeyPress { key, .. })) =
                info.event().map(|e| NavigationEvent::parse(e))
            {
                let _ = sender.send(key);
            }
            gst::PadProbeReturn::Ok
        });
        let frames = Arc::<AtomicU64>::default();
        let counter = frames.clone();
        sink_pad.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
            counter.fetch_add(1, Ordering::Relaxed);
            gst::PadProbeReturn::Ok
        });
        Ok(Self {
            bin,
            sink,
            overlay,
            keys,
            frames,
        })
    }

    /// Returns the keys pressed since the last call.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.keys.try_iter()
    }

    pub fn take_frame_count(&self) -> u64 {
        self.frames.swap(0, Ordering::Relaxed)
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

fn find_sink() -> Result<gst::Element> {
    // Without this check, `glimagesink` could start and render off-screen.
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    ensure!(
        cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
        "There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. `rustpostfx batch` needs none."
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
