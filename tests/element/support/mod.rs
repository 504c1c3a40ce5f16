//! Making pictures, and getting them through the element.

mod compare;
mod picture;
mod pipeline;
mod rig;

use std::sync::LazyLock;

use gst::prelude::*;

pub use compare::{assert_matches, check};
pub use picture::{Grid, Picture, Spacing};
pub use pipeline::{TIMEOUT, run};
pub use rig::{Rig, Stats, filter};

pub const FORMATS: &[&str] = &[
    "RGBA", "BGRA", "RGBx", "BGRx", "I420", "NV12", "YUY2", "GRAY8",
];

/// Every mode that filters, with settings that are cheap to check.
pub const EFFECTS: &[&str] = &[
    "mode=gaussian sigma=1.7",
    "mode=gaussian sigma=9",
    "mode=box radius=2.4",
    "mode=box radius=17.3",
    "mode=sobel gain=0.3 edge-color=0xc0ff8020 background-color=0x60103080",
];

pub fn blurs() -> impl Iterator<Item = &'static str> {
    EFFECTS.iter().copied().filter(|e| !e.contains("sobel"))
}

/// Registers the element, and keeps one running so that its device is opened only once.
pub fn init() {
    static RUNNING: LazyLock<gst::Element> = LazyLock::new(|| {
        gst::init().unwrap();
        glib::log_set_always_fatal(glib::LogLevels::LEVEL_CRITICAL);
        gstrustpostfx::plugin_register_static().unwrap();
        let element = gst::ElementFactory::make("rustpostfx").build().unwrap();
        element
            .set_state(gst::State::Paused)
            .expect("the tests need a Vulkan driver, such as mesa-vulkan-drivers");
        element
    });
    LazyLock::force(&RUNNING);
}

/// The pairs of `name=value name=value`.
pub fn pairs(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    (settings.split_whitespace()).map(|pair| pair.split_once('=').unwrap())
}
