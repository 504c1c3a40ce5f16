//! Drops the sound, subtitles and data that a track's edit list never plays.

use std::ops::Range;

use anyhow::Result;

use crate::TrackKind;
use crate::codec::FourCc;
use crate::mp4::track::{Mp4Track, SampleChunk, SampleTable};

/// A sound decoder needs the samples around an edit, so this many seconds stay on either side.
const SOUND_MARGIN: f64 = 0.25;
/// Optional boxes that have an entry for each sample.
const SAMPLE_BOXES: [&FourCc; 3] = [b"sbgp", b"sdtp", b"subs"];

/// A run of removed samples, in the media's timescale.
struct Gap {
    end: i64,
    /// The length of this gap and all earlier ones.
    removed: i64,
}

pub fn drop_samples(track: &mut Mp4Track) -> Result<()> {
    let played = played_ranges(track);
    let table = &track.table;
    let is_whole = |range: &Range<i64>| range.start <= 0 && range.end >= table.duration() as i64;
    if played.iter().any(is_whole) || !has_independent_samples(track) {
        return Ok(());
    }
    let (table, gaps) = played_samples(table, played);
    if gaps.is_empty() {
        return Ok(());
    }
    track.table = table;
    track.edits.map_media_times(|time| {
        let earlier = &gaps[..gaps.partition_point(|gap| gap.end <= time)];
        time - earlier.last().map_or(0, |gap| gap.removed)
    });
    track.stbl = track.stbl.without(&SAMPLE_BOXES)?;
    track.update_durations()
}

/// Whether each sample plays at its decoding time, and can do without the earlier ones.
fn has_independent_samples(track: &Mp4Track) -> bool {
    track.edits.has_normal_rate()
        && track.table.composition_offsets.common_value() == Some(0)
        && track.table.sync_samples.common_value() == Some(true)
}

/// The media times that must stay, in the order of their starts.
fn played_ranges(track: &Mp4Track) -> Vec<Range<i64>> {
    let margin = match track.kind() {
        TrackKind::Audio => (SOUND_MARGIN * track.edits.media_scale as f64) as i64,
        _ => 0,
    };
    let edits = track.edits.clock(&[]).edits.into_iter();
    let mut ranges = Vec::from_iter(edits.map(|edit| {
        edit.timestamps.start.saturating_sub(margin)..edit.timestamps.end.saturating_add(margin)
    }));
    ranges.sort_unstable_by_key(|range| range.start);
    ranges
}

fn played_samples(old: &SampleTable, played: Vec<Range<i64>>) -> (SampleTable, Vec<Gap>) {
    let mut played = played.into_iter().peekable();
    let mut samples = old.durations.values().zip(old.sizes.values());
    let mut new = SampleTable::default();
    let mut gaps: Vec<Gap> = Vec::new();
    let mut end = 0;
    for &chunk in &old.chunks {
        // A part is the least that can be removed: one sample, or else the whole chunk.
        let mut part = chunk;
        if old.has_byte_sizes() {
            part.samples = 1;
        }
        let mut follows_kept = false;
        for _ in 0..chunk.samples / part.samples.max(1) {
            let start = end;
            let part_samples = samples.clone().take(part.samples as usize);
            for (duration, size) in samples.by_ref().take(part.samples as usize) {
                end += i64::from(duration);
                if old.has_byte_sizes() {
                    part.size = size.into();
                }
            }
            // A last sample with no duration, which ends a subtitle, stays at an edit's very end.
            let is_past = |range: &Range<i64>| range.end < end.min(start + 1);
            while played.next_if(is_past).is_some() {}
            let is_kept = played.peek().is_some_and(|range| range.start < end);
            if is_kept {
                append(&mut new, part, part_samples, follows_kept);
            } else {
                gaps.pop_if(|gap| gap.end == start);
                let removed = end - new.duration() as i64;
                gaps.push(Gap { end, removed });
            }
            follows_kept = is_kept;
            part.offset += part.size;
        }
    }
    (new, gaps)
}

/// Adds `part`, whose `samples` are each a duration and a size.
fn append(
    table: &mut SampleTable,
    part: SampleChunk,
    samples: impl Iterator<Item = (u32, u32)>,
    continues_chunk: bool,
) {
    for (duration, size) in samples {
        table.push_duration(duration);
        table.sizes.push(1, size);
    }
    table.composition_offsets.push(part.samples, 0);
    table.sync_samples.push(part.samples, true);
    match table.chunks.last_mut().filter(|_| continues_chunk) {
        Some(last) => {
            last.size += part.size;
            last.samples += part.samples;
        }
        None => table.chunks.push(part),
    }
}
