//! The boxes that MP4 and MOV are made of.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use crate::codec::FourCc;
use crate::fields::Fields;
use crate::file::Input;

#[derive(Clone)]
pub struct Atom {
    pub kind: FourCc,
    pub body: Bytes,
}

impl Atom {
    pub const HEADER: usize = 8;

    pub fn new(kind: &FourCc, body: impl Into<Bytes>) -> Self {
        Self {
            kind: *kind,
            body: body.into(),
        }
    }

    pub fn parent(kind: &FourCc, children: &[Self]) -> Self {
        Self::new(kind, Self::join(children))
    }

    /// Builds a full box that holds an entry count followed by `rows`.
    pub fn table(kind: &FourCc, version: u8, rows: impl Iterator<Item = Vec<u8>>) -> Self {
        let (mut body, mut count) = (vec![version, 0, 0, 0, 0, 0, 0, 0], 0u32);
        for row in rows {
            body.extend(row);
            count += 1;
        }
        body[4..8].copy_from_slice(&count.to_be_bytes());
        Self::new(kind, body)
    }

    pub fn rows(&self, size: usize) -> Result<impl Iterator<Item = Bytes> + use<>> {
        let count = self.body.number(4, 4)? as usize;
        let rows = self.body.part(8, count.saturating_mul(size))?;
        Ok((0..count).map(move |row| rows.slice(row * size..(row + 1) * size)))
    }

    /// Reads a box header, and returns the box's type and the size of its body.
    pub fn read_header(input: &mut Input) -> Result<(FourCc, u64)> {
        let (size, kind) = (u32::from_be_bytes(input.array()?), input.array()?);
        let size = match size {
            0 => Some(input.remaining()),
            1 => u64::from_be_bytes(input.array()?).checked_sub(16),
            _ => u64::from(size).checked_sub(8),
        };
        Ok((kind, size.context(TOO_SMALL)?))
    }

    pub fn split(mut bytes: Bytes) -> Result<Vec<Self>> {
        let mut atoms = Vec::new();
        // QuickTime may end a list with zeros.
        while bytes.len() >= Self::HEADER && bytes.number(0, 4)? != 0 {
            let (header, size) = match bytes.number(0, 4)? {
                1 => (16, bytes.number(8, 8)? as usize),
                size => (Self::HEADER, size as usize),
            };
            ensure!(size >= header, TOO_SMALL);
            atoms.push(Self::new(
                &bytes.array(4)?,
                bytes.part(header, size - header)?,
            ));
            bytes = bytes.after(size)?;
        }
        Ok(atoms)
    }

    pub fn join(atoms: &[Self]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for atom in atoms {
            bytes.extend(((atom.body.len() + Self::HEADER) as u32).to_be_bytes());
            bytes.extend(atom.kind);
            bytes.extend_from_slice(&atom.body);
        }
        bytes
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

    /// Returns a copy in which each child is replaced by the boxes that `change` returns.
    pub fn rewrite<I: IntoIterator<Item = Self>>(
        &self,
        mut change: impl FnMut(Self) -> Result<I>,
    ) -> Result<Self> {
        let mut children = Vec::new();
        for child in self.children()? {
            children.extend(change(child)?);
        }
        Ok(Self::parent(&self.kind, &children))
    }

    /// Returns a copy in which `new` replaces the box of the same type under `path`.
    pub fn replace(&self, path: &[&FourCc], new: &Self) -> Result<Self> {
        self.rewrite(|child| {
            Ok([match path {
                [] if child.kind == new.kind => new.clone(),
                [next, rest @ ..] if child.kind == **next => child.replace(rest, new)?,
                _ => child,
            }])
        })
    }

    /// Returns the size in bytes of the time and duration fields, which depends on the box's
    /// version.
    pub fn time_size(&self) -> usize {
        if self.body.first() == Some(&1) { 8 } else { 4 }
    }
}

const TOO_SMALL: &str = "The file is damaged: a box is smaller than its own header.";

pub fn name(kind: &FourCc) -> String {
    let letter = |&byte: &u8| Some(char::from(byte)).filter(|c| !c.is_control());
    let letters: String = kind
        .iter()
        .map(|byte| letter(byte).unwrap_or('?'))
        .collect();
    format!("\"{letters}\"")
}
