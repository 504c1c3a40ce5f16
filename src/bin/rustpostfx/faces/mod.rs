//! Finds the faces of a file, for `--faces` and `rustpostfx faces`.
//!
//! A [`Search`] decodes the file once before it is filtered. It gives a [`Found`] for each video
//! track, which becomes a box file or a part of that track's effect.

mod download;
mod found;
mod search;

use std::path::PathBuf;

use anyhow::Result;
pub use found::{Found, FoundFace};
pub use search::Search;

/// Loads `model`, or else YuNet, which is fetched if need be.
pub fn open(model: Option<PathBuf>, settings: detect::SearchSettings) -> Result<Search> {
    Search::new(model.map_or_else(download::default_model, Ok)?, settings)
}

pub fn describe_count(faces: usize) -> String {
    format!("{faces} {}", if faces == 1 { "face" } else { "faces" })
}
