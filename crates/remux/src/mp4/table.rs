//! A track's sample table: the position, size and timing of each sample.

use std::iter;

use anyhow::{Context, Result, bail, ensure};

use super::atom::Atom;
use super::runs::Runs;
use crate::codec::FourCc;
use crate::fields::Fields;

/// The boxes that a [`Table`] is read from and written to.
pub const BOXES: [&FourCc; 8] = [
    b"stts", b"ctts", b"stss", b"stsc", b"stsz", b"stz2", b"stco", b"co64",
];
const MISMATCH: &str = "The file is damaged: the tables of a track disagree.";

#[derive(Clone, Default)]
pub struct Table {
    /// The decoding time of the first sample. It is nonzero only in fragmented files.
    pub start: u64,
    pub durations: Runs<u32>,
    /// The sum of `durations`, which `push_duration` and `pop_duration` keep.
    duration: u64,
    /// Each sample's presentation time minus its decoding time.
    pub composition_offsets: Runs<i32>,
    pub sync_samples: Runs<bool>,
    pub sizes: Runs<u32>,
    pub chunks: Vec<Chunk>,
    /// The decoding time at which the latest fragment starts.
    pub fragment_start: u64,
}

/// Samples that follow each other in the file.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub offset: u64,
    pub size: u64,
    pub samples: u32,
    pub description: u32,
}

impl Table {
    pub fn read(stbl: &Atom, max_samples: u64) -> Result<Self> {
        let mut table = Self {
            sizes: read_sizes(stbl, max_samples)?,
            ..Self::default()
        };
        let count = table.sizes.count() as u32;
        table.durations = read_runs(stbl.find(b"stts")?, count, |value| value)?;
        let runs = table.durations.runs().iter();
        table.duration = runs.map(|&(n, each)| u64::from(n) * u64::from(each)).sum();
        table.composition_offsets = read_runs(stbl.find(b"ctts")?, count, u32::cast_signed)?;
        table.sync_samples = read_sync_samples(stbl.find(b"stss")?, count)?;
        table.chunks = read_chunks(stbl, &table.sizes)?;
        Ok(table)
    }

    pub fn duration(&self) -> u64 {
        self.duration
    }

    pub fn push_duration(&mut self, duration: u32) {
        self.durations.push(1, duration);
        self.duration += u64::from(duration);
    }

    pub fn pop_duration(&mut self) -> Option<u32> {
        (self.durations.pop()).inspect(|&duration| self.duration -= u64::from(duration))
    }

    /// In old QuickTime audio the sizes are not in bytes, so only whole chunks can be removed.
    pub fn has_byte_sizes(&self) -> bool {
        !matches!(self.sizes.runs(), [(_, 1)])
    }

    /// Removes the last sample.
    pub fn pop_sample(&mut self) {
        let size = self.sizes.pop().unwrap_or(0);
        let _ = (
            self.pop_duration(),
            self.composition_offsets.pop(),
            self.sync_samples.pop(),
        );
        if let Some(chunk) = self.chunks.pop() {
            self.chunks.extend((chunk.samples > 1).then(|| Chunk {
                size: chunk.size.saturating_sub(size.into()),
                samples: chunk.samples - 1,
                ..chunk
            }));
        }
    }

    /// Removes the samples that a file of this `length` has lost.
    pub fn truncate(&mut self, length: u64) {
        let has_sizes = self.has_byte_sizes();
        while let Some(&last) = self.chunks.last()
            && last.offset.saturating_add(last.size) > length
        {
            (0..if has_sizes { 1 } else { last.samples }).for_each(|_| self.pop_sample());
        }
    }

    /// Returns enough samples for a demuxer to derive the frame rate, with durations but no data.
    pub fn excerpt(&self) -> Self {
        const SAMPLES: usize = 1000;
        let mut table = Self::default();
        for duration in self.durations.values().take(SAMPLES) {
            table.push_duration(duration);
            table.sizes.push(1, 1);
        }
        table.chunks.push(Chunk {
            offset: u32::MAX.into(),
            size: 0,
            samples: table.sizes.count() as u32,
            description: 1,
        });
        table
    }

    pub fn decoding_times(&self) -> impl Iterator<Item = i64> {
        self.durations
            .values()
            .scan(self.start as i64, |clock, duration| {
                Some(std::mem::replace(
                    clock,
                    clock.saturating_add(duration.into()),
                ))
            })
    }

    /// Returns the presentation time of each sample, in decoding order.
    pub fn presentation_times(&self) -> impl Iterator<Item = i64> {
        let timing = self.decoding_times().zip(self.composition_offsets.values());
        timing.map(|(time, offset)| time.saturating_add(offset.into()))
    }

    /// Returns the start and the end of the presentation.
    pub fn span(&self) -> [i64; 2] {
        let ends = self.presentation_times().zip(self.durations.values());
        let end = ends
            .map(|(time, duration)| time.saturating_add(duration.into()))
            .max();
        [self.presentation_times().min(), end].map(Option::unwrap_or_default)
    }

    /// The offset and size of each sample.
    pub fn locations(&self) -> Vec<(u64, u32)> {
        let (mut locations, mut sizes) = (Vec::new(), self.sizes.values());
        for chunk in &self.chunks {
            let mut offset = chunk.offset;
            for size in sizes.by_ref().take(chunk.samples as usize) {
                locations.push((offset, size));
                offset += u64::from(size);
            }
        }
        locations
    }

    pub fn to_atoms(&self) -> Vec<Atom> {
        let durations = self.durations.runs().iter();
        let mut atoms = vec![Atom::table(
            b"stts",
            0,
            durations.map(|&(n, each)| row(&[n, each])),
        )];
        let composition_offsets = self.composition_offsets.runs();
        if composition_offsets.iter().any(|&(_, offset)| offset != 0) {
            let version = composition_offsets
                .iter()
                .any(|&(_, offset)| offset < 0)
                .into();
            let rows = composition_offsets
                .iter()
                .map(|&(n, offset)| row(&[n, offset.cast_unsigned()]));
            atoms.push(Atom::table(b"ctts", version, rows));
        }
        if self.sync_samples.runs().iter().any(|&(_, is_key)| !is_key) {
            let sync_samples = (1..)
                .zip(self.sync_samples.values())
                .filter(|&(_, is_key)| is_key);
            atoms.push(Atom::table(
                b"stss",
                0,
                sync_samples.map(|(number, _)| row(&[number])),
            ));
        }
        let mut entries = Vec::from_iter((1..).zip(&self.chunks));
        entries.dedup_by_key(|(_, chunk)| (chunk.samples, chunk.description));
        let entries = (entries.iter()).map(|(first, c)| row(&[*first, c.samples, c.description]));
        atoms.extend([
            Atom::table(b"stsc", 0, entries),
            self.sizes_atom(),
            self.offsets_atom(),
        ]);
        atoms
    }

    fn sizes_atom(&self) -> Atom {
        let words = match self.sizes.runs() {
            &[(count, size)] if size > 0 => vec![0, size, count],
            _ => Vec::from_iter(
                [0, 0, self.sizes.count() as u32]
                    .into_iter()
                    .chain(self.sizes.values()),
            ),
        };
        Atom::new(b"stsz", row(&words))
    }

    fn offsets_atom(&self) -> Atom {
        let offsets = self.chunks.iter().map(|chunk| chunk.offset);
        if offsets.clone().all(|offset| offset <= u64::from(u32::MAX)) {
            Atom::table(b"stco", 0, offsets.map(|offset| row(&[offset as u32])))
        } else {
            Atom::table(
                b"co64",
                0,
                offsets.map(|offset| offset.to_be_bytes().into()),
            )
        }
    }

    /// Returns an upper bound on the bytes of table entries for this many samples and chunks.
    pub fn max_size(samples: u64, chunks: usize) -> u64 {
        (8 + 8 + 4 + 4) * samples + (12 + 8) * chunks as u64
    }
}

fn row(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn read_sizes(stbl: &Atom, max_samples: u64) -> Result<Runs<u32>> {
    let atom = stbl.get(&[b"stz2"]).or_else(|_| stbl.get(&[b"stsz"]))?;
    let (body, mut sizes) = (&atom.body, Runs::default());
    let count = body.number(8, 4)?;
    ensure!(count <= max_samples, MISMATCH);
    let bits = match (&atom.kind, body.number(4, 4)?) {
        (b"stz2", bits @ (4 | 8 | 16)) => bits as usize,
        (b"stz2", _) => bail!(MISMATCH),
        (_, 0) => 32,
        (_, common_size) => {
            sizes.push(count as u32, common_size as u32);
            return Ok(sizes);
        }
    };
    for start in (0..count as usize).map(|index| index * bits) {
        let bytes = body.number(12 + start / 8, bits.div_ceil(8))?;
        let size = if bits == 4 {
            bytes >> (4 - start % 8) & 15
        } else {
            bytes
        };
        sizes.push(1, size as u32);
    }
    Ok(sizes)
}

/// Returns exactly `count` values, since players tolerate a table that is too short or too long.
fn read_runs<T: Copy + PartialEq>(
    atom: Option<Atom>,
    mut count: u32,
    cast: fn(u32) -> T,
) -> Result<Runs<T>> {
    let (mut runs, mut value) = (Runs::default(), 0);
    for row in atom
        .map(|atom| atom.rows(8))
        .transpose()?
        .into_iter()
        .flatten()
    {
        let run = count.min(row.number(0, 4)? as u32);
        value = row.number(4, 4)? as u32;
        runs.push(run, cast(value));
        count -= run;
    }
    runs.push(count, cast(value));
    Ok(runs)
}

fn read_sync_samples(stss: Option<Atom>, count: u32) -> Result<Runs<bool>> {
    let (mut sync_samples, mut listed) = (Runs::default(), 0);
    for row in stss
        .as_ref()
        .map(|atom| atom.rows(4))
        .transpose()?
        .into_iter()
        .flatten()
    {
        let number = row.number(0, 4)? as u32;
        if listed < number && number <= count {
            sync_samples.push(number - listed - 1, false);
            sync_samples.push(1, true);
            listed = number;
        }
    }
    sync_samples.push(count - listed, stss.is_none());
    Ok(sync_samples)
}

fn read_chunks(stbl: &Atom, sizes: &Runs<u32>) -> Result<Vec<Chunk>> {
    let offsets = match stbl.find(b"co64")? {
        Some(co64) => co64.rows(8)?,
        None => stbl.get(&[b"stco"])?.rows(4)?,
    };
    let mut entries = stbl.get(&[b"stsc"])?.rows(12)?.peekable();
    let (mut chunks, mut entry, mut sizes) = (Vec::new(), None, sizes.values());
    for (number, offset) in (1..).zip(offsets) {
        let begins = |row: &bytes::Bytes| row.number(0, 4).is_ok_and(|first| first <= number);
        entry = iter::from_fn(|| entries.next_if(begins)).last().or(entry);
        let entry = entry.as_ref().context(MISMATCH)?;
        let (samples, size) = (sizes.by_ref().take(entry.number(4, 4)? as usize))
            .fold((0, 0), |(count, sum), size| {
                (count + 1, sum + u64::from(size))
            });
        chunks.push(Chunk {
            offset: offset.number(0, offset.len())?,
            size,
            samples,
            description: entry.number(8, 4)? as u32,
        });
    }
    ensure!(sizes.next().is_none(), MISMATCH);
    chunks.retain(|chunk| chunk.samples > 0);
    Ok(chunks)
}
