//! AVI. A frame's timestamp is its index among its stream's chunks, and an empty chunk repeats the
//! previous frame.
//!
//! A file is a tree of `riff::Chunk`s, which `riff::ChunkReader` walks. [`open`] walks it once to
//! make an `Avi`, with an `AviStream` for each stream. Reading a video and writing the output each
//! walk it again.

mod open;
mod palette;
mod riff;
mod stream;
mod video;
mod write;

use anyhow::Result;
use open::Avi;
pub use open::open;
pub use video::videos;

use crate::file::Output;
use crate::{Remuxer, Replacement, TrackSummary, VideoTrack};

impl Remuxer for Avi {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        video::tracks(self)
    }

    /// A stream with no chunks is left out, since that is how a dropped stream is written.
    fn summary(&self) -> Result<Vec<TrackSummary>> {
        let mut summaries = Vec::new();
        for stream in &self.streams {
            if let Some(kind) = stream.kind
                && (stream.is_video() || stream.is_copied && stream.tally.packets > 0)
            {
                summaries.push(stream.tally.summary(kind, &stream.clock()?));
            }
        }
        Ok(summaries)
    }

    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        write::write(self, replacements, output)
    }
}
