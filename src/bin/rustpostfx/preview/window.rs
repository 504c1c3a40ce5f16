//! The bin that holds a text overlay and the video sink. It posts key presses and mouse moves as
//! navigation messages.

use anyhow::{Context, Result, ensure};
use frame::{PerAxis, Size};
use gst::prelude::*;
use gst_video::{NavigationEventMessage, VideoInfo};

use crate::pipeline;
use crate::pipeline::packages;

/// The video sinks that report key presses. `autovideosink` may choose one that shows nothing, and
/// can crash when there is no display.
const SINKS: [&str; 4] = ["d3d11videosink", "xvimagesink", "glimagesink", "ximagesink"];

/// The end of the pipeline that is seen.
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
        for (name, value) in style {
            overlay.set_property_from_str(name, value);
        }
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
    pub fn to_frame(&self, position: PerAxis<f64>, full_size: Option<Size>) -> PerAxis<f64> {
        let size_at = |element: &gst::Element| {
            let info = VideoInfo::from_caps(&*element.static_pad("sink")?.current_caps()?).ok()?;
            Some([info.width(), info.height()].map(f64::from))
        };
        let frame = full_size.map(|size| size.map(f64::from));
        let frame = frame.or_else(|| size_at(self.bin.upcast_ref()));
        match frame.zip(size_at(&self.sink)) {
            Some((frame, sink)) => [0, 1].map(|i| position[i] * frame[i] / sink[i]),
            None => position,
        }
    }

    pub fn write(&self, text: &str) {
        self.overlay
            .set_property("text", glib::markup_escape_text(text));
    }

    /// Video sinks report a closed window as an error.
    pub fn was_closed(&self, error: &gst::message::Error) -> bool {
        let is_own = |source: &gst::Object| source.has_as_ancestor(&self.sink);
        error.error().matches(gst::ResourceError::NotFound) && error.src().is_some_and(is_own)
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
    let mut installed = Vec::from_iter(SINKS.into_iter().filter_map(gst::ElementFactory::find));
    installed.retain(|factory| factory.rank() > gst::Rank::NONE);
    ensure!(
        !installed.is_empty(),
        "No window can be opened: {} is not installed.",
        packages::with_package("ximagesink")
    );
    let opens = |sink: &gst::Element| {
        let opens = sink.set_state(gst::State::Ready).is_ok();
        sink.set_state(gst::State::Null).is_ok() && opens
    };
    let mut sinks = installed.iter().flat_map(|each| each.create().build());
    let sink = sinks.find(opens);
    sink.context("The display cannot be opened. Check DISPLAY or WAYLAND_DISPLAY.")
}
