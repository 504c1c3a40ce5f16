//! Making pictures, and getting them through the element.

mod compare;
#[cfg(target_os = "linux")]
mod file_memory;
mod inspect;
mod picture;
mod pipeline;
mod process;
mod rig;
mod simulation;
mod streaming;
mod tools;
mod witness;

use std::sync::LazyLock;

use gst::prelude::*;

pub use compare::{assert_matches, check};
#[cfg(target_os = "linux")]
pub use file_memory::file_buffer;
pub use inspect::{modes, own_properties, range, users};
pub use picture::{Grid, Picture, Spacing, add_video_meta};
pub use pipeline::{TIMEOUT, play_to_end, run};
pub use process::{alone, at_both_depths, finish, in_time, wait_until};
pub use rig::{Rig, Stats, filter};
pub use simulation::play_on_test_clock;
pub use streaming::{FRAME_TIME, numbered};
pub use tools::{tool, without_driver};
pub use witness::Witness;

#[rustfmt::skip]
pub const FORMATS: &[&str] = &[
    "RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "xRGB", "xBGR", "RGB", "BGR", "AYUV", "GRAY8",
    "I420", "YV12", "NV12", "NV21", "NV16", "YUY2", "UYVY", "YVYU", "Y42B", "Y444",
    "P010_10LE", "I420_10LE", "I422_10LE", "Y444_10LE", "ARGB64", "AYUV64", "GRAY16_LE",
    "I420_12LE", "I422_12LE", "P012_LE", "P016_LE", "NV61", "VYUY", "Y210", "Y212_LE", "v216",
];

/// Every mode that filters, and every method that a mode chooses between.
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
    "mode=sharpen sigma=2",
    "mode=sobel gain=0.3 edge-color=0xc0ff8020 background-color=0x60103080",
    "mode=outline threshold=1.5 edge-color=0xe02040ff",
    "mode=fill fill-color=0xa030c070",
];

/// Effects that reach far, or take many steps.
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

/// A pipeline's description, with this program's back end set before all other properties.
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

/// Registers the element. Where tests share a process, one keeps running, so that its device is
/// opened only once.
pub fn init() {
    static RUNNING: LazyLock<gst::Element> = LazyLock::new(|| {
        gst::init().unwrap();
        glib::log_set_always_fatal(glib::LogLevels::LEVEL_CRITICAL);
        gstrustpostfx::plugin_register_static().unwrap();
        let element = make_element();
        if !process::is_alone() {
            element
                .set_state(gst::State::Paused)
                .expect("the tests need a Vulkan driver, such as mesa-vulkan-drivers");
        }
        element
    });
    LazyLock::force(&RUNNING);
}

/// The pairs of `name=value name=value`.
pub fn pairs(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    (settings.split_whitespace()).map(|pair| pair.split_once('=').unwrap())
}
