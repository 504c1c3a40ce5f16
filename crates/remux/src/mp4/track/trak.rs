//! A track: the boxes that are copied, and the sample table and edit list that are rewritten.

use anyhow::{Result, ensure};

use super::edits::EditList;
use super::table::{self, SampleTable};
use crate::TrackKind;
use crate::codec::FourCc;
use crate::fields::Fields;
use crate::file::Input;
use crate::mp4::atom::Atom;

const MINF: [&FourCc; 2] = [b"mdia", b"minf"];

/// A `trak` box, taken apart.
#[derive(Clone)]
pub struct Mp4Track {
    pub id: u64,
    pub handler: FourCc,
    /// The box with an empty `stbl`.
    pub trak: Atom,
    /// The `stbl` box without the boxes that `table` represents.
    pub stbl: Atom,
    pub table: SampleTable,
    pub edits: EditList,
}

/// Returns the IDs of the tracks that hold chapter titles and thumbnails.
pub fn chapter_tracks(tracks: &[Mp4Track]) -> Vec<u64> {
    let mut ids = Vec::new();
    for track in tracks {
        if let Ok(chap) = track.trak.get(&[b"tref", b"chap"]) {
            ids.extend((0..).map_while(|index| chap.body.number(4 * index, 4).ok()));
        }
    }
    ids
}

impl Mp4Track {
    pub fn read(trak: Atom, movie_scale: u64, max_samples: u64) -> Result<Self> {
        let scale = trak.get(&[b"mdia", b"mdhd"])?.field_after_dates()?;
        ensure!(scale > 0, "The file is damaged: a track has no time scale.");
        let stbl = trak.get(&MINF)?.get(&[b"stbl"])?;
        let mut track = Self {
            id: trak.get(&[b"tkhd"])?.field_after_dates()?,
            handler: trak.get(&[b"mdia", b"hdlr"])?.body.array(8)?,
            table: SampleTable::read(&stbl, max_samples)?,
            edits: EditList::read(&trak, movie_scale, scale)?,
            stbl: stbl.without(&table::BOXES)?,
            trak: trak.replace(&MINF, &Atom::new(b"stbl", Vec::new()))?,
        };
        if track.kind() == TrackKind::Audio && !track.table.has_byte_sizes() {
            track.correct_chunk_sizes()?;
        }
        Ok(track)
    }

    /// The table of old QuickTime audio counts uncompressed samples and gives each a size of 1, so
    /// the real sizes come from the sample entry.
    fn correct_chunk_sizes(&mut self) -> Result<()> {
        let entry = &self.entries()?[0];
        let fields = &entry.body;
        let channels = fields.number(16, 2)?;
        let (samples_per_packet, bytes) = match (fields.number(8, 2)?, &entry.kind) {
            (_, b"ima4") => (64, 34 * channels),
            (1, _) => (fields.number(28, 4)?, fields.number(36, 4)?),
            (2, _) => (fields.number(60, 4)?, fields.number(56, 4)?),
            (_, b"MAC3") => (6, 2 * channels),
            (_, b"MAC6") => (6, channels),
            (_, b"agsm") => (160, 33),
            (_, b"ulaw" | b"alaw") => (1, channels),
            _ => (1, channels * fields.number(18, 2)?.div_ceil(8)),
        };
        if samples_per_packet > 0 && bytes > 0 {
            for chunk in &mut self.table.chunks {
                chunk.size = u64::from(chunk.samples).div_ceil(samples_per_packet) * bytes;
            }
        }
        Ok(())
    }

    /// Chapter titles count as subtitles. Tracks of unknown kinds are dropped when a file is read.
    pub fn kind(&self) -> TrackKind {
        match &self.handler {
            b"vide" => TrackKind::Video,
            b"soun" => TrackKind::Audio,
            b"tmcd" | b"meta" | b"camm" => TrackKind::Data,
            _ => TrackKind::Subtitles,
        }
    }

    pub fn is_video(&self) -> bool {
        self.kind() == TrackKind::Video
    }

    /// Returns the sample entries, of which there is at least one.
    pub fn entries(&self) -> Result<Vec<Atom>> {
        let entries = self.stbl.get(&[b"stsd"])?.entries()?;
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
        let is_external = |place: &Atom| place.body.len() > 4 && place.body[3] & 1 == 0;
        Ok(dref.entries()?.iter().any(is_external))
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

    /// Scales the display size in `tkhd` for frames of the `new` size.
    pub fn resize(&mut self, old: [u32; 2], new: [u32; 2]) -> Result<()> {
        let mut tkhd = self.trak.get(&[b"tkhd"])?;
        for axis in 0..2 {
            let at = 64 + 3 * tkhd.time_size() + 4 * axis;
            let shown = tkhd.body.number(at, 4)?;
            let side = shown * u64::from(new[axis]) / u64::from(old[axis].max(1));
            tkhd.body = tkhd.body.patched(at, &(side as u32).to_be_bytes())?;
        }
        self.trak = self.trak.replace(&[], &tkhd)?;
        Ok(())
    }

    /// In the movie's timescale.
    pub fn duration(&self) -> u64 {
        self.edits.duration(self.table.duration())
    }

    /// Writes the sample table's current duration into `tkhd` and `mdhd`.
    pub fn update_durations(&mut self) -> Result<()> {
        let tkhd = self.trak.get(&[b"tkhd"])?.with_duration(self.duration())?;
        let mdhd = self.trak.get(&[b"mdia", b"mdhd"])?;
        let mdhd = mdhd.with_duration(self.table.duration())?;
        self.trak = self.trak.replace(&[], &tkhd)?.replace(&[b"mdia"], &mdhd)?;
        Ok(())
    }

    /// Builds the `trak` box, without references to tracks that are not in `others`.
    pub fn to_atom(&self, others: &[u64]) -> Result<Atom> {
        let tables = [self.stbl.children()?, self.table.to_atoms()].concat();
        let trak = self.trak.replace(&MINF, &Atom::parent(b"stbl", &tables))?;
        let is_kept = |id: &&[u8; 4]| others.contains(&u32::from_be_bytes(**id).into());
        let prune = |list: Atom| {
            let ids = list.body.as_chunks().0.iter().filter(is_kept);
            let ids = Vec::from_iter(ids.flatten().copied());
            Ok((!ids.is_empty()).then(|| Atom::new(&list.kind, ids)))
        };
        let mut children = Vec::new();
        for atom in trak.children()? {
            match &atom.kind {
                b"tkhd" => children.extend([atom].into_iter().chain(self.edits.to_atom())),
                b"edts" => {}
                b"tref" => children.push(atom.rewrite(prune)?),
                _ => children.push(atom),
            }
        }
        Ok(Atom::parent(b"trak", &children))
    }
}
