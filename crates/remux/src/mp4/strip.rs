//! Removes where, when, with what and by whom a file was recorded, or only where.

use std::collections::HashMap;

use anyhow::Result;

use super::atom::Atom;
use super::metadata;
use super::movie::Mp4;
use crate::checks::DataKind;
use crate::fields::Fields;
use crate::file::Source;
use crate::{checks, location};

pub fn apply(mp4: &mut Mp4) -> Result<()> {
    let source = &mp4.source;
    if !source.strip_metadata && !source.strip_location {
        return Ok(());
    }
    let mut input = source.open()?;
    for track in std::mem::take(&mut mp4.tracks) {
        let kind = match &track.handler {
            b"vide" | b"soun" => None,
            b"tmcd" => Some(DataKind::TimeCode),
            _ if track.is_data() => Some(DataKind::Telemetry),
            _ => Some(DataKind::Subtitles {
                has_location: track.any_data(&mut input, location::is_in)?,
            }),
        };
        if kind.is_none_or(|kind| checks::keeps_data_track(kind, source)) {
            mp4.tracks.push(track);
        }
    }
    let change = |atom| {
        if source.strip_metadata {
            strip(atom)
        } else {
            Ok(without_location(atom, source, 0))
        }
    };
    for atom in std::mem::take(&mut mp4.others) {
        let kept = if &atom.kind == b"ftyp" {
            Some(atom)
        } else {
            change(atom)?
        };
        mp4.others.extend(kept);
    }
    mp4.moov = mp4.moov.rewrite(change)?;
    for track in &mut mp4.tracks {
        track.trak = track.trak.rewrite(change)?;
    }
    Ok(())
}

fn without_location(atom: Atom, source: &Source, depth: usize) -> Option<Atom> {
    let Some((fields, mut children)) = metadata::split_container(&atom, depth) else {
        let is_place = || match &atom.kind {
            // QuickTime's, 3GPP's, and the indexes and logs of dashcams.
            b"\xa9xyz" | b"loci" | [b'g', b'p', b's', _] | [b'G', b'P', b'S', _] => true,
            // The fields after the version hold the name of a tag that has no box of its own.
            b"----" => atom
                .get(&[b"name"])
                .is_ok_and(|name| location::is_tag(name.body.get(4..).unwrap_or_default())),
            _ => false,
        };
        if !location::may_keep(source, is_place) {
            return None;
        }
        // These are needed for playback, and may resemble a marker by chance.
        if matches!(
            &atom.kind,
            b"mvhd" | b"tkhd" | b"mdhd" | b"edts" | b"keys" | b"chpl"
        ) {
            return Some(atom);
        }
        return Some(Atom::new(&atom.kind, location::strip(atom.body, source)?));
    };
    if &atom.kind == b"meta" {
        children = without_place_keys(&children, source).unwrap_or(children);
    }
    let kept = children
        .into_iter()
        .filter_map(|child| without_location(child, source, depth + 1));
    let body = [&fields[..], &Atom::join(&Vec::from_iter(kept))].concat();
    Some(Atom::new(&atom.kind, body))
}

/// Takes the children of a `meta` box in QuickTime's style, where the type of each item in `ilst` is
/// the number of its name in `keys`. `None` for any other style.
fn without_place_keys(children: &[Atom], source: &Source) -> Option<Vec<Atom>> {
    let keys = children.iter().find(|child| &child.kind == b"keys")?;
    let mut kept_keys = Vec::new();
    let mut new_numbers = HashMap::new();
    for (number, key) in (1u32..).zip(Atom::split(keys.body.after(8).ok()?).ok()?) {
        if location::may_keep(source, || location::is_tag(&key.body)) {
            kept_keys.push(Atom::join(&[key]));
            new_numbers.insert(number.to_be_bytes(), (kept_keys.len() as u32).to_be_bytes());
        }
    }
    let renumber = |item: Atom| {
        Ok(new_numbers
            .get(&item.kind)
            .map(|kind| Atom::new(kind, item.body)))
    };
    let rewrite = |child: &Atom| match &child.kind {
        b"keys" => Some(Atom::table(b"keys", 0, kept_keys.iter().cloned())),
        b"ilst" => child.rewrite(renumber).ok(),
        _ => Some(child.clone()),
    };
    Some(children.iter().filter_map(rewrite).collect())
}

/// Keeps only the boxes that playback needs, chapters, and the names and roles of tracks.
fn strip(atom: Atom) -> Result<Option<Atom>> {
    const HANDLER_NAME: usize = 24;
    const SPHERICAL_UUID: &[u8] = b"\xff\xcc\x82\x63";
    let with_body = |body| {
        Some(Atom {
            kind: atom.kind,
            body,
        })
    };
    Ok(match &atom.kind {
        b"mvhd" | b"tkhd" | b"mdhd" => {
            with_body(atom.body.patched(4, &vec![0; 2 * atom.time_size()])?)
        }
        // Cameras put their maker and model here.
        b"hdlr" => with_body(
            [&atom.body.part(0, 12)?[..], &[0; HANDLER_NAME - 11]]
                .concat()
                .into(),
        ),
        b"mdia" | b"minf" => Some(atom.rewrite(strip)?),
        // Some cameras fill `udta` with something other than boxes.
        b"udta" => (atom.rewrite(strip).ok()).filter(|udta| !udta.body.is_empty()),
        b"uuid" => atom.body.starts_with(SPHERICAL_UUID).then_some(atom),
        b"chpl" | b"name" | b"kind" | b"elng" | b"edts" | b"tref" | b"tapt" | b"stbl" | b"dinf"
        | b"vmhd" | b"smhd" | b"nmhd" | b"sthd" | b"gmhd" => Some(atom),
        _ => None,
    })
}
