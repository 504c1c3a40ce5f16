//! The `rustpostfx` GStreamer plugin: blur and edge filters that run on the GPU or the CPU.
//!
//! Put the built library on `GST_PLUGIN_PATH`, or link this crate and call
//! [`plugin_register_static`] after `gst::init`.

mod cpu;
mod effects;
mod elements;
mod gpu;
mod plan;
mod threads;

use elements::register;
extern crate frame;

// For the command, which is a crate of its own. They are no part of the API.
#[cfg(feature = "command")]
#[doc(hidden)]
pub use {effects::strength_limit, gpu::describe_adapters};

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
