//! Adds the samples of a fragmented file to its tracks, so that it is copied like any other.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use crate::Loss;
use crate::fields::Fields;
use crate::file::Source;
use crate::mp4::atom::{Atom, AtomHeader};
use crate::mp4::track::{Mp4Track, SampleChunk, SampleTable};
use crate::track::checks::check_track_count;

/// Reads a `tfhd` or `trun` box, whose flags say which fields it has.
struct OptionalFields {
    body: Bytes,
    flags: u32,
    /// The one mandatory field: the track ID in `tfhd`, and the number of samples in `trun`.
    first: u64,
    position: usize,
}

impl OptionalFields {
    fn new(atom: Atom) -> Result<Self> {
        Ok(Self {
            flags: atom.body.word(0)?,
            first: atom.body.number(4, 4)?,
            position: 8,
            body: atom.body,
        })
    }

    fn take(&mut self, flag: u32, size: usize) -> Result<Option<u64>> {
        if self.flags & flag == 0 {
            return Ok(None);
        }
        self.position += size;
        self.body.number(self.position - size, size).map(Some)
    }
}

/// Where a `moof` box is.
#[derive(Clone, Copy)]
pub struct Fragment {
    pub offset: u64,
    /// Where its recording begins in a file of joined recordings. Its base data offsets count from there.
    pub recording_start: u64,
}

pub fn append(
    fragments: &[Fragment],
    moov: &Atom,
    tracks: &mut [Mp4Track],
    source: &Source,
) -> Result<()> {
    let mut input = source.open()?;
    let mut appender = Appender {
        defaults: moov.get(&[b"mvex"])?.all(b"trex")?,
        samples_left: input.length(),
        tracks,
        source,
    };
    check_track_count(appender.defaults.len())?;
    let mut recording_start = 0;
    for &fragment in fragments {
        if fragment.recording_start != recording_start {
            recording_start = fragment.recording_start;
            delay_next_recording(appender.tracks);
        }
        input.seek(fragment.offset)?;
        let header = AtomHeader::read(&mut input)?;
        let moof = Atom::new(&header.kind, input.read(header.size)?);
        let mut data_end = fragment.offset;
        for traf in moof.all(b"traf")? {
            data_end = appender.append(&traf, fragment, data_end)?;
        }
    }
    Ok(())
}

struct Appender<'a> {
    /// The `trex` boxes.
    defaults: Vec<Atom>,
    /// Bounds the number of samples by the file's size.
    samples_left: u64,
    tracks: &'a mut [Mp4Track],
    source: &'a Source,
}

impl Appender<'_> {
    /// Takes the end of the previous `traf` box's data, and returns the end of this one's.
    fn append(&mut self, traf: &Atom, fragment: Fragment, previous_end: u64) -> Result<u64> {
        const UNKNOWN: &str = "The file is damaged: a fragment belongs to no track.";
        const BASE_IS_MOOF: u32 = 0x2_0000;
        const IS_NON_SYNC: u64 = 1 << 16;
        let mut tfhd = OptionalFields::new(traf.get(&[b"tfhd"])?)?;
        let id = tfhd.first;
        let track = self.tracks.iter_mut().find(|track| track.id == id);
        let table = &mut track.context(UNKNOWN)?.table;
        let is_ours = |trex: &&Atom| trex.body.number(4, 4).is_ok_and(|other| other == id);
        let trex = &self.defaults.iter().find(is_ours).context(UNKNOWN)?.body;

        let base = match tfhd.take(0x1, 8)? {
            Some(base) => base.saturating_add(fragment.recording_start),
            None if tfhd.flags & BASE_IS_MOOF != 0 => fragment.offset,
            None => previous_end,
        };
        let description = tfhd.take(0x2, 4)?.unwrap_or(trex.number(8, 4)?) as u32;
        let duration = tfhd.take(0x8, 4)?.unwrap_or(trex.number(12, 4)?);
        let size = tfhd.take(0x10, 4)?.unwrap_or(trex.number(16, 4)?);
        let flags = tfhd.take(0x20, 4)?.unwrap_or(trex.number(20, 4)?);
        let mut start = match traf.find(b"tfdt")? {
            Some(tfdt) => Some(tfdt.body.number(4, tfdt.time_size())?),
            None => None,
        };

        let mut offset = base;
        for trun in traf.all(b"trun")? {
            let mut trun = OptionalFields::new(trun)?;
            let count = trun.first;
            ensure!(
                count <= self.samples_left,
                "The file is damaged: a fragment has {count} samples."
            );
            self.samples_left -= count;
            if let Some(distance) = trun.take(0x1, 4)? {
                offset = base.wrapping_add_signed((distance as i32).into());
            }
            let mut first_flags = trun.take(0x4, 4)?;
            let mut chunk = SampleChunk::empty(offset, description);
            for _ in 0..count {
                let duration = trun.take(0x100, 4)?.unwrap_or(duration) as u32;
                let size = trun.take(0x200, 4)?.unwrap_or(size) as u32;
                let flags = trun.take(0x400, 4)?.or(first_flags.take()).unwrap_or(flags);
                let composition_offset = trun.take(0x800, 4)?.unwrap_or(0) as i32;
                let is_key = flags & IS_NON_SYNC == 0;
                if let Some(time) = start.take() {
                    resume_at(table, time, is_key, self.source);
                }
                table.push_duration(duration);
                table.composition_offsets.push(1, composition_offset);
                table.sizes.push(1, size);
                table.sync_samples.push(1, is_key);
                chunk.push(size);
            }
            offset = offset.saturating_add(chunk.size);
            table.chunks.extend((count > 0).then_some(chunk));
        }
        Ok(offset)
    }
}

/// Lets the next recording begin where the longest track ends, so that its tracks stay in step.
fn delay_next_recording(tracks: &mut [Mp4Track]) {
    let scale = |track: &Mp4Track| track.edits.media_scale as f64;
    let ends = tracks
        .iter()
        .map(|track| track.table.decoding_end() as f64 / scale(track));
    let end = ends.fold(0.0, f64::max);
    for track in tracks {
        track.table.fragment_delay = (end * scale(track)).round() as u64;
    }
}

/// Adjusts the table to end where the next fragment starts. `stated_time` is from its `tfdt` box.
fn resume_at(table: &mut SampleTable, stated_time: u64, is_key: bool, source: &Source) {
    let end = table.decoding_end();
    let delayed = stated_time.saturating_add(table.fragment_delay);
    // The delay ends if the stated time fits better without it, as after one stray fragment.
    if stated_time.abs_diff(end) < delayed.abs_diff(end) {
        table.fragment_delay = 0;
    }
    let time = stated_time.saturating_add(table.fragment_delay);
    let previous_start = std::mem::replace(&mut table.fragment_start, time);
    // A fragment that begins inside the one before replaces the rest of it, as in a browser.
    let replaces = is_key && time >= previous_start && time > table.start;
    while let Some(old) = table.pop_duration() {
        let last = table.decoding_end();
        if time > last || time == last && old == 0 {
            // A sample table cannot have gaps, so the sample before a gap is extended to fill it.
            return table.push_duration((time - last).try_into().unwrap_or(old));
        }
        table.push_duration(old);
        if !replaces {
            table.fragment_start = end;
            table.fragment_delay = end.saturating_sub(stated_time);
            return source.report(Loss::FragmentOutOfOrder);
        }
        table.pop_sample();
        source.report(Loss::OverlappedFragment);
    }
    table.start = time;
}
