//! The effects that the flags ask for.
//!
//! An [`Effect`] is a value: the element's properties, and the boxes, faces and mask that limit it.
//! A [`Stack`] is one or more of them in a row, and a [`FilterBin`] applies that in a pipeline. Each
//! frame carries its [`Position`](boxes::Position) there in [`FrameNotes`]. From that, the bin's
//! [`Stage`] for each effect works out the frame's boxes and mask, turns them from the displayed
//! frame to the stored one, and hands them to its element. [`Stack::apply`] does the same for one
//! image, and [`cover_unseen`] paints over what is stored and never displayed.

mod bin;
pub mod boxes;
mod image;
mod mask;
mod notes;
mod preset;
pub mod properties;
mod regions;
mod settings;
mod stack;
mod stage;
mod stats;
mod unseen;

pub use bin::{FilterBin, OBLIQUE};
pub use mask::{MaskFrames, MaskSource};
pub use notes::FrameNotes;
pub use preset::Preset;
pub use regions::CHANGES_SIZE;
pub use settings::{Effect, FoundBoxes};
pub use stack::{FaceSource, Stack};
pub use stage::Stage;
pub use stats::Stats;
pub use unseen::cover_unseen;
