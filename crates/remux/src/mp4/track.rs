//! A track: the boxes that are copied, and the sample table and edit list that are rewritten.

use anyhow::{Result, ensure};

use super::atom::Atom;
use super::edits::Edits;
use super::table;
use super::table::Table;
use crate::codec::FourCc;
use crate::fields::Fields;
use crate::file::Input;

const MINF: [&FourCc; 2] = [b"mdia", b"minf"];

#[derive(Clone)]
pub struct Track {
    pub id: u64,
    pub handler: FourCc,
    pub trak: Atom,
    /// The `stbl` box without the boxes that `table` represents.
    pub stbl: Atom,
    pub table: Table,
    pub edits: Edits,
}

/// Returns the field after the creation and modification times: the track ID in `tkhd`, or the
/// timescale in `mvhd` and `mdhd`.
pub fn first_field(header: &Atom) -> Result<u64> {
    header.body.number(4 + 2 * header.time_size(), 4)
}

/// Returns an `mvhd`, `tkhd` or `mdhd` box with a new duration.
pub fn with_duration(header: &Atom, duration: u64) -> Result<Atom> {
    let size = header.time_size();
    let start = 4 + 2 * size + if &header.kind == b"tkhd" { 8 } else { 4 };
    let duration = duration.min(u64::MAX >> (64 - 8 * size)).to_be_bytes();
    Ok(Atom::new(
        &header.kind,
        header.body.patched(start, &duration[8 - size..])?,
    ))
}

impl Track {
    pub fn read(trak: Atom, movie_scale: u64, max_samples: u64) -> Result<Self> {
        let scale = first_field(&trak.get(&[b"mdia", b"mdhd"])?)?;
        ensure!(scale > 0, "The file is damaged: a track has no time scale.");
        let stbl = trak.get(&MINF)?.get(&[b"stbl"])?;
        Ok(Self {
            id: first_field(&trak.get(&[b"tkhd"])?)?,
            handler: trak.get(&[b"mdia", b"hdlr"])?.body.array(8)?,
            table: Table::read(&stbl, max_samples)?,
            edits: Edits::read(&trak, [movie_scale, scale])?,
            stbl: stbl.rewrite(|atom| Ok((!table::BOXES.contains(&&atom.kind)).then_some(atom)))?,
            trak: trak.replace(&MINF, &Atom::new(b"stbl", Vec::new()))?,
        })
    }

    pub fn is_video(&self) -> bool {
        &self.handler == b"vide"
    }

    /// Returns the sample entries, of which there is at least one.
    pub fn entries(&self) -> Result<Vec<Atom>> {
        let entries = Atom::split(self.stbl.get(&[b"stsd"])?.body.after(8)?)?;
        ensure!(
            !entries.is_empty(),
            "The file is damaged: a track has no description."
        );
        Ok(entries)
    }

    pub fn is_in_another_file(&self) -> Result<bool> {
        let Ok(dref) = self.trak.get(&MINF)?.get(&[b"dinf", b"dref"]) else {
            return Ok(false);
        };
        let is_self_contained = |place: &Atom| place.body.len() <= 4 || place.body[3] & 1 == 1;
        Ok(!Atom::split(dref.body.after(8)?)?
            .iter()
            .all(is_self_contained))
    }

    /// Whether `test` holds for any part of the samples.
    pub fn any_data(&self, input: &mut Input, test: fn(&[u8]) -> bool) -> Result<bool> {
        for chunk in &self.table.chunks {
            input.seek(chunk.offset)?;
            if input.any_window(chunk.size, test)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the track holds time codes or telemetry.
    pub fn is_data(&self) -> bool {
        matches!(&self.handler, b"tmcd" | b"meta" | b"camm")
    }

    /// Returns the IDs of the tracks that hold this track's chapter titles and thumbnails.
    pub fn chapter_tracks(&self) -> Vec<u64> {
        let list = self
            .trak
            .get(&[b"tref", b"chap"])
            .map(|chap| chap.body)
            .unwrap_or_default();
        (0..)
            .map_while(|index| list.number(4 * index, 4).ok())
            .collect()
    }

    /// Scales the display size in `tkhd` for frames of the `new` size.
    pub fn resize(&mut self, old: [u32; 2], new: [u32; 2]) -> Result<()> {
        let mut tkhd = self.trak.get(&[b"tkhd"])?;
        for axis in 0..2 {
            let at = 64 + 3 * tkhd.time_size() + 4 * axis;
            let side =
                tkhd.body.number(at, 4)? * u64::from(new[axis]) / u64::from(old[axis].max(1));
            tkhd.body = tkhd.body.patched(at, &(side as u32).to_be_bytes())?;
        }
        self.trak = self.trak.replace(&[], &tkhd)?;
        Ok(())
    }

    pub fn duration(&self) -> u64 {
        self.edits.duration(self.table.duration())
    }

    /// Writes the sample table's current duration into `tkhd` and `mdhd`.
    pub fn update_durations(&mut self) -> Result<()> {
        let tkhd = with_duration(&self.trak.get(&[b"tkhd"])?, self.duration())?;
        let mdhd = with_duration(&self.trak.get(&[b"mdia", b"mdhd"])?, self.table.duration())?;
        self.trak = self.trak.replace(&[], &tkhd)?.replace(&[b"mdia"], &mdhd)?;
        Ok(())
    }

    /// Builds the `trak` box, without references to tracks that are not in `others`.
    pub fn to_atom(&self, others: &[u64]) -> Result<Atom> {
        let stbl = Atom::parent(
            b"stbl",
            &[self.stbl.children()?, self.table.to_atoms()].concat(),
        );
        let is_kept = |id: &&[u8; 4]| others.contains(&u32::from_be_bytes(**id).into());
        self.trak.replace(&MINF, &stbl)?.rewrite(|atom| {
            Ok(match &atom.kind {
                b"tkhd" => [Some(atom), self.edits.to_atom()]
                    .into_iter()
                    .flatten()
                    .collect(),
                b"edts" => Vec::new(),
                b"tref" => vec![atom.rewrite(|list| {
                    let ids = list.body.as_chunks().0.iter().filter(is_kept);
                    let ids = Vec::from_iter(ids.flatten().copied());
                    Ok((!ids.is_empty()).then(|| Atom::new(&list.kind, ids)))
                })?],
                _ => vec![atom],
            })
        })
    }
}
