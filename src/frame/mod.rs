//! What a frame is: its components, where they lie in memory, and what their values mean.

mod color;
mod conversion;
mod format;
mod layout;
mod limits;

pub use color::{Colorimetry, Matrix, Range};
pub use conversion::Conversion;
pub use format::{ALPHA, ColorModel, Component, FORMATS, Format, Sample};
pub use layout::{Field, Layout, Plane};
pub use limits::{TooLarge, check_limit, check_size};

/// A pair of values, one for each axis: `[horizontal, vertical]`.
pub type PerAxis<T> = [T; 2];

/// Width and height, in samples.
pub type Size = PerAxis<u32>;
