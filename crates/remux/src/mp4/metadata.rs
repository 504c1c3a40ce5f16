//! Removes the boxes that may contain an image.

use anyhow::{Context, Result};
use bytes::Bytes;

use super::atom::{Atom, name};
use super::track::Track;
use crate::fields::Fields;
use crate::file::{Input, Source};
use crate::{Observer, hidden_images, xiph};

/// Real files nest metadata five deep.
const MAX_DEPTH: usize = 8;

pub fn without_images(atom: Atom, observer: &dyn Observer) -> Result<Option<Atom>> {
    sanitize(atom, observer, 0)
}

/// Returns the fields and the children of a box that may hold metadata in boxes of its own.
pub fn split_container(atom: &Atom, depth: usize) -> Option<(Bytes, Vec<Atom>)> {
    let start = match &atom.kind {
        _ if depth >= MAX_DEPTH => return None,
        // `meta` starts with a version and flags in MP4, but not in QuickTime.
        b"meta" if atom.body.starts_with(&[0; 4]) => 4,
        b"trak" | b"mdia" | b"minf" | b"stbl" | b"udta" | b"ilst" | b"meta" => 0,
        _ => return None,
    };
    // Some cameras fill `udta` with something other than boxes.
    let children = Atom::split(atom.body.slice(start..)).ok()?;
    Some((atom.body.slice(..start), children))
}

fn sanitize(atom: Atom, observer: &dyn Observer, depth: usize) -> Result<Option<Atom>> {
    match &atom.kind {
        // Padding can hold what an editor meant to delete.
        b"free" | b"skip" | b"wide" => return Ok(None),
        b"covr" => {
            hidden_images::report_dropped("cover art", observer);
            return Ok(None);
        }
        // These boxes are binary and may be large or resemble a signature, so only a definite image
        // counts.
        b"chpl" | b"edts" | b"keys" | b"tkhd" | b"mdhd" | b"stsd" | b"sdtp" | b"sgpd" | b"sbgp"
        | b"subs" | b"stps"
            if !hidden_images::contains_image(&atom.body) =>
        {
            return Ok(Some(atom));
        }
        _ => {}
    }
    let Some((fields, children)) = split_container(&atom, depth) else {
        let name = format!("the metadata {}", name(&atom.kind));
        let kept = hidden_images::strip_images(&atom.body, name, observer);
        // An `ilst` item wraps its XMP in a `data` box, whose size would be wrong after a change.
        let is_whole = |body: &Bytes| *body == atom.body || atom.body.get(4..8) != Some(b"data");
        return Ok(kept
            .filter(is_whole)
            .map(|body| Atom::new(&atom.kind, body)));
    };
    let mut kept = Vec::new();
    for child in children {
        kept.extend(sanitize(child, observer, depth + 1)?);
    }
    let body = [&fields[..], &Atom::join(&kept)].concat();
    Ok(Some(Atom::new(&atom.kind, body)))
}

/// Removes images from the sample entries of a track that is copied. Returns `false` if an image
/// remains there or in its samples.
pub fn sanitize_copied(track: &mut Track, input: &mut Input, source: &Source) -> Result<bool> {
    const AUDIO_ENTRY_SIZE: usize = 28;
    let sanitize_flac = |entry: &Atom| {
        let boxes =
            Atom::new(&entry.kind, entry.body.after(AUDIO_ENTRY_SIZE)?).rewrite(|atom| {
                Ok([match &atom.kind {
                    b"dfLa" => Atom::new(b"dfLa", xiph::sanitize_flac(&atom.body, source)?),
                    _ => atom,
                }])
            })?;
        let body = [&entry.body[..AUDIO_ENTRY_SIZE], &boxes.body].concat();
        anyhow::Ok(Atom::new(&entry.kind, body))
    };
    let entries = track.entries()?.into_iter().map(|entry| {
        let sanitized = (&entry.kind == b"fLaC").then(|| sanitize_flac(&entry).ok());
        Atom::join(&[sanitized.flatten().unwrap_or(entry)])
    });
    let stsd = Atom::table(b"stsd", 0, entries);
    if hidden_images::contains_image(&stsd.body) {
        return Ok(false);
    }
    let stbl = track.stbl.replace(&[], &stsd)?;
    track.stbl = without_images(stbl, &*source.observer)?.context("A track cannot be read.")?;
    Ok(!track.any_data(input, hidden_images::contains_image)?)
}
