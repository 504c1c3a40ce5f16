//! The effect that the flags ask for.
//!
//! An [`Effect`] is a value: the element's properties, and the boxes, faces and mask that limit it.
//! A [`FilterBin`] applies it in a pipeline. Its caller tells it each frame's
//! [`Position`](boxes::Position), from which it works out that frame's boxes and mask, turns them
//! from the displayed frame to the stored one, and hands them to the element. [`Effect::apply`] does
//! the same for one image, and [`cover_unseen`] paints over what is stored and never displayed.

mod bin;
pub mod boxes;
mod image;
mod mask;
pub mod properties;
mod regions;
mod settings;
mod stats;
mod unseen;

pub use bin::{FilterBin, OBLIQUE};
pub use mask::{MaskFrames, MaskSource};
pub use regions::{CHANGES_SIZE, attach_face};
pub use settings::{Effect, FoundBoxes};
pub use stats::Stats;
pub use unseen::cover_unseen;
