//! What a frame is, for all parts of rustpostfx. It depends on no media framework.
//!
//! A [`Format`] says where each component's samples lie. A [`Layout`] adds a stream's size, planes
//! and [`Colorimetry`], and a [`Conversion`] maps the codes of one layout to those of another.
//! [`ColorTags`] are what a file says of its colours. A player crops and turns a stored frame by a
//! [`DisplayTransform`], which also takes a box, an [`Edges`], back to the stored pixels.

mod color;
mod color_tags;
mod conversion;
mod display;
mod edges;
mod format;
mod layout;
mod limits;
mod orientation;
pub mod time;

pub use color::{Colorimetry, Matrix, Range, Scale, over_black};
pub use color_tags::{BT470BG_MATRIX, ColorTags, RGB_MATRIX};
pub use conversion::Conversion;
pub use display::DisplayTransform;
pub use edges::Edges;
pub use format::{ALPHA, ColorModel, Component, FORMATS, Format, Sample};
pub use layout::{Field, Layout, Plane};
pub use limits::{TooLarge, check_limit, check_size};
pub use orientation::Orientation;

/// A pair of values, one for each axis: `[horizontal, vertical]`.
pub type PerAxis<T> = [T; 2];

/// Width and height, in samples.
pub type Size = PerAxis<u32>;
