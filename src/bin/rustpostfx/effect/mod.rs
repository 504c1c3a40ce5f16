//! The effect that the flags ask for.

mod bin;
mod color;
mod flags;
mod image;
mod mask;
mod regions;
mod settings;
mod stats;

pub use bin::{FilterBin, OBLIQUE};
pub use flags::looks_like_flag_or_value;
pub use mask::{MaskFrames, MaskSource};
pub use regions::ROI_TYPE;
pub use settings::{Effect, FaceBoxes};
pub use stats::Stats;
