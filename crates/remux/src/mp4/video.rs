//! Reads the description of a video track from its boxes.

use anyhow::Result;
use bytes::Bytes;
use frame::time::Time;
use frame::{DisplayTransform, Orientation};

use super::atom::Atom;
use super::entry::VideoEntry;
use super::movie::Mp4;
use super::track::Track;
use super::{entry, track, write};
use crate::fields::Fields;
use crate::{Clock, Description};

pub fn describe(mp4: &Mp4, track: &Track, origin: Time) -> Result<Description> {
    let atom = &track.entries()?[0];
    let entry = VideoEntry::read(atom)?;
    Ok(Description {
        clock: Clock {
            origin,
            ..timing(track).0
        },
        has_decoding_times: false,
        transform: DisplayTransform {
            crop: entry.crop().unwrap_or_default(),
            orientation: orientation(&track.trak.get(&[b"tkhd"])?, &mp4.moov.get(&[b"mvhd"])?)?,
        },
        color: entry.color(),
        field_order: entry.field_order(),
        has_multiple_edits: track.edits.has_multiple_edits(),
        is_alpha: false,
        format: Some(entry.format()),
        palette: entry::palette(atom),
    })
}

/// Returns the movie time at which the file starts.
pub fn origin(mp4: &Mp4) -> Time {
    let start_of = |handler| {
        let tracks = mp4.tracks.iter().filter(|track| &track.handler == handler);
        tracks.filter_map(|track| timing(track).1).min()
    };
    let video = start_of(b"vide").unwrap_or(0);
    (Clock::default().starting_at(video, start_of(b"soun").unwrap_or(video))).origin
}

/// Returns a track's clock, and the movie time of the first sample that it presents.
fn timing(track: &Track) -> (Clock, Option<Time>) {
    // Audio may have millions of samples, and is presented from the very start of an edit.
    let count = if track.is_video() { usize::MAX } else { 1 };
    let mut timestamps = Vec::from_iter(track.table.presentation_times().take(count));
    timestamps.sort_unstable();
    let clock = track.edits.clock(&timestamps);
    let first = clock.edits.iter().find_map(|edit| {
        let start = edit.timestamps.start;
        let first = match track.is_video() {
            true => *timestamps.get(timestamps.partition_point(|&time| time < start))?,
            false => start.max(*timestamps.first()?),
        };
        (edit.timestamps.contains(&first)).then(|| clock.to_time(first) + edit.offset)
    });
    (clock, first)
}

/// The track's matrix applies first, and then the movie's.
fn orientation(tkhd: &Atom, mvhd: &Atom) -> Result<Orientation> {
    let matrix = |header: &Atom, other_fields: usize| {
        let start = other_fields + 3 * header.time_size();
        let [a, b, c, d] = [0, 4, 12, 16].map(|at| header.body.array(start + at));
        let matrix = [a?, b?, c?, d?].map(|word| f64::from(i32::from_be_bytes(word)));
        // Some muxers leave the matrix all zero.
        anyhow::Ok(if matrix == [0.0; 4] {
            [1.0, 0.0, 0.0, 1.0]
        } else {
            matrix
        })
    };
    let ([a, b, c, d], [e, f, g, h]) = (matrix(tkhd, 28)?, matrix(mvhd, 24)?);
    let product = [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h];
    Ok(Orientation::from_matrix(product))
}

/// Builds a file with only this track's headers. Its movie duration is 0, because `qtdemux` would
/// otherwise skip a track that lasts under a fifth of the movie.
pub fn excerpt(mp4: &Mp4, track: &Track) -> Result<Bytes> {
    let mut track = track.clone();
    track.table = track.table.excerpt();
    track.edits.clear();
    track.update_durations()?;
    let mvhd = track::with_duration(&mp4.moov.get(&[b"mvhd"])?, 0)?;
    let index = write::index(&Atom::parent(b"moov", &[mvhd]), &[track])?;
    let ftyp = mp4.others.iter().find(|atom| &atom.kind == b"ftyp");
    Ok([Atom::join(ftyp.cloned().as_slice()), index]
        .concat()
        .into())
}
