//! Removes where, when, with what and by whom a file was recorded, or only where.

use std::collections::HashMap;

use anyhow::Result;

use crate::fields::Fields;
use crate::file::{Input, Source};
use crate::mp4::atom::{Atom, MetadataTree};
use crate::mp4::movie::Mp4;
use crate::mp4::track::Mp4Track;
use crate::privacy::tracks;
use crate::{TrackKind, location};

pub fn apply(mp4: &mut Mp4, input: &mut Input) -> Result<()> {
    let source = &mp4.source;
    for track in std::mem::take(&mut mp4.tracks) {
        if may_keep(&track, input, source)? {
            mp4.tracks.push(track);
        }
    }
    let change = |atom| {
        if source.strip_metadata {
            without_metadata(atom)
        } else {
            Ok(without_location(atom, source, 0))
        }
    };
    for atom in std::mem::take(&mut mp4.others) {
        match &atom.kind {
            b"ftyp" => mp4.others.push(atom),
            _ => mp4.others.extend(change(atom)?),
        }
    }
    mp4.moov = mp4.moov.rewrite(change)?;
    for track in &mut mp4.tracks {
        track.trak = track.trak.rewrite(change)?;
    }
    Ok(())
}

fn may_keep(track: &Mp4Track, input: &mut Input, source: &Source) -> Result<bool> {
    // Time codes tell when, but not where.
    if &track.handler == b"tmcd" {
        return Ok(!source.strip_metadata);
    }
    let kind = track.kind();
    let has_location = kind == TrackKind::Subtitles && track.any_data(input, location::is_in)?;
    Ok(tracks::may_keep(kind, has_location, source))
}

fn without_location(atom: Atom, source: &Source, depth: usize) -> Option<Atom> {
    if let Some(mut tree) = MetadataTree::of(&atom, depth) {
        if &atom.kind == b"meta" {
            tree.children = without_place_keys(&tree.children, source).unwrap_or(tree.children);
        }
        return Some(tree.rebuild(|child| without_location(child, source, depth + 1)));
    }
    match &atom.kind {
        _ if !location::may_keep(source, || is_place(&atom)) => None,
        // These are needed for playback, and may resemble a marker by chance.
        b"mvhd" | b"tkhd" | b"mdhd" | b"edts" | b"keys" | b"chpl" => Some(atom),
        kind => Some(Atom::new(kind, location::strip(atom.body, source)?)),
    }
}

fn is_place(atom: &Atom) -> bool {
    match &atom.kind {
        // QuickTime's, 3GPP's, and the indexes and logs of dashcams.
        b"\xa9xyz" | b"loci" | [b'g', b'p', b's', _] | [b'G', b'P', b'S', _] => true,
        // The fields after the version hold the name of a tag that has no box of its own.
        b"----" => {
            let name = atom.get(&[b"name"]).and_then(|name| name.body.after(4));
            name.is_ok_and(|name| location::is_tag(&name))
        }
        _ => false,
    }
}

/// Takes the children of a `meta` box in QuickTime's style, where the type of each item in `ilst` is
/// the number of its name in `keys`. `None` for any other style.
fn without_place_keys(children: &[Atom], source: &Source) -> Option<Vec<Atom>> {
    let keys = children.iter().find(|child| &child.kind == b"keys")?;
    let mut kept_keys = Vec::new();
    let mut new_numbers = HashMap::new();
    for (number, key) in (1u32..).zip(keys.entries().ok()?) {
        if location::may_keep(source, || location::is_tag(&key.body)) {
            kept_keys.push(key.to_bytes());
            new_numbers.insert(number.to_be_bytes(), (kept_keys.len() as u32).to_be_bytes());
        }
    }
    let renumber = |item: Atom| {
        let number = new_numbers.get(&item.kind);
        Ok(number.map(|number| Atom::new(number, item.body)))
    };
    let rewrite = |child: &Atom| match &child.kind {
        b"keys" => Some(Atom::table(b"keys", 0, &kept_keys)),
        b"ilst" => child.rewrite(renumber).ok(),
        _ => Some(child.clone()),
    };
    Some(children.iter().filter_map(rewrite).collect())
}

/// Keeps only the boxes that playback needs, chapters, and the names and roles of tracks.
fn without_metadata(atom: Atom) -> Result<Option<Atom>> {
    const SPHERICAL_UUID: &[u8] = b"\xff\xcc\x82\x63";
    Ok(match &atom.kind {
        b"mvhd" | b"tkhd" | b"mdhd" => {
            let dates = vec![0; 2 * atom.time_size()];
            Some(Atom::new(&atom.kind, atom.body.patched(4, &dates)?))
        }
        // Cameras put their maker and model in the three reserved words and the name.
        b"hdlr" => {
            let body = [&atom.body.part(0, 12)?[..], &[0; 3 * 4 + 1]].concat();
            Some(Atom::new(&atom.kind, body))
        }
        b"mdia" | b"minf" => Some(atom.rewrite(without_metadata)?),
        // Some cameras fill `udta` with something other than boxes.
        b"udta" => {
            let udta = atom.rewrite(without_metadata).ok();
            udta.filter(|udta| !udta.body.is_empty())
        }
        b"uuid" => atom.body.starts_with(SPHERICAL_UUID).then_some(atom),
        b"chpl" | b"name" | b"kind" | b"elng" | b"edts" | b"tref" | b"tapt" | b"stbl" | b"dinf"
        | b"vmhd" | b"smhd" | b"nmhd" | b"sthd" | b"gmhd" => Some(atom),
        _ => None,
    })
}
