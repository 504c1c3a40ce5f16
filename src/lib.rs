//! Blur and edge filters that run on the GPU or the CPU, for plain buffers and for GStreamer.
//!
//! # Plain buffers
//!
//! Describe your frames with a [`FrameInfo`], choose the effect in [`Settings`], and make a
//! [`Filter`]. A [`Selection`] limits it to boxes or a mask. None of this needs `gst::init`.
//!
//! ```
//! use gstrustpostfx::{Filter, Format, FrameInfo, Settings};
//!
//! let info = FrameInfo::new(Format::Gray8, 5, 1)?;
//! let mut settings = Settings::default();
//! settings.sigma = 1.0;
//! let mut filter = Filter::on_cpu(&info, settings)?;
//!
//! let mut blurred = [0; 5];
//! filter.apply(&[0, 0, 255, 0, 0], &mut blurred)?;
//! assert_eq!(blurred, [15, 62, 102, 62, 15]);
//! # Ok::<(), gstrustpostfx::Error>(())
//! ```
//!
//! # GStreamer
//!
//! Put the built library on `GST_PLUGIN_PATH`, or link this crate and call
//! [`plugin_register_static`] after `gst::init`. The elements are then used through GStreamer alone.
//! An application with one control for all modes finds the property to set in [`strengths`].

mod cpu;
mod effects;
mod elements;
mod gpu;
mod plan;
mod slices;
mod threads;

pub use effects::{Mode, Settings, Strength, strengths};
use elements::register;
pub use slices::{Error, Filter, Format, FrameInfo, Selection, YuvColors};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct ManualPage;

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
