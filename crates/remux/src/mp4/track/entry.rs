//! Reads and rewrites the visual sample entry of a video track.

use anyhow::{Context, Result};
use bytes::Bytes;
use frame::ColorTags;

use crate::codec::FourCc;
use crate::fields::Fields;
use crate::file::Source;
use crate::mp4::atom::{Atom, name};
use crate::{CodecParameters, Container, FieldOrder, Loss, StoredCodec};

const SIZE: usize = 24;
const COMPRESSOR_NAME: usize = 42;
const DEPTH: usize = 74;
const FIXED_FIELDS: usize = 78;

/// A sample entry: fixed fields, followed by boxes or a palette.
pub struct VideoEntry {
    kind: FourCc,
    fields: Bytes,
    rest: Bytes,
    boxes: Vec<Atom>,
}

impl VideoEntry {
    pub fn read(entry: &Atom) -> Result<Self> {
        let rest = entry.body.after(FIXED_FIELDS)?;
        Ok(Self {
            kind: entry.kind,
            fields: entry.body.part(0, FIXED_FIELDS)?,
            boxes: Atom::split(rest.clone()).unwrap_or_default(),
            rest,
        })
    }

    /// The colours that a QuickTime entry has in place of the system's.
    pub fn palette(&self) -> Option<Vec<u32>> {
        let [0, 1..=8, 0, 0] = self.fields.array(DEPTH).ok()? else {
            return None;
        };
        // The table has the first index, flags and the last index, and then four 16-bit fields a colour.
        let first = self.rest.number(0, 4).ok()? as usize;
        let last = self.rest.number(6, 2).ok()? as usize;
        let rows = self.rest.get(8..)?.as_chunks().0;
        let mut colors = vec![0; 256];
        let listed = colors.get_mut(first..=last)?;
        for (color, &[_, _, red, _, green, _, blue, _]) in listed.iter_mut().zip(rows) {
            *color = u32::from_be_bytes([0, red, green, blue]);
        }
        Some(colors)
    }

    fn find(&self, kind: &FourCc) -> Option<&Bytes> {
        let found = self.boxes.iter().find(|atom| atom.kind == *kind);
        found.map(|atom| &atom.body)
    }

    fn short(&self, at: usize) -> u16 {
        u16::from_be_bytes([self.fields[at], self.fields[at + 1]])
    }

    pub fn size(&self) -> [u32; 2] {
        [SIZE, SIZE + 2].map(|at| self.short(at).into())
    }

    pub fn format(&self) -> StoredCodec {
        StoredCodec {
            fourcc: self.kind,
            size: self.size(),
            bits_per_pixel: self.short(DEPTH),
            config: self.find(b"glbl").cloned().unwrap_or_default(),
        }
    }

    /// Converts the clean aperture, a size and an offset from the centre, to crop margins.
    pub fn crop(&self) -> Option<[[u32; 2]; 2]> {
        let clap = self.find(b"clap")?;
        let fraction = |index: usize| {
            let word = |at| clap.array(8 * index + at).ok().map(i32::from_be_bytes);
            Some(f64::from(word(0)?) / f64::from(word(4).filter(|&word| word != 0)?))
        };
        let margins = |axis: usize| {
            let hidden = f64::from(self.size()[axis]) - fraction(axis)?.trunc();
            let before = (hidden / 2.0 + fraction(2 + axis)?).floor();
            (before >= 0.0 && before <= hidden).then_some([before, hidden - before])
        };
        let [left, right] = margins(0)?;
        let [top, bottom] = margins(1)?;
        Some([[left as u32, top as u32], [right as u32, bottom as u32]])
    }

    pub fn color(&self) -> ColorTags {
        let of_colr = |body: &Bytes| {
            let [_, primaries, _, transfer, _, matrix] = body.array(4).ok()?;
            let range = body.get(10).filter(|_| body.starts_with(b"nclx"));
            Some(ColorTags {
                is_full_range: range.map(|flags| flags & 0x80 != 0),
                ..ColorTags::from_codes([primaries, transfer, matrix])
            })
        };
        let of_vpcc = |body: &Bytes| {
            let [1, _, _, _, _, _, layout, codes @ ..] = body.array::<10>(0).ok()? else {
                return None;
            };
            Some(ColorTags::from_codes(codes).with_range(layout & 1 == 1))
        };
        let colr = self.boxes.iter().find(|atom| has_color_codes(atom));
        let colr = colr.and_then(|atom| of_colr(&atom.body));
        let vpcc = self.find(b"vpcC").and_then(of_vpcc);
        colr.unwrap_or_default().or(vpcc.unwrap_or_default())
    }

    pub fn field_order(&self) -> Option<FieldOrder> {
        let [fields, order] = self.find(b"fiel")?.array(0).ok()?;
        FieldOrder::from_code(order.into()).filter(|_| fields == 2)
    }

    /// Returns the entry for the re-encoded track.
    pub fn replaced(
        self,
        new: &CodecParameters,
        container: Container,
        source: &Source,
    ) -> Result<Atom> {
        let kind = match container {
            _ if new.keeps_codec && !is_dolby_vision(&self.kind) => Some(&self.kind),
            Container::Mov => new.codec.mov,
            _ => new.codec.mp4,
        };
        let kind = kind.context("The container does not take the codec.")?;

        let keeps_format = new.keeps_codec && new.keeps_pixel_format;
        let mut fields = self.fields.patched(COMPRESSOR_NAME, &[0; 32])?;
        if !keeps_format {
            let depth = if new.bits_per_pixel == 32 { 32 } else { 24 };
            fields = fields.patched(DEPTH, &[0, depth, 0xff, 0xff])?;
        }
        if let Some([width, height]) = new.size {
            fields = fields.patched(SIZE, &(width << 16 | height).to_be_bytes())?;
        }
        let mut boxes = Vec::from_iter(match new.codec.config_box {
            // The old `vpcC` holds the colour tags, and nothing that depends on the encoder.
            Some(b"vpcC") if keeps_format && new.color.is_none() => {
                let old = self.find(b"vpcC");
                old.map(|body| Atom::new(b"vpcC", body.clone()))
            }
            Some(config_box) => Some(Atom::new(config_box, new.config.clone())),
            None => (kind == b"mp4v").then(|| esds(new)),
        });
        boxes.extend(new.color.and_then(|tags| colr(tags, container)));
        if let Some(order) = new.field_order {
            boxes.push(Atom::new(b"fiel", vec![2, order.code()]));
        }
        for atom in &self.boxes {
            match &atom.kind {
                b"colr" if has_color_codes(atom) && new.color.is_some() => {}
                b"fiel" if new.field_order.is_some() => {}
                b"colr" | b"gama" | b"chrm" | b"pasp" | b"clap" | b"fiel" | b"mdcv" | b"clli"
                | b"SmDm" | b"CoLL" | b"amve" | b"st3d" | b"sv3d" => boxes.push(atom.clone()),
                b"avcC" | b"hvcC" | b"av1C" | b"vpcC" | b"esds" | b"d263" | b"glbl" | b"btrt"
                | b"m4ds" | b"ACLR" | b"APRG" | b"ARES" | b"ADHR" => {}
                b"dvcC" | b"dvvC" | b"dvwC" => source.report(Loss::DolbyVision),
                other => source.report(Loss::VideoExtension(name(other))),
            }
        }
        Ok(Atom::new(kind, [&fields[..], &Atom::join(&boxes)].concat()))
    }
}

/// The other kinds of `colr` hold an ICC profile.
fn has_color_codes(atom: &Atom) -> bool {
    &atom.kind == b"colr" && atom.body.starts_with(b"ncl")
}

fn colr(tags: ColorTags, container: Container) -> Option<Atom> {
    let codes = tags.codes().map(|code| [0, code]).concat();
    // QuickTime's `nclc` has no range flag, so full range needs `nclx`.
    let body = if container == Container::Mov && tags.has_codes() && !tags.is_full() {
        [b"nclc", &codes[..]].concat()
    } else {
        [b"nclx", &codes[..], &[u8::from(tags.is_full()) << 7]].concat()
    };
    (tags.has_codes() || tags.is_full_range.is_some()).then(|| Atom::new(b"colr", body))
}

fn is_dolby_vision(kind: &FourCc) -> bool {
    matches!(kind, b"dvh1" | b"dvhe" | b"dva1" | b"dvav" | b"dav1")
}

/// Builds the ISO 14496-1 descriptors for a visual stream with an unspecified bit rate.
fn esds(parameters: &CodecParameters) -> Atom {
    let descriptor = |tag: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        let [a, b, c, d] = [21, 14, 7, 0].map(|shift| (body.len() >> shift) as u8 & 0x7f);
        [&[tag, a | 0x80, b | 0x80, c | 0x80, d], &body[..]].concat()
    };
    let config = (!parameters.config.is_empty()).then(|| descriptor(5, &[&parameters.config]));
    let kind = [parameters.codec.object_type, 0x11];
    let decoder = descriptor(4, &[&kind, &[0; 11], &config.unwrap_or_default()]);
    let stream = descriptor(3, &[&[0, 1, 0], &decoder, &descriptor(6, &[&[2]])]);
    Atom::new(b"esds", [&[0; 4], &stream[..]].concat())
}
