//! The `rustpostfx` GStreamer plugin: blur and edge filters that run on the GPU or the CPU.
//!
//! Put the built library on `GST_PLUGIN_PATH`, or link this crate and call
//! [`plugin_register_static`] after `gst::init`. The elements are then used through GStreamer alone.
//! An application with one control for all modes finds the property to set in [`strengths`].

mod cpu;
mod effects;
mod elements;
mod gpu;
mod plan;
mod threads;

pub use effects::{Strength, strengths};
use elements::register;

gst::plugin_define!(
    rustpostfx,
    env!("CARGO_PKG_DESCRIPTION"),
    register,
    env!("CARGO_PKG_VERSION"),
    "MPL",
    env!("CARGO_PKG_NAME"),
    env!("CARGO_PKG_NAME"),
    "Unknown package origin"
);
