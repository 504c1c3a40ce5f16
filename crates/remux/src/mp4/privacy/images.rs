//! Removes the boxes that may contain an image.

use anyhow::{Context, Result};
use bytes::Bytes;

use crate::fields::Fields;
use crate::file::{Input, Source};
use crate::mp4::atom::{Atom, MetadataTree, name};
use crate::mp4::track::Mp4Track;
use crate::{hidden_images, xiph};

pub fn without_images(atom: Atom, source: &Source) -> Option<Atom> {
    sanitize(atom, source, 0)
}

fn sanitize(atom: Atom, source: &Source, depth: usize) -> Option<Atom> {
    match &atom.kind {
        // Padding can hold what an editor meant to delete.
        b"free" | b"skip" | b"wide" => return None,
        b"covr" => {
            source.report_image("cover art");
            return None;
        }
        // These are binary and may be large or resemble a signature, so only a definite image counts.
        b"chpl" | b"edts" | b"keys" | b"tkhd" | b"mdhd" | b"stsd" | b"sdtp" | b"sgpd" | b"sbgp"
        | b"subs" | b"stps"
            if !hidden_images::contains_image(&atom.body) =>
        {
            return Some(atom);
        }
        _ => {}
    }
    if let Some(tree) = MetadataTree::of(&atom, depth) {
        return Some(tree.rebuild(|child| sanitize(child, source, depth + 1)));
    }
    let name = format!("the metadata {}", name(&atom.kind));
    let body = hidden_images::strip_images(&atom.body, name, &*source.observer)?;
    // An `ilst` item wraps its XMP in a `data` box, whose size would be wrong after a change.
    let is_valid = body == atom.body || atom.body.get(4..8) != Some(b"data");
    is_valid.then(|| Atom::new(&atom.kind, body))
}

/// Removes images from the sample entries of a track that is copied. Returns `false` if an image
/// remains there or in its samples.
pub fn sanitize_copied(track: &mut Mp4Track, input: &mut Input, source: &Source) -> Result<bool> {
    let mut entries = track.entries()?;
    for entry in &mut entries {
        if &entry.kind == b"fLaC"
            && let Ok(body) = sanitize_flac(entry, source)
        {
            entry.body = body;
        }
    }
    let stsd = Atom::table(b"stsd", 0, entries.iter().map(Atom::to_bytes));
    if hidden_images::contains_image(&stsd.body) {
        return Ok(false);
    }
    let stbl = track.stbl.replace(&[], &stsd)?;
    track.stbl = without_images(stbl, source).context("A track cannot be read.")?;
    Ok(!track.any_data(input, hidden_images::contains_image)?)
}

/// Returns the new body of a FLAC sample entry.
fn sanitize_flac(entry: &Atom, source: &Source) -> Result<Bytes> {
    const AUDIO_FIELDS: usize = 28;
    let mut body = entry.body.part(0, AUDIO_FIELDS)?.to_vec();
    for mut atom in Atom::split(entry.body.after(AUDIO_FIELDS)?)? {
        if &atom.kind == b"dfLa" {
            atom.body = xiph::sanitize_flac(&atom.body, source)?;
        }
        body.extend(atom.to_bytes());
    }
    Ok(body.into())
}
