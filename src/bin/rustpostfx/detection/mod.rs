//! Finds what the effect is to cover, in passes over a file before it is filtered.
//!
//! A [`Search`] gives the faces of each video track as a [`Found`], which becomes a box file or the
//! faces that the effects hide in that track. [`follow`] gives the boxes of `--follow`. Both read `frames`.

mod download;
mod faces;
mod follow;
mod found;
pub mod frames;

pub use download::fetched;
pub use faces::{Search, report};
pub use follow::follow;
pub use found::{FaceBox, Found};
pub use frames::Span;
