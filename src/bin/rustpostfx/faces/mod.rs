//! Finds the faces of a file, for `--faces` and `rustpostfx faces`.
//!
//! A [`Search`] decodes the file once before it is filtered. It gives a [`Found`] for each video
//! track, which becomes a box file or a part of that track's effect.

mod download;
mod found;
pub mod frames;
mod search;

pub use found::{FaceBox, Found};
pub use frames::Span;
pub use search::{Search, report};
