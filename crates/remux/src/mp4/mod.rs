//! MP4 and MOV.
//!
//! A file is a tree of `atom::Atom`s. `read` makes a `movie::Mp4` of it, with a `track::Mp4Track`
//! for each track. A track's `SampleTable` and `EditList` are parsed, and its other boxes are kept
//! as they are. `privacy` then removes what may not stay, and `write` copies the rest.

mod atom;
mod languages;
mod movie;
mod privacy;
mod read;
mod track;
mod write;

use anyhow::Result;
pub use languages::set_mp4_languages;
use movie::Mp4;
use track::Mp4Track;

use crate::file::{Output, Source};
use crate::track::summary::PacketCount;
use crate::{Container, Remuxer, Replacement, TrackKind, TrackSummary, VideoTrack};

pub fn open(source: Source, container: Container) -> Result<Mp4> {
    let mut mp4 = read::index(source, container)?;
    privacy::apply(&mut mp4)?;
    Ok(mp4)
}

pub fn videos(source: &Source, container: Container) -> Result<Vec<VideoTrack>> {
    read::index(source.clone(), container)?.videos()
}

impl Remuxer for Mp4 {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        read::videos(self)
    }

    fn summary(&self) -> Result<Vec<TrackSummary>> {
        let chapters = track::chapter_tracks(&self.tracks);
        let summarize = |track: &Mp4Track| {
            let kind = match track.kind() {
                TrackKind::Subtitles if chapters.contains(&track.id) => TrackKind::Data,
                kind => kind,
            };
            let mut tally = PacketCount::default();
            let table = &track.table;
            for (time, size) in table.presentation_times().zip(table.sizes.values()) {
                if size > 0 || !track.is_video() {
                    tally.add(time, 1);
                }
            }
            tally.summary(kind, &track.edits.clock(&[]))
        };
        Ok(self.tracks.iter().map(summarize).collect())
    }

    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        write::write(self, replacements, output)
    }
}
