//! Drops the sound, subtitles and data that a track's edit list never plays.

use std::ops::Range;

use anyhow::Result;

use super::table::{Chunk, Table};
use super::track;
use super::track::Track;
use crate::codec::FourCc;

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

pub fn drop_samples(track: &mut Track) -> Result<()> {
    let played = played_ranges(track)?;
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
    track.stbl = track
        .stbl
        .rewrite(|atom| Ok((!SAMPLE_BOXES.contains(&&atom.kind)).then_some(atom)))?;
    track.update_durations()
}

/// Whether each sample plays at its decoding time, and can do without the earlier ones.
fn has_independent_samples(track: &Track) -> bool {
    track.edits.has_normal_rate()
        && matches!(track.table.composition_offsets.runs(), [(_, 0)])
        && matches!(track.table.sync_samples.runs(), [(_, true)])
}

/// The media times that must stay, in the order of their starts.
fn played_ranges(track: &Track) -> Result<Vec<Range<i64>>> {
    let scale = track::first_field(&track.trak.get(&[b"mdia", b"mdhd"])?)?;
    let margin = if &track.handler == b"soun" {
        (SOUND_MARGIN * scale as f64) as i64
    } else {
        0
    };
    let edits = track.edits.clock(&[]).edits.into_iter();
    let mut ranges = Vec::from_iter(edits.map(|edit| {
        edit.timestamps.start.saturating_sub(margin)..edit.timestamps.end.saturating_add(margin)
    }));
    ranges.sort_unstable_by_key(|range| range.start);
    Ok(ranges)
}

fn played_samples(old: &Table, played: Vec<Range<i64>>) -> (Table, Vec<Gap>) {
    let mut played = played.into_iter().peekable();
    let mut samples = old.durations.values().zip(old.sizes.values());
    let mut new = Table::default();
    let mut gaps: Vec<Gap> = Vec::new();
    let mut end = 0;
    for chunk in &old.chunks {
        // A part is the least that can be removed.
        let count = if old.has_byte_sizes() {
            1
        } else {
            chunk.samples
        };
        let mut part = Chunk {
            samples: count,
            ..*chunk
        };
        let mut follows_kept = false;
        for _ in 0..chunk.samples / count.max(1) {
            let start = end;
            let part_samples = samples.clone().take(count as usize);
            let mut bytes = 0;
            for (duration, size) in samples.by_ref().take(count as usize) {
                end += i64::from(duration);
                bytes += u64::from(size);
            }
            if old.has_byte_sizes() {
                part.size = bytes;
            }
            // A last sample with no duration, which ends a subtitle, stays at an edit's very end.
            while played
                .next_if(|range| range.end < end.min(start + 1))
                .is_some()
            {}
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
    table: &mut Table,
    part: Chunk,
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
