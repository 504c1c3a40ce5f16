//! A parsed MP4 or MOV file.

use super::atom::Atom;
use super::track::Track;
use crate::Container;
use crate::file::Source;

pub struct Mp4 {
    pub(super) source: Source,
    pub(super) container: Container,
    /// The top-level boxes other than `moov` and `mdat`, such as `ftyp`.
    pub(super) others: Vec<Atom>,
    /// The `moov` box without its `trak` boxes.
    pub(super) moov: Atom,
    pub(super) tracks: Vec<Track>,
}
