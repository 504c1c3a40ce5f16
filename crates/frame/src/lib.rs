//! What a frame is: its components, where they lie in memory, and what their values mean.

mod color;
mod color_tags;
mod conversion;
mod display;
mod format;
mod layout;
mod limits;
mod orientation;
pub mod time;

pub use color::{Colorimetry, Matrix, Range};
pub use color_tags::{BT470BG_MATRIX, ColorTags, RGB_MATRIX};
pub use conversion::Conversion;
pub use display::DisplayTransform;
pub use format::{ALPHA, ColorModel, Component, FORMATS, Format, Sample};
pub use layout::{Field, Layout, Plane};
pub use limits::{TooLarge, check_limit, check_size};
pub use orientation::Orientation;

/// A pair of values, one for each axis: `[horizontal, vertical]`.
pub type PerAxis<T> = [T; 2];

/// Width and height, in samples.
pub type Size = PerAxis<u32>;
