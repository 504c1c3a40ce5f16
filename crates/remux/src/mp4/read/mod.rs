//! Reads a file: its top-level boxes, its index with any fragments, and its video tracks.

mod fragments;
mod index;
mod top_level;
mod videos;

pub use index::index;
pub use videos::videos;
