//! A track's sample table: the position, size and timing of each sample.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;

use super::runs::Runs;
use crate::codec::FourCc;
use crate::fields::{Fields, big_endian};
use crate::mp4::atom::Atom;

/// The boxes that a [`SampleTable`] is read from and written to.
pub const BOXES: [&FourCc; 8] = [
    b"stts", b"ctts", b"stss", b"stsc", b"stsz", b"stz2", b"stco", b"co64",
];
const MISMATCH: &str = "The file is damaged: the tables of a track disagree.";

/// Each list of runs has one value for each sample, in decoding order.
#[derive(Clone, Default)]
pub struct SampleTable {
    /// The decoding time of the first sample. It is nonzero only in fragmented files.
    pub start: u64,
    pub durations: Runs<u32>,
    /// The sum of `durations`, which `push_duration` and `pop_duration` keep.
    duration: u64,
    /// Each sample's presentation time minus its decoding time.
    pub composition_offsets: Runs<i32>,
    pub sync_samples: Runs<bool>,
    pub sizes: Runs<u32>,
    pub chunks: Vec<SampleChunk>,
    /// The decoding time at which the latest fragment starts.
    pub fragment_start: u64,
    /// Added to the decoding times that fragments state, once their clock has started again.
    pub fragment_delay: u64,
}

/// Samples that follow each other in the file.
#[derive(Clone, Copy)]
pub struct SampleChunk {
    pub offset: u64,
    pub size: u64,
    pub samples: u32,
    /// The number of their sample entry, from 1.
    pub description: u32,
}

/// What the table says about one packet.
pub struct SampleInfo {
    /// The presentation time.
    pub time: i64,
    pub is_key: bool,
    pub offset: u64,
    pub size: u32,
}

impl SampleChunk {
    pub fn empty(offset: u64, description: u32) -> Self {
        Self {
            offset,
            size: 0,
            samples: 0,
            description,
        }
    }

    pub fn push(&mut self, size: u32) {
        self.samples += 1;
        self.size += u64::from(size);
    }
}

impl SampleTable {
    pub fn read(stbl: &Atom, max_samples: u64) -> Result<Self> {
        let sizes = read_sizes(stbl, max_samples)?;
        let count = sizes.count() as u32;
        let durations = read_runs(stbl, b"stts", count, |value| value)?;
        let runs = durations.runs.iter();
        let lengths = runs.map(|run| u64::from(run.count) * u64::from(run.value));
        Ok(Self {
            duration: lengths.sum(),
            durations,
            composition_offsets: read_runs(stbl, b"ctts", count, u32::cast_signed)?,
            sync_samples: read_sync_samples(stbl, count)?,
            chunks: read_chunks(stbl, &sizes)?,
            sizes,
            ..Self::default()
        })
    }

    pub fn duration(&self) -> u64 {
        self.duration
    }

    /// The decoding time at which the last sample ends.
    pub fn decoding_end(&self) -> u64 {
        self.start.saturating_add(self.duration)
    }

    pub fn push_duration(&mut self, duration: u32) {
        self.durations.push(1, duration);
        self.duration += u64::from(duration);
    }

    pub fn pop_duration(&mut self) -> Option<u32> {
        let duration = self.durations.pop()?;
        self.duration -= u64::from(duration);
        Some(duration)
    }

    /// In old QuickTime audio the sizes are not in bytes, so only whole chunks can be removed.
    pub fn has_byte_sizes(&self) -> bool {
        self.sizes.common_value() != Some(1)
    }

    /// Removes the last sample.
    pub fn pop_sample(&mut self) {
        let size = self.sizes.pop().unwrap_or(0);
        self.pop_duration();
        self.composition_offsets.pop();
        self.sync_samples.pop();
        if let Some(chunk) = self.chunks.last_mut() {
            chunk.size = chunk.size.saturating_sub(size.into());
            chunk.samples -= 1;
        }
        self.chunks.pop_if(|chunk| chunk.samples == 0);
    }

    /// Removes the samples that a file of this `length` has lost.
    pub fn truncate(&mut self, length: u64) {
        let has_byte_sizes = self.has_byte_sizes();
        while let Some(&last) = self.chunks.last()
            && last.offset.saturating_add(last.size) > length
        {
            let count = if has_byte_sizes { 1 } else { last.samples };
            for _ in 0..count {
                self.pop_sample();
            }
        }
    }

    /// Returns enough samples for a demuxer to derive the frame rate, with durations but no data.
    pub fn excerpt(&self) -> Self {
        const SAMPLES: usize = 1000;
        let mut table = Self::default();
        let mut chunk = SampleChunk::empty(u32::MAX.into(), 1);
        for duration in self.durations.values().take(SAMPLES) {
            table.push_duration(duration);
            table.sizes.push(1, 1);
            chunk.push(1);
        }
        table.chunks.push(chunk);
        table
    }

    pub fn decoding_times(&self) -> impl Iterator<Item = i64> {
        let mut next = self.start as i64;
        self.durations.values().map(move |duration| {
            let time = next;
            next = next.saturating_add(duration.into());
            time
        })
    }

    /// Returns the presentation time of each sample, in decoding order.
    pub fn presentation_times(&self) -> impl Iterator<Item = i64> {
        let timing = self.decoding_times().zip(self.composition_offsets.values());
        timing.map(|(time, offset)| time.saturating_add(offset.into()))
    }

    /// Returns the times from the start of the presentation to its end.
    pub fn span(&self) -> Range<i64> {
        let timing = self.presentation_times().zip(self.durations.values());
        let ends = timing.map(|(time, duration)| time.saturating_add(duration.into()));
        self.presentation_times().min().unwrap_or(0)..ends.max().unwrap_or(0)
    }

    pub fn samples(&self) -> Vec<SampleInfo> {
        let timing = self.presentation_times().zip(self.sync_samples.values());
        let mut rows = timing.zip(self.sizes.values());
        let mut samples = Vec::new();
        for chunk in &self.chunks {
            let mut offset = chunk.offset;
            for ((time, is_key), size) in rows.by_ref().take(chunk.samples as usize) {
                samples.push(SampleInfo {
                    time,
                    is_key,
                    offset,
                    size,
                });
                offset += u64::from(size);
            }
        }
        samples
    }

    pub fn to_atoms(&self) -> Vec<Atom> {
        let durations = self.durations.runs.iter();
        let rows = durations.map(|run| words(&[run.count, run.value]));
        let mut atoms = vec![Atom::table(b"stts", 0, rows)];
        if self.composition_offsets.any(|offset| offset != 0) {
            let version = self.composition_offsets.any(|offset| offset < 0).into();
            let offsets = self.composition_offsets.runs.iter();
            let rows = offsets.map(|run| words(&[run.count, run.value.cast_unsigned()]));
            atoms.push(Atom::table(b"ctts", version, rows));
        }
        if self.sync_samples.any(|is_key| !is_key) {
            let samples = (1..).zip(self.sync_samples.values());
            let keys = samples.filter(|&(_, is_key)| is_key);
            let rows = keys.map(|(number, _)| words(&[number]));
            atoms.push(Atom::table(b"stss", 0, rows));
        }
        let mut changes = Vec::from_iter((1..).zip(&self.chunks));
        changes.dedup_by_key(|(_, chunk)| (chunk.samples, chunk.description));
        let changes = changes.into_iter();
        let rows = changes.map(|(first, chunk)| words(&[first, chunk.samples, chunk.description]));
        atoms.push(Atom::table(b"stsc", 0, rows));
        atoms.extend([self.sizes_atom(), self.offsets_atom()]);
        atoms
    }

    fn sizes_atom(&self) -> Atom {
        let common_size = self.sizes.common_value().unwrap_or(0);
        let mut body = words(&[0, common_size, self.sizes.count() as u32]);
        if common_size == 0 {
            body.extend(self.sizes.values().flat_map(u32::to_be_bytes));
        }
        Atom::new(b"stsz", body)
    }

    fn offsets_atom(&self) -> Atom {
        let offsets = self.chunks.iter().map(|chunk| chunk.offset);
        if offsets.clone().all(|offset| offset <= u64::from(u32::MAX)) {
            Atom::table(b"stco", 0, offsets.map(|offset| words(&[offset as u32])))
        } else {
            Atom::table(b"co64", 0, offsets.map(u64::to_be_bytes))
        }
    }

    /// Returns an upper bound on the bytes of table entries for this many samples and chunks.
    pub fn max_size(samples: u64, chunks: usize) -> u64 {
        (8 + 8 + 4 + 4) * samples + (12 + 8) * chunks as u64
    }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn read_sizes(stbl: &Atom, max_samples: u64) -> Result<Runs<u32>> {
    let Atom { kind, body } = stbl.get(&[b"stz2"]).or_else(|_| stbl.get(&[b"stsz"]))?;
    let count = body.word(8)?;
    ensure!(u64::from(count) <= max_samples, MISMATCH);
    let mut sizes = Runs::default();
    let bits = match (&kind, body.word(4)?) {
        (b"stz2", bits @ (4 | 8 | 16)) => bits as usize,
        (b"stz2", _) => bail!(MISMATCH),
        (_, 0) => 32,
        (_, common_size) => {
            sizes.push(count, common_size);
            return Ok(sizes);
        }
    };
    for start in (0..count as usize).map(|index| index * bits) {
        let mut size = body.number(12 + start / 8, bits.div_ceil(8))?;
        if bits == 4 {
            size = size >> (4 - start % 8) & 15;
        }
        sizes.push(1, size as u32);
    }
    Ok(sizes)
}

/// Returns exactly `count` values, since players tolerate a table that is too short or too long.
fn read_runs<T: Copy + Default + PartialEq>(
    stbl: &Atom,
    kind: &FourCc,
    mut count: u32,
    cast: fn(u32) -> T,
) -> Result<Runs<T>> {
    let mut runs = Runs::default();
    let mut value = T::default();
    if let Some(atom) = stbl.find(kind)? {
        for row in atom.rows(8)? {
            let length = count.min(row.word(0)?);
            value = cast(row.word(4)?);
            runs.push(length, value);
            count -= length;
        }
    }
    runs.push(count, value);
    Ok(runs)
}

fn read_sync_samples(stbl: &Atom, count: u32) -> Result<Runs<bool>> {
    let mut sync_samples = Runs::default();
    let Some(stss) = stbl.find(b"stss")? else {
        sync_samples.push(count, true);
        return Ok(sync_samples);
    };
    let mut previous = 0;
    for row in stss.rows(4)? {
        let number = row.word(0)?;
        if previous < number && number <= count {
            sync_samples.push(number - previous - 1, false);
            sync_samples.push(1, true);
            previous = number;
        }
    }
    sync_samples.push(count - previous, false);
    Ok(sync_samples)
}

fn read_chunks(stbl: &Atom, sizes: &Runs<u32>) -> Result<Vec<SampleChunk>> {
    let offsets = match stbl.find(b"co64")? {
        Some(co64) => co64.rows(8)?,
        None => stbl.get(&[b"stco"])?.rows(4)?,
    };
    // Each row has the first chunk that it applies to, the samples in a chunk, and their description.
    let mut rows = stbl.get(&[b"stsc"])?.rows(12)?.peekable();
    let mut current = None;
    let mut sizes = sizes.values();
    let mut chunks = Vec::new();
    for (number, offset) in (1..).zip(offsets) {
        let has_begun = |row: &Bytes| row.word(0).is_ok_and(|first| first <= number);
        while let Some(row) = rows.next_if(has_begun) {
            current = Some(row);
        }
        let row = current.as_ref().context(MISMATCH)?;
        let mut chunk = SampleChunk::empty(big_endian(&offset), row.word(8)?);
        for size in sizes.by_ref().take(row.word(4)? as usize) {
            chunk.push(size);
        }
        chunks.push(chunk);
    }
    ensure!(sizes.next().is_none(), MISMATCH);
    chunks.retain(|chunk| chunk.samples > 0);
    Ok(chunks)
}
