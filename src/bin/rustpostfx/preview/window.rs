//! The bin that draws a [`Scene`] over the frames and shows them. It posts key presses and mouse
//! moves as navigation messages.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use frame::Size;
use gst::prelude::*;
use gst_video::{
    NavigationEventMessage, VideoCapsBuilder, VideoFormat, VideoFrameFlags, VideoInfo, VideoMeta,
    VideoOverlayComposition, VideoOverlayFormatFlags, VideoOverlayRectangle,
};
use parking_lot::Mutex;

use super::scene::{Patch, Scene};
use crate::pipeline;
use crate::pipeline::packages;

/// The video sinks that report key presses. `autovideosink` may choose one that shows nothing, and
/// can crash when there is no display. `glimagesink` is last, since it takes no title.
const SINKS: [&str; 4] = ["d3d11videosink", "xvimagesink", "ximagesink", "glimagesink"];
/// The message that a sink which cannot scale wants frames of another size.
pub const RESIZED: &str = "window-resized";
/// A smaller picture is enlarged, so that the keys fit on it.
const MIN_HEIGHT: i32 = 360;

/// The end of the pipeline that is seen.
pub struct Window {
    pub bin: gst::Bin,
    sink: gst::Element,
    text: gst::Element,
    patches: Arc<Mutex<Option<VideoOverlayComposition>>>,
    /// It chooses between the bin's input and `originals`.
    selector: gst::Element,
    result_pad: gst::Pad,
    original_pad: gst::Pad,
    originals: gst_app::AppSrc,
}

impl Window {
    pub fn open() -> Result<Self> {
        // Video sinks put this in their window's title.
        glib::set_application_name("rustpostfx preview");
        Self::around(find_sink()?)
    }

    pub fn around(sink: gst::Element) -> Result<Self> {
        sink.set_properties(&[("sync", &false), ("async", &false)]);
        let selector = pipeline::make("input-selector")?;
        selector.set_property("sync-streams", false);
        let caps = VideoCapsBuilder::new()
            .height_range(MIN_HEIGHT..)
            .pixel_aspect_ratio((1, 1).into());
        let text = text_overlay()?;
        let overlay = pipeline::make("overlaycomposition")?;
        let patches = Arc::new(Mutex::new(None::<VideoOverlayComposition>));
        let shared = patches.clone();
        overlay.connect("draw", false, move |_| Some(shared.lock().to_value()));

        let bin = gst::Bin::new();
        let elements = [
            selector.clone(),
            pipeline::make("videoconvertscale")?,
            pipeline::caps_filter(&caps.build())?,
            text.clone(),
            overlay,
            sink.clone(),
        ];
        pipeline::chain(&bin, &elements)?;
        let new_input = || {
            let pad = selector.request_pad_simple("sink_%u");
            pad.context("input-selector gives no pad.")
        };
        let result_pad = new_input()?;
        let original_pad = new_input()?;
        selector.set_property("active-pad", &result_pad);
        bin.add_pad(&gst::GhostPad::with_target(&result_pad)?)?;
        let originals = pipeline::live_app_src()?;
        bin.add(&originals)?;
        pipeline::pad(&originals, "src")?.link(&original_pad)?;

        post_upstream_events(&sink)?;
        Ok(Self {
            bin,
            sink,
            text,
            patches,
            selector,
            result_pad,
            original_pad,
            originals,
        })
    }

    /// The size of the frames that the sink gets, in which it also reports the pointer.
    pub fn size(&self) -> Option<Size> {
        let caps = self.sink.static_pad("sink")?.current_caps()?;
        let info = VideoInfo::from_caps(&caps).ok()?;
        Some([info.width(), info.height()])
    }

    /// Takes effect with the next frame.
    pub fn draw(&self, scene: &Scene) -> Result<()> {
        let font = scene.font_pixels as i32;
        self.text.set_properties(&[
            ("font-desc", &format!("Sans {font}px")),
            ("xpad", &font),
            ("ypad", &(7 * font / 4)),
            ("text", &scene.text),
        ]);
        let rectangles: Vec<_> = scene.patches.iter().map(rectangle).collect::<Result<_>>()?;
        *self.patches.lock() = Some(VideoOverlayComposition::new(&rectangles)?);
        let pad = if scene.shows_original {
            &self.original_pad
        } else {
            &self.result_pad
        };
        self.selector.set_property("active-pad", pad);
        Ok(())
    }

    /// Shows this unfiltered frame, if the scene asks for that.
    pub fn offer_original(&self, sample: &gst::Sample) {
        if self.selector.property::<gst::Pad>("active-pad") == self.original_pad {
            // It fails only after an error, which the bus brings.
            let _ = self.originals.push_sample(sample);
        }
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

/// A sink posts only the input that its pad does not deliver. The rest is posted here, so that all
/// of it arrives once and in order.
fn post_upstream_events(sink: &gst::Element) -> Result<()> {
    pipeline::pad(sink, "sink")?.add_probe(gst::PadProbeType::EVENT_UPSTREAM, |pad, info| {
        if let Some((event, sink)) = info.event().zip(pad.parent_element()) {
            if event.type_() == gst::EventType::Navigation {
                let _ = sink.post_message(NavigationEventMessage::new(event.clone()));
                return gst::PadProbeReturn::Handled;
            }
            if event.type_() == gst::EventType::Reconfigure {
                let resized = gst::message::Application::new(gst::Structure::new_empty(RESIZED));
                let _ = sink.post_message(resized);
            }
        }
        gst::PadProbeReturn::Ok
    });
    Ok(())
}

fn text_overlay() -> Result<gst::Element> {
    let overlay = pipeline::make("textoverlay")?;
    let style = [
        ("valignment", "bottom"),
        ("halignment", "left"),
        ("line-alignment", "left"),
        ("shaded-background", "true"),
        ("shading-value", "170"),
        ("draw-outline", "false"),
        ("auto-resize", "false"),
    ];
    for (name, value) in style {
        overlay.set_property_from_str(name, value);
    }
    Ok(overlay)
}

fn rectangle(patch: &Patch) -> Result<VideoOverlayRectangle> {
    // Overlays have ARGB words in the machine's byte order.
    const FORMAT: VideoFormat = if cfg!(target_endian = "little") {
        VideoFormat::Bgra
    } else {
        VideoFormat::Argb
    };
    let (x, y, width, height) = patch.edges.to_rect();
    let pixels = patch.color.to_ne_bytes().repeat((width * height) as usize);
    let mut buffer = gst::Buffer::from_mut_slice(pixels);
    VideoMeta::add(
        buffer.make_mut(),
        VideoFrameFlags::empty(),
        FORMAT,
        width,
        height,
    )?;
    let flags = VideoOverlayFormatFlags::empty();
    Ok(VideoOverlayRectangle::new_raw(
        &buffer, x as i32, y as i32, width, height, flags,
    ))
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
