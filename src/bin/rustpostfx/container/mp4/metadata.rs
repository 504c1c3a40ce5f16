//! Removes the boxes that may hold a picture.

use anyhow::Result;

use super::atom::{Atom, name};
use crate::container::fields::Fields;
use crate::monitor::Monitor;
use crate::thumbnail;

/// Real files nest metadata four deep.
const DEEPEST: usize = 8;

pub fn without_pictures(atom: Atom, monitor: &Monitor) -> Result<Option<Atom>> {
    sift(atom, monitor, 0)
}

fn sift(atom: Atom, monitor: &Monitor, depth: usize) -> Result<Option<Atom>> {
    let children_start = match &atom.kind {
        // Padding can hold what an editor meant to delete.
        b"free" | b"skip" | b"wide" => return Ok(None),
        b"covr" => {
            thumbnail::report("cover art", monitor);
            return Ok(None);
        }
        b"mdia" | b"chpl" | b"edts" | b"keys" => return Ok(Some(atom)),
        b"trak" | b"udta" | b"ilst" => Some(0),
        // MP4 puts a version first, and QuickTime does not.
        b"meta" => Some(if atom.body.starts_with(&[0; 4]) { 4 } else { 0 }),
        _ => None,
    };
    // Some cameras fill `udta` with something other than boxes.
    let children = (children_start.filter(|_| depth < DEEPEST))
        .and_then(|start| Some((start, atom.body.after(start).and_then(Atom::split).ok()?)));
    let Some((start, children)) = children else {
        let name = format!("the metadata {}", name(&atom.kind));
        return Ok(thumbnail::is_free_of(&atom.body, name, monitor).then_some(atom));
    };
    let mut kept = Vec::new();
    for child in children {
        kept.extend(sift(child, monitor, depth + 1)?);
    }
    let body = [&atom.body[..start], &Atom::join(&kept)].concat();
    Ok(Some(Atom::new(&atom.kind, body)))
}
