//! Adds the samples of a fragmented file to its tracks, so that it is copied like any other.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::atom::Atom;
use super::table::{Chunk, Table};
use super::track::Track;
use crate::fields::Fields;
use crate::file::Input;
use crate::{Observer, checks};

const IS_NON_SYNC: u64 = 1 << 16;

/// Reads those fields of a box whose presence depends on its flags.
struct OptionalFields {
    body: Bytes,
    flags: u64,
    position: usize,
}

impl OptionalFields {
    /// Returns the box's first, mandatory field, and a reader for the optional ones after it.
    fn new(atom: Atom) -> Result<(u64, Self)> {
        let (first, flags) = (atom.body.number(4, 4)?, atom.body.number(1, 3)?);
        let (body, position) = (atom.body, 8);
        Ok((
            first,
            Self {
                body,
                flags,
                position,
            },
        ))
    }

    fn take(&mut self, flag: u64, size: usize) -> Result<Option<u64>> {
        if self.flags & flag == 0 {
            return Ok(None);
        }
        self.position += size;
        self.body.number(self.position - size, size).map(Some)
    }
}

/// `offsets` are the positions of the `moof` boxes.
pub fn append_all(
    offsets: &[u64],
    moov: &Atom,
    tracks: &mut [Track],
    input: &mut Input,
    observer: &dyn Observer,
) -> Result<()> {
    let (all_defaults, mut samples_left) = (moov.get(&[b"mvex"])?.all(b"trex")?, input.length());
    checks::check_track_count(all_defaults.len())?;
    for &offset in offsets {
        input.seek(offset)?;
        let (kind, size) = Atom::read_header(input)?;
        let moof = Atom::new(&kind, input.read(size)?);
        append(
            &moof,
            offset,
            &all_defaults,
            tracks,
            &mut samples_left,
            observer,
        )?;
    }
    Ok(())
}

/// `samples_left` bounds the sample count by the file's size.
fn append(
    moof: &Atom,
    moof_offset: u64,
    all_defaults: &[Atom],
    tracks: &mut [Track],
    samples_left: &mut u64,
    observer: &dyn Observer,
) -> Result<()> {
    const UNKNOWN: &str = "The file is damaged: a fragment belongs to no track.";
    const BASE_IS_MOOF: u64 = 0x2_0000;
    let mut offset = moof_offset;
    for traf in moof.all(b"traf")? {
        let (id, mut tfhd) = OptionalFields::new(traf.get(&[b"tfhd"])?)?;
        let table = &mut (tracks.iter_mut().find(|track| track.id == id))
            .context(UNKNOWN)?
            .table;
        let is_ours = |trex: &&Atom| trex.body.number(4, 4).is_ok_and(|other| other == id);
        let trex = &all_defaults.iter().find(is_ours).context(UNKNOWN)?.body;

        let implied_base = if tfhd.flags & BASE_IS_MOOF != 0 {
            moof_offset
        } else {
            offset
        };
        let base = tfhd.take(0x1, 8)?.unwrap_or(implied_base);
        let description = tfhd.take(0x2, 4)?.unwrap_or(trex.number(8, 4)?) as u32;
        let duration = tfhd.take(0x8, 4)?.unwrap_or(trex.number(12, 4)?);
        let size = tfhd.take(0x10, 4)?.unwrap_or(trex.number(16, 4)?);
        let flags = tfhd.take(0x20, 4)?.unwrap_or(trex.number(20, 4)?);
        let tfdt = traf.find(b"tfdt")?;
        let mut start = (tfdt.map(|tfdt| tfdt.body.number(4, tfdt.time_size()))).transpose()?;

        offset = base;
        for trun in traf.all(b"trun")? {
            let (count, mut trun) = OptionalFields::new(trun)?;
            ensure!(
                count <= *samples_left,
                "The file is damaged: a fragment has {count} samples."
            );
            *samples_left -= count;
            if let Some(distance) = trun.take(0x1, 4)? {
                offset = base.wrapping_add_signed((distance as i32).into());
            }
            let mut first_flags = trun.take(0x4, 4)?;
            let mut chunk = Chunk {
                offset,
                size: 0,
                samples: count as u32,
                description,
            };
            for _ in 0..count {
                let duration = trun.take(0x100, 4)?.unwrap_or(duration);
                let size = trun.take(0x200, 4)?.unwrap_or(size);
                let flags = trun.take(0x400, 4)?.or(first_flags.take()).unwrap_or(flags);
                if let Some(time) = start.take() {
                    resume_at(table, time, flags & IS_NON_SYNC == 0, observer);
                }
                table.push_duration(duration as u32);
                table
                    .composition_offsets
                    .push(1, trun.take(0x800, 4)?.unwrap_or(0) as i32);
                table.sizes.push(1, size as u32);
                table.sync_samples.push(1, flags & IS_NON_SYNC == 0);
                chunk.size += size;
            }
            offset = offset.saturating_add(chunk.size);
            table.chunks.extend((count > 0).then_some(chunk));
        }
    }
    Ok(())
}

/// Adjusts the table to end at `time`, the decoding time of the next fragment.
fn resume_at(table: &mut Table, time: u64, is_key: bool, observer: &dyn Observer) {
    let previous_start = std::mem::replace(&mut table.fragment_start, time);
    // A fragment that begins inside the one before replaces the rest of it, as in a browser.
    let replaces = is_key && time >= previous_start && time > table.start;
    while let Some(old) = table.pop_duration() {
        let last = table.start.saturating_add(table.duration());
        match time
            .checked_sub(last)
            .filter(|&distance| distance > 0 || old == 0)
        {
            // A sample table cannot have gaps, so the sample before a gap is extended to fill it.
            Some(distance) => return table.push_duration(distance.try_into().unwrap_or(old)),
            None if replaces => {
                table.push_duration(old);
                table.pop_sample();
                observer.warn_dropped("the end of a fragment that the next one overlaps");
            }
            None => {
                observer.warn("A fragment goes back in time. It now follows the one before.");
                return table.push_duration(old);
            }
        }
    }
    table.start = time;
}
