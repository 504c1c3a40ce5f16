//! What a frame is: its components, where they lie in memory, and what their values mean.

mod color;
mod format;
mod layout;

pub use color::{Colorimetry, Matrix, Range};
pub use format::{ALPHA, ColorModel, FORMATS, Format};
pub use layout::{Layout, Picture, Plane};

/// A pair of values, one for each axis: `[horizontal, vertical]`.
pub type PerAxis<T> = [T; 2];

/// Width and height, in samples.
pub type Size = PerAxis<u32>;
