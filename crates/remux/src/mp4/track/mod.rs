//! A track, and the boxes of it that are parsed: samples, edits and the video's description.

mod edits;
mod entry;
mod runs;
mod table;
mod trak;

pub use entry::VideoEntry;
pub use table::{SampleChunk, SampleTable};
pub use trak::{Mp4Track, chapter_tracks};
