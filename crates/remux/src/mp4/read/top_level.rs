//! Walks the boxes at the top level of a file.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::fragments::Fragment;
use crate::codec::is_printable;
use crate::fields::Fields;
use crate::file::{Input, Salvageable, Source};
use crate::mp4::atom::{Atom, AtomHeader};
use crate::mp4::privacy::without_images;
use crate::privacy::tracks;
use crate::{Loss, zlib};

/// What a file has at its top level, apart from samples and padding.
#[derive(Default)]
pub struct TopLevel {
    moov: Option<Atom>,
    pub fragments: Vec<Fragment>,
    pub others: Vec<Atom>,
    has_items: bool,
}

impl TopLevel {
    pub fn read(input: &mut Input, source: &Source) -> Result<Self> {
        let mut found = Self::default();
        match found.read_boxes(input, source) {
            Err(error) if found.moov.is_some() => source.tolerate(error)?,
            Err(error) if !error.is::<Salvageable>() => return Err(error),
            // Without an index nothing can be salvaged, which `moov` reports.
            _ => {}
        }
        Ok(found)
    }

    pub fn moov(&self) -> Result<Atom> {
        const MISSING: &str =
            "The file has no index (moov box): it is truncated, or was never finalized.";
        ensure!(
            self.moov.is_some() || !self.has_items,
            "The file holds images of an unknown kind, and no video."
        );
        self.moov.clone().context(MISSING)
    }

    fn read_boxes(&mut self, input: &mut Input, source: &Source) -> Result<()> {
        let mut recording_start = 0;
        while input.remaining() >= Atom::HEADER as u64 {
            let offset = input.position();
            let header = AtomHeader::read(input);
            let is_box = |header: &AtomHeader| match &header.kind {
                b"mdat" | b"moof" => true,
                kind => header.size <= input.remaining() && is_printable(kind),
            };
            let may_be_complete = self.moov.is_some() && self.fragments.is_empty();
            if may_be_complete && !header.as_ref().is_ok_and(is_box) {
                tracks::report_trailer(source);
                break;
            }
            let AtomHeader { kind, size } = header?;
            let end = input.end_of(input.position(), size)?;
            match &kind {
                b"moov" if self.moov.is_none() => {
                    self.moov = Some(decompressed(Atom::new(&kind, input.read(size)?))?)
                }
                b"moof" => self.fragments.push(Fragment {
                    offset,
                    recording_start,
                }),
                b"moov" if self.fragments.is_empty() => {
                    source.report(Loss::SecondMovie);
                    break;
                }
                b"ftyp" if self.moov.is_some() => recording_start = offset,
                b"sidx" if source.salvage => {}
                b"sidx" => {
                    let indexed = indexed_bytes(&input.read(size)?).unwrap_or(0);
                    input.end_of(end, indexed)?;
                }
                b"mdat" | b"moov" | b"styp" | b"ssix" | b"mfra" | b"free" | b"skip" | b"wide" => {}
                // A top-level `meta` box locates items by file offset, as in HEIF.
                b"meta" => {
                    self.has_items = true;
                    source.report_image("a list of image items");
                }
                _ => {
                    let atom = Atom::new(&kind, input.read(size)?);
                    self.others.extend(without_images(atom, source));
                }
            }
            input.seek(end)?;
        }
        Ok(())
    }
}

/// Old QuickTime files may compress their `moov` box.
fn decompressed(moov: Atom) -> Result<Atom> {
    let Ok(cmvd) = moov.get(&[b"cmov", b"cmvd"]) else {
        return Ok(moov);
    };
    Atom::new(b"cmvd", zlib::decompress_metadata(&cmvd.body.after(4)?)?).get(&[b"moov"])
}

/// Returns how many bytes after a segment index it refers to.
fn indexed_bytes(sidx: &Bytes) -> Result<u64> {
    let time_size = if sidx.starts_with(&[0]) { 4 } else { 8 };
    let first_row = 16 + 2 * time_size;
    let mut bytes = sidx.number(12 + time_size, time_size)?;
    for row in 0..sidx.number(first_row - 2, 2)? as usize {
        bytes = bytes.saturating_add(sidx.number(first_row + 12 * row, 4)? & 0x7fff_ffff);
    }
    Ok(bytes)
}
