//! Reads the video tracks.

use anyhow::Result;
use bytes::Bytes;
use frame::time::Time;
use frame::{DisplayTransform, Orientation};

use crate::fields::Fields;
use crate::mp4::atom::Atom;
use crate::mp4::movie::{Mp4, build_index};
use crate::mp4::track::{Mp4Track, VideoEntry};
use crate::{Clock, Description, Frame, Timing, TrackKind, VideoTrack};

pub fn videos(mp4: &Mp4) -> Result<Vec<VideoTrack>> {
    let start_of = |kind| {
        let tracks = mp4.tracks.iter().filter(|track| track.kind() == kind);
        tracks.filter_map(first_time).min()
    };
    let first_frame = start_of(TrackKind::Video).unwrap_or(0);
    let first_sound = start_of(TrackKind::Audio).unwrap_or(first_frame);
    let mut videos = Vec::new();
    for track in mp4.tracks.iter().filter(|track| track.is_video()) {
        let clock = track.edits.clock(&sorted_times(track));
        let clock = clock.starting_at(first_frame, first_sound);
        videos.push(video_track(mp4, track, clock)?);
    }
    Ok(videos)
}

fn video_track(mp4: &Mp4, track: &Mp4Track, clock: Clock) -> Result<VideoTrack> {
    let mut input = mp4.source.open()?;
    let mut samples = track.table.samples();
    samples.retain(|sample| sample.size > 0);
    let packets = samples.into_iter().map(move |sample| {
        input.seek(sample.offset)?;
        Ok(Frame {
            timing: Timing::at(sample.time),
            is_key: sample.is_key,
            data: input.read(sample.size.into())?,
        })
    });
    let entry = VideoEntry::read(&track.entries()?[0])?;
    let description = Description {
        clock,
        transform: DisplayTransform {
            crop: entry.crop().unwrap_or_default(),
            orientation: orientation(&track.trak.get(&[b"tkhd"])?, &mp4.moov.get(&[b"mvhd"])?)?,
        },
        color: entry.color(),
        field_order: entry.field_order(),
        has_multiple_edits: track.edits.has_multiple_edits(),
        format: Some(entry.format()),
        palette: entry.palette(),
        ..Description::default()
    };
    Ok(VideoTrack {
        id: track.id,
        frames: packets.len() as u64,
        description,
        excerpt: excerpt(mp4, track)?,
        packets: Box::new(packets),
    })
}

/// Of audio, which may have millions of samples, returns only the first presentation time.
fn sorted_times(track: &Mp4Track) -> Vec<i64> {
    let count = if track.is_video() { usize::MAX } else { 1 };
    let mut times = Vec::from_iter(track.table.presentation_times().take(count));
    times.sort_unstable();
    times
}

/// Returns the movie time of the first sample that a track presents.
fn first_time(track: &Mp4Track) -> Option<Time> {
    let times = sorted_times(track);
    let clock = track.edits.clock(&times);
    clock.edits.iter().find_map(|edit| {
        let start = edit.timestamps.start;
        let first = if track.is_video() {
            *times.get(times.partition_point(|&time| time < start))?
        } else {
            // Audio is presented from the very start of an edit.
            start.max(*times.first()?)
        };
        let is_shown = edit.timestamps.contains(&first);
        is_shown.then(|| clock.to_time(first) + edit.offset)
    })
}

/// The track's matrix applies first, and then the movie's.
fn orientation(tkhd: &Atom, mvhd: &Atom) -> Result<Orientation> {
    let [a, b, c, d] = read_matrix(tkhd, 28 + 3 * tkhd.time_size())?;
    let [e, f, g, h] = read_matrix(mvhd, 24 + 3 * mvhd.time_size())?;
    let product = [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h];
    Ok(Orientation::from_matrix(product))
}

/// Reads the part of a matrix that rotates and scales.
fn read_matrix(header: &Atom, start: usize) -> Result<[f64; 4]> {
    let word = |at| header.body.word(start + at);
    Ok(match [word(0)?, word(4)?, word(12)?, word(16)?] {
        // Some muxers leave the matrix all zero.
        [0, 0, 0, 0] => [1.0, 0.0, 0.0, 1.0],
        words => words.map(|word| word.cast_signed().into()),
    })
}

/// Builds a file with only this track's headers. Its movie duration is 0, because `qtdemux` would
/// otherwise skip a track that lasts under a fifth of the movie.
fn excerpt(mp4: &Mp4, track: &Mp4Track) -> Result<Bytes> {
    let mut track = track.clone();
    track.table = track.table.excerpt();
    track.edits.clear();
    track.update_durations()?;
    let mvhd = mp4.moov.get(&[b"mvhd"])?.with_duration(0)?;
    let ftyp = mp4.others.iter().find(|atom| &atom.kind == b"ftyp");
    let mut file = ftyp.map(Atom::to_bytes).unwrap_or_default();
    file.extend(build_index(&Atom::parent(b"moov", &[mvhd]), &[track])?);
    Ok(file.into())
}
