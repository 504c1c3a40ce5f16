//! The effect that the flags ask for.

mod bin;
pub mod boxes;
mod flags;
mod image;
mod mask;
mod regions;
mod settings;
mod stats;
mod unseen;

pub use bin::{FilterBin, OBLIQUE};
pub use flags::looks_like_flag_or_value;
pub use mask::{MaskFrames, MaskSource};
pub use regions::{FrameBox, attach as attach_boxes};
pub use settings::{Effect, FaceBoxes};
pub use stats::Stats;
pub use unseen::cover_unseen;
