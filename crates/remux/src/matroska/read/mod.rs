//! Reads a file: element by element, as a structure, and as video tracks.

mod details;
mod frames;
mod joins;
mod open;
mod segment;
mod videos;

pub use details::details;
pub use open::{Matroska, MatroskaTrack, clock, open};
pub use segment::SegmentReader;
pub use videos::{alpha_track, video_tracks, videos};
