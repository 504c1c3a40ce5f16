//! The boxes that MP4 and MOV are made of.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use crate::codec::FourCc;
use crate::fields::Fields;
use crate::file::Input;

const TOO_SMALL: &str = "The file is damaged: a box is smaller than its own header.";

/// A box: a type and its data, which may be further boxes.
#[derive(Clone)]
pub struct Atom {
    pub kind: FourCc,
    pub body: Bytes,
}

/// The start of a box in a file.
pub struct AtomHeader {
    pub kind: FourCc,
    /// The size of the body.
    pub size: u64,
}

impl AtomHeader {
    pub fn read(input: &mut Input) -> Result<Self> {
        let size = u32::from_be_bytes(input.array()?);
        let kind = input.array()?;
        let size = match size {
            0 => Some(input.remaining()),
            1 => u64::from_be_bytes(input.array()?).checked_sub(16),
            _ => u64::from(size).checked_sub(8),
        };
        let size = size.context(TOO_SMALL)?;
        Ok(Self { kind, size })
    }
}

impl Atom {
    pub const HEADER: usize = 8;

    pub fn new(&kind: &FourCc, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        Self { kind, body }
    }

    pub fn parent(kind: &FourCc, children: &[Self]) -> Self {
        Self::new(kind, Self::join(children))
    }

    /// Builds a full box that holds an entry count followed by `rows`.
    pub fn table(kind: &FourCc, version: u8, rows: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut body = vec![version, 0, 0, 0, 0, 0, 0, 0];
        let mut count = 0u32;
        for row in rows {
            body.extend(row.as_ref());
            count += 1;
        }
        body[4..8].copy_from_slice(&count.to_be_bytes());
        Self::new(kind, body)
    }

    /// Returns the rows of a table whose rows are boxes.
    pub fn entries(&self) -> Result<Vec<Self>> {
        Self::split(self.body.after(8)?)
    }

    /// Returns the rows of a table whose rows have this `size`.
    pub fn rows(&self, size: usize) -> Result<impl Iterator<Item = Bytes> + use<>> {
        let count = self.body.number(4, 4)? as usize;
        let rows = self.body.part(8, count.saturating_mul(size))?;
        Ok((0..count).map(move |row| rows.slice(row * size..(row + 1) * size)))
    }

    pub fn split(mut bytes: Bytes) -> Result<Vec<Self>> {
        let mut atoms = Vec::new();
        // QuickTime may end a list with zeros.
        while bytes.len() >= Self::HEADER && bytes.word(0)? != 0 {
            let (header, size) = match bytes.word(0)? {
                1 => (16, bytes.number(8, 8)? as usize),
                size => (Self::HEADER, size as usize),
            };
            ensure!(size >= header, TOO_SMALL);
            let body = bytes.part(header, size - header)?;
            atoms.push(Self::new(&bytes.array(4)?, body));
            bytes = bytes.after(size)?;
        }
        Ok(atoms)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let size = (Self::HEADER + self.body.len()) as u32;
        [&size.to_be_bytes()[..], &self.kind, &self.body].concat()
    }

    pub fn join(atoms: &[Self]) -> Vec<u8> {
        Vec::from_iter(atoms.iter().map(Self::to_bytes)).concat()
    }

    pub fn children(&self) -> Result<Vec<Self>> {
        Self::split(self.body.clone())
    }

    pub fn all(&self, kind: &FourCc) -> Result<Vec<Self>> {
        let mut children = self.children()?;
        children.retain(|child| child.kind == *kind);
        Ok(children)
    }

    pub fn find(&self, kind: &FourCc) -> Result<Option<Self>> {
        Ok(self.all(kind)?.into_iter().next())
    }

    /// Returns the descendant at `path`, or an error if it is missing.
    pub fn get(&self, path: &[&FourCc]) -> Result<Self> {
        path.iter().try_fold(self.clone(), |parent, kind| {
            let missing = || format!("The file is damaged: it has no {} box.", name(kind));
            parent.find(kind)?.with_context(missing)
        })
    }

    /// Returns a copy in which each child is replaced or removed by `change`.
    pub fn rewrite(&self, mut change: impl FnMut(Self) -> Result<Option<Self>>) -> Result<Self> {
        let mut children = Vec::new();
        for child in self.children()? {
            children.extend(change(child)?);
        }
        Ok(Self::parent(&self.kind, &children))
    }

    pub fn without(&self, kinds: &[&FourCc]) -> Result<Self> {
        self.rewrite(|child| Ok((!kinds.contains(&&child.kind)).then_some(child)))
    }

    /// Returns a copy in which `new` replaces the box of the same type under `path`.
    pub fn replace(&self, path: &[&FourCc], new: &Self) -> Result<Self> {
        self.rewrite(|child| match path {
            [] if child.kind == new.kind => Ok(Some(new.clone())),
            [next, rest @ ..] if child.kind == **next => child.replace(rest, new).map(Some),
            _ => Ok(Some(child)),
        })
    }

    /// Returns the bytes of each time and duration field, which depend on the box's version.
    pub fn time_size(&self) -> usize {
        if self.body.first() == Some(&1) { 8 } else { 4 }
    }

    /// Returns the track ID of a `tkhd` box, or the timescale of an `mvhd` or `mdhd` box.
    pub fn field_after_dates(&self) -> Result<u64> {
        self.body.number(4 + 2 * self.time_size(), 4)
    }

    /// Returns an `mvhd`, `tkhd` or `mdhd` box with a new duration.
    pub fn with_duration(&self, duration: u64) -> Result<Self> {
        let size = self.time_size();
        let start = 4 + 2 * size + if &self.kind == b"tkhd" { 8 } else { 4 };
        let duration = duration.min(u64::MAX >> (64 - 8 * size)).to_be_bytes();
        let body = self.body.patched(start, &duration[8 - size..])?;
        Ok(Self::new(&self.kind, body))
    }
}

/// A box that may hold metadata in boxes of its own.
pub struct MetadataTree {
    /// The box without its children.
    start: Atom,
    pub children: Vec<Atom>,
}

impl MetadataTree {
    /// Returns `None` for any other box, and at a `depth` that real files do not reach.
    pub fn of(atom: &Atom, depth: usize) -> Option<Self> {
        const MAX_DEPTH: usize = 8;
        let fields = match &atom.kind {
            _ if depth >= MAX_DEPTH => return None,
            // `meta` starts with a version and flags in MP4, but not in QuickTime.
            b"meta" if atom.body.starts_with(&[0; 4]) => 4,
            b"trak" | b"mdia" | b"minf" | b"stbl" | b"udta" | b"ilst" | b"meta" => 0,
            _ => return None,
        };
        Some(Self {
            start: Atom::new(&atom.kind, atom.body.slice(..fields)),
            // Some cameras fill `udta` with something other than boxes.
            children: Atom::split(atom.body.slice(fields..)).ok()?,
        })
    }

    /// Returns the box with each child replaced or removed by `change`.
    pub fn rebuild(self, change: impl FnMut(Atom) -> Option<Atom>) -> Atom {
        let children = Vec::from_iter(self.children.into_iter().filter_map(change));
        let body = [&self.start.body[..], &Atom::join(&children)].concat();
        Atom::new(&self.start.kind, body)
    }
}

/// Returns a box's type in quotes, for a message.
pub fn name(kind: &FourCc) -> String {
    let letters = String::from_iter(kind.map(char::from));
    format!("\"{}\"", letters.replace(char::is_control, "?"))
}
