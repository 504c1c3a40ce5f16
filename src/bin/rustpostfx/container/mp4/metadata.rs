//! Removes the boxes that may contain an image.

use anyhow::{Context, Result};

use super::atom::{Atom, name};
use super::track::Track;
use crate::container::fields::Fields;
use crate::container::xiph;
use crate::file::{Input, Source};
use crate::monitor::Monitor;
use crate::thumbnail;

/// Real files nest metadata five deep.
const MAX_DEPTH: usize = 8;

pub fn without_images(atom: Atom, monitor: &Monitor) -> Result<Option<Atom>> {
    sanitize(atom, monitor, 0)
}

fn sanitize(atom: Atom, monitor: &Monitor, depth: usize) -> Result<Option<Atom>> {
    let children_start = match &atom.kind {
        // Padding can hold what an editor meant to delete.
        b"free" | b"skip" | b"wide" => return Ok(None),
        b"covr" => {
            thumbnail::report_dropped("cover art", monitor);
            return Ok(None);
        }
        // These boxes are binary and may be large or resemble a signature, so only a definite image
        // counts.
        b"chpl" | b"edts" | b"keys" | b"tkhd" | b"mdhd" | b"stsd" | b"sdtp" | b"sgpd" | b"sbgp"
        | b"subs" | b"stps"
            if !thumbnail::contains_image(&atom.body) =>
        {
            return Ok(Some(atom));
        }
        b"trak" | b"mdia" | b"minf" | b"stbl" | b"udta" | b"ilst" => Some(0),
        // `meta` starts with a version and flags in MP4, but not in QuickTime.
        b"meta" => Some(if atom.body.starts_with(&[0; 4]) { 4 } else { 0 }),
        _ => None,
    };
    // Some cameras fill `udta` with something other than boxes.
    let children = (children_start.filter(|_| depth < MAX_DEPTH))
        .and_then(|start| Some((start, atom.body.after(start).and_then(Atom::split).ok()?)));
    let Some((start, children)) = children else {
        let name = format!("the metadata {}", name(&atom.kind));
        let kept = thumbnail::strip_images(&atom.body, name, monitor);
        // An `ilst` item wraps its XMP in a `data` box, whose size would be wrong after a change.
        let is_whole =
            |body: &bytes::Bytes| *body == atom.body || atom.body.get(4..8) != Some(b"data");
        return Ok(kept
            .filter(is_whole)
            .map(|body| Atom::new(&atom.kind, body)));
    };
    let mut kept = Vec::new();
    for child in children {
        kept.extend(sanitize(child, monitor, depth + 1)?);
    }
    let body = [&atom.body[..start], &Atom::join(&kept)].concat();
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
    if thumbnail::contains_image(&stsd.body) {
        return Ok(false);
    }
    let stbl = track.stbl.replace(&[], &stsd)?;
    track.stbl = without_images(stbl, &source.monitor)?.context("A track cannot be read.")?;
    Ok(!track.any_data(input, thumbnail::contains_image)?)
}
