//! The description of a video track's new frames.

use anyhow::{Context, Result};

use super::atom::{Atom, name};
use crate::container::codec::FourCc;
use crate::container::fields::Fields;
use crate::container::{Coding, Container};
use crate::monitor::Monitor;

const COMPRESSOR_NAME: usize = 42;
const DEPTH: usize = 74;
const FIXED_FIELDS: usize = 78;

/// `old` describes the frames that are replaced.
pub fn describe(
    old: &Atom,
    coding: &Coding,
    container: Container,
    monitor: &Monitor,
) -> Result<Atom> {
    let codec = coding.codec;
    let kind = match container {
        _ if coding.keeps_codec && !is_dolby_vision(&old.kind) => Some(&old.kind),
        Container::Mov => codec.mov,
        _ => codec.mp4,
    };
    let kind = kind.context("The container does not take the codec.")?;

    let keeps_format = coding.keeps_codec && coding.keeps_colors && coding.keeps_samples;
    let mut fields = old
        .body
        .part(0, FIXED_FIELDS)?
        .patched(COMPRESSOR_NAME, &[0; 32])?;
    if !keeps_format {
        let depth = if coding.bits_per_pixel == 32 { 32 } else { 24 };
        fields = fields.patched(DEPTH, &[0, depth, 0xff, 0xff])?;
    }
    // A palette may stand where the boxes should.
    let old_boxes = Atom::split(old.body.after(FIXED_FIELDS)?).unwrap_or_default();
    let mut boxes = Vec::from_iter(match codec.config_box {
        // It holds the colour tags, and nothing that depends on the encoder.
        Some(b"vpcC") if keeps_format => {
            old_boxes.iter().find(|atom| &atom.kind == b"vpcC").cloned()
        }
        Some(config_box) => Some(Atom::new(config_box, coding.config.clone())),
        None => (kind == b"mp4v").then(|| esds(coding)),
    });
    for atom in old_boxes {
        match &atom.kind {
            b"colr" | b"gama" | b"chrm" => boxes.extend(coding.keeps_colors.then_some(atom)),
            b"pasp" | b"clap" | b"fiel" | b"mdcv" | b"clli" | b"SmDm" | b"CoLL" | b"amve"
            | b"st3d" | b"sv3d" => boxes.push(atom),
            b"avcC" | b"hvcC" | b"av1C" | b"vpcC" | b"esds" | b"d263" | b"glbl" | b"btrt"
            | b"m4ds" => {}
            b"dvcC" | b"dvvC" | b"dvwC" => monitor.left_out("Dolby Vision"),
            other => monitor.left_out(format!("the video's extension {}", name(other))),
        }
    }
    let entry = Atom::new(kind, [&fields[..], &Atom::join(&boxes)].concat());
    Ok(Atom::table(b"stsd", 0, [Atom::join(&[entry])].into_iter()))
}

fn is_dolby_vision(kind: &FourCc) -> bool {
    matches!(kind, b"dvh1" | b"dvhe" | b"dva1" | b"dvav" | b"dav1")
}

/// The descriptors of ISO 14496-1, for a visual stream of unstated bit rate.
fn esds(coding: &Coding) -> Atom {
    let descriptor = |tag: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        let [a, b, c, d] = [21, 14, 7, 0].map(|shift| (body.len() >> shift) as u8 & 0x7f);
        [&[tag, a | 0x80, b | 0x80, c | 0x80, d], &body[..]].concat()
    };
    let config = (!coding.config.is_empty()).then(|| descriptor(5, &[&coding.config]));
    let kind = [coding.codec.object_type, 0x11];
    let decoder = descriptor(4, &[&kind, &[0; 11], &config.unwrap_or_default()]);
    let stream = descriptor(3, &[&[0, 1, 0], &decoder, &descriptor(6, &[&[2]])]);
    Atom::new(b"esds", [&[0; 4], &stream[..]].concat())
}
