//! The bin that holds a text overlay and the video sink. It posts key presses and mouse moves as
//! navigation messages.

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use gst_video::{NavigationEventMessage, VideoInfo};

use crate::pipeline;
use crate::pipeline::packages;

/// The video sinks that report key presses. `autovideosink` may choose one that shows nothing, and
/// can crash when there is no display.
const SINKS: [&str; 4] = ["d3d11videosink", "xvimagesink", "glimagesink", "ximagesink"];

pub struct Window {
    pub bin: gst::Bin,
    sink: gst::Element,
    overlay: gst::Element,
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

        // A sink posts the input that its pad does not deliver, as during a seek. The rest is posted
        // here, so that all of it arrives once and in order.
        pipeline::pad(&sink, "sink")?.add_probe(gst::PadProbeType::EVENT_UPSTREAM, |pad, info| {
            match (info.event(), pad.parent_element()) {
                (Some(event), Some(sink)) if event.type_() == gst::EventType::Navigation => {
                    let _ = sink.post_message(NavigationEventMessage::new(event.clone()));
                    gst::PadProbeReturn::Handled
                }
                _ => gst::PadProbeReturn::Ok,
            }
        });
        Ok(Self { bin, sink, overlay })
    }

    /// Converts the pointer's position from the sink's pixels, which are square, to the frame's,
    /// or to those of a frame of `full_size`.
    pub fn to_frame(&self, position: [f64; 2], full_size: Option<[u32; 2]>) -> [f64; 2] {
        let size_at = |element: &gst::Element| {
            let info = VideoInfo::from_caps(&*element.static_pad("sink")?.current_caps()?).ok()?;
            Some([info.width(), info.height()].map(f64::from))
        };
        let frame = full_size.map(|size| size.map(f64::from));
        match (
            frame.or_else(|| size_at(self.bin.upcast_ref())),
            size_at(&self.sink),
        ) {
            (Some(frame), Some(sink)) => [0, 1].map(|i| position[i] * frame[i] / sink[i]),
            _ => position,
        }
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
