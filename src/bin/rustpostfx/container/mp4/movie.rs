//! A parsed MP4 or MOV file.

use super::atom::Atom;
use super::track::Track;
use crate::container::Container;
use crate::file::Source;

pub struct Mp4 {
    pub(super) source: Source,
    pub(super) container: Container,
    /// The boxes beside the index and the samples, such as `ftyp`.
    pub(super) others: Vec<Atom>,
    /// Without its tracks.
    pub(super) moov: Atom,
    pub(super) tracks: Vec<Track>,
}
