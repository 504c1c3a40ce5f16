//! A parsed MP4 or MOV file.

use anyhow::Result;

use super::atom::Atom;
use super::track::Mp4Track;
use crate::Container;
use crate::file::Source;

/// A file without its samples.
pub struct Mp4 {
    pub source: Source,
    pub container: Container,
    /// The top-level boxes other than `moov` and `mdat`, such as `ftyp`.
    pub others: Vec<Atom>,
    /// The `moov` box without its `trak` boxes.
    pub moov: Atom,
    pub tracks: Vec<Mp4Track>,
}

/// Returns the bytes of `moov` with the boxes of `tracks` in it.
pub fn build_index(moov: &Atom, tracks: &[Mp4Track]) -> Result<Vec<u8>> {
    let ids = Vec::from_iter(tracks.iter().map(|track| track.id));
    let mut children = Vec::new();
    for atom in moov.children()? {
        let following = if &atom.kind == b"mvhd" { tracks } else { &[] };
        children.push(atom);
        for track in following {
            children.push(track.to_atom(&ids)?);
        }
    }
    Ok(Atom::parent(&moov.kind, &children).to_bytes())
}
