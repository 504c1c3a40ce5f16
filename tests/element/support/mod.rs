//! Helpers that make test frames and run them through the element.

mod checked_pipeline;
mod compare;
#[cfg(target_os = "linux")]
mod file_memory;
mod fixture;
mod frame;
#[cfg(all(feature = "gl", target_os = "linux"))]
pub mod gl;
mod inspect;
mod pipeline;
mod process;
mod streaming;
mod tools;

use std::sync::LazyLock;

pub use checked_pipeline::CheckedPipeline;
pub use compare::{assert_matches, assert_matches_with_mask, check};
#[cfg(target_os = "linux")]
pub use file_memory::file_buffer;
pub use fixture::{Fixture, Stats, filter};
pub use frame::{Frame, Grid, Padding, add_video_meta};
use gst::prelude::*;
pub use inspect::{modes, modes_using, own_properties, range};
pub use pipeline::{TIMEOUT, play_to_end, run};
pub use process::{
    at_both_queue_depths, in_subprocess, is_subprocess, run_command, wait_until, with_timeout,
};
pub use streaming::{FRAME_TIME, numbered_frame};
pub use tools::{gst_tool, without_driver};

pub const ON_GPU: bool = matches!(crate::BACKEND.as_bytes(), b"gpu");

#[rustfmt::skip]
pub const FORMATS: &[&str] = &[
    "RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "xRGB", "xBGR", "RGB", "BGR", "AYUV", "GRAY8",
    "I420", "YV12", "NV12", "NV21", "NV16", "YUY2", "UYVY", "YVYU", "Y42B", "Y444",
    "P010_10LE", "I420_10LE", "I422_10LE", "Y444_10LE", "ARGB64", "AYUV64", "GRAY16_LE",
    "I420_12LE", "I422_12LE", "P012_LE", "P016_LE", "NV61", "VYUY", "Y210", "Y212_LE", "v216",
];

/// Settings for every mode that filters, and for each algorithm that a mode chooses between.
pub const EFFECTS: &[&str] = &[
    "mode=gaussian sigma=1.7",
    "mode=gaussian sigma=9",
    "mode=box radius=2.4",
    "mode=box radius=17.3",
    "mode=mean2",
    "mode=cross",
    "mode=mean3 spacing=1.3",
    "mode=gaussian3 spacing=2.6",
    "mode=gaussian5 spacing=5.5",
    "mode=gaussian7 spacing=1 downsample=1",
    "mode=dual",
    "mode=pixelate block-size=5",
    "mode=motion radius=6.3 angle=25",
    "mode=zoom radius=7 center-x=0.3",
    "mode=disc radius=3.4",
    "mode=sharpen sigma=2",
    // A stream would stop if the mode came while an earlier, larger radius was set.
    "radius=1 mode=median",
    "mode=bilateral sigma=1.2 range-sigma=0.2",
    "mode=canny threshold=1.2 low-threshold=0.5 edge-color=0xe0ff8020",
    "mode=sobel gain=0.3 edge-color=0xc0ff8020 background-color=0x60103080",
    "mode=outline threshold=1.5 edge-color=0xe02040ff",
    "mode=fill fill-color=0xa030c070",
];

/// Effects with a large radius or many passes.
pub const LONG_CHAINS: &[&str] = &[
    "mode=gaussian sigma=25",
    "mode=gaussian sigma=200",
    "mode=box radius=12 iterations=16",
    "mode=box radius=20.5 iterations=4",
    "mode=box radius=300.2 iterations=3",
    "mode=cross spacing=20 iterations=9",
    "mode=gaussian7 spacing=70.5 iterations=3",
    "mode=gaussian5 iterations=16",
    "mode=dual iterations=7 spacing=3",
    "mode=pixelate block-size=150",
    "mode=motion radius=700.5 angle=-65",
    "mode=zoom radius=90 center-y=0.1",
    "mode=disc radius=37",
    "mode=median radius=9",
    "mode=canny pre-blur=6 threshold=0.1 low-threshold=0.02",
    "mode=sharpen sigma=40 amount=3",
    "mode=sobel pre-blur=4 gain=64",
    "mode=sobel pre-blur=15 gain=64",
    "mode=outline pre-blur=40 threshold=0.01",
];

/// The effects that are a weighted mean of their source.
pub fn blurs() -> impl Iterator<Item = &'static str> {
    EFFECTS
        .iter()
        .copied()
        .take_while(|e| !e.contains("sharpen"))
}

pub fn new_element() -> gst::Element {
    init();
    make_element()
}

fn make_element() -> gst::Element {
    let builder = gst::ElementFactory::make("rustpostfx");
    builder
        .property_from_str("backend", crate::BACKEND)
        .build()
        .unwrap()
}

/// Adds this test binary's `backend` to each filter in `description`, which may override it.
fn with_backend(description: &str) -> String {
    description.replace(
        "rustpostfx ",
        &format!("rustpostfx backend={} ", crate::BACKEND),
    )
}

pub fn launch(description: &str) -> gst::Bin {
    init();
    let pipeline = gst::parse::launch(&with_backend(description)).unwrap();
    pipeline.downcast().unwrap()
}

/// Registers the element. Where tests share a process, one element stays in PAUSED, so that the GPU
/// device is opened only once.
pub fn init() {
    static RUNNING: LazyLock<gst::Element> = LazyLock::new(|| {
        gst::init().unwrap();
        glib::log_set_always_fatal(glib::LogLevels::LEVEL_CRITICAL);
        gstrustpostfx::plugin_register_static().unwrap();
        let element = make_element();
        if !is_subprocess() {
            element
                .set_state(gst::State::Paused)
                .expect("the tests need a Vulkan driver, such as mesa-vulkan-drivers");
        }
        element
    });
    LazyLock::force(&RUNNING);
}

/// Splits `name=value name=value` into its pairs.
pub fn pairs(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    (settings.split_whitespace()).map(|pair| pair.split_once('=').unwrap())
}
