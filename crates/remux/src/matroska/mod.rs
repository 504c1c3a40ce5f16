//! Matroska and WebM.
//!
//! A file is a tree of `ebml::Element`s. `read::SegmentReader` walks it as headers and `Block`s.
//! [`open`] walks it once to make a `Matroska`, which holds the headers and the tracks that may
//! stay. Reading a video and writing the output each walk it again. `track` and `video` read and
//! rewrite the description of a track, and `metadata` says which other headers may stay.

mod block;
mod ebml;
mod id;
pub mod live;
mod metadata;
mod read;
mod track;
mod video;
mod write;

use anyhow::Result;
pub use metadata::may_keep_attachment;
use read::{Matroska, MatroskaTrack};
pub use read::{alpha_track, details as matroska_details, open, videos};

use crate::file::Output;
use crate::{Remuxer, Replacement, TrackSummary, VideoTrack};

impl Remuxer for Matroska {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        read::video_tracks(self)
    }

    fn summary(&self) -> Result<Vec<TrackSummary>> {
        let clock = read::clock(self.headers.iter().find(|header| header.id == id::INFO))?;
        let summarize = |track: &MatroskaTrack| track.tally.summary(track.kind, &clock);
        Ok(self.tracks.iter().map(summarize).collect())
    }

    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        write::write(self, replacements, output)
    }
}
