//! The elements that Matroska is made of. IDs and sizes are variable-size integers (VINTs), whose
//! first set bit marks their length.

use anyhow::{Result, ensure};
use bytes::Bytes;

use super::id;
use crate::fields::{Fields, big_endian};
use crate::file::Input;

/// An ID and its data, which may be further elements.
#[derive(Clone)]
pub struct Element {
    pub id: u32,
    pub body: Bytes,
}

/// Returns the length of the VINT that begins with `first`.
fn width(first: u8) -> Result<usize> {
    ensure!(
        first != 0,
        "The file is damaged: an element has no valid header."
    );
    Ok(first.leading_zeros() as usize + 1)
}

/// Reads a VINT with its marker bit, and advances `bytes` past it.
fn take_marked(bytes: &mut Bytes) -> Result<u64> {
    let width = width(bytes.array::<1>(0)?[0])?;
    let number = bytes.number(0, width)?;
    *bytes = bytes.after(width)?;
    Ok(number)
}

/// Reads a VINT, and advances `bytes` past it.
pub fn take_vint(bytes: &mut Bytes) -> Result<u64> {
    let marked = take_marked(bytes)?;
    Ok(marked ^ 1 << marked.ilog2())
}

/// Encodes a size as an 8-byte VINT, which can be overwritten later.
pub fn wide_size(size: u64) -> [u8; 8] {
    (size | 1 << 56).to_be_bytes()
}

pub fn encode_vint(number: u64) -> Vec<u8> {
    // A number of all ones would mean "unknown".
    let width = (1..8).find(|width| number < (1 << (7 * width)) - 1);
    let width = width.unwrap_or(8);
    (number | 1 << (7 * width)).to_be_bytes()[8 - width..].into()
}

pub fn encode_id(id: u32) -> Vec<u8> {
    id.to_be_bytes()[id.leading_zeros() as usize / 8..].into()
}

/// Reads the ID and the size of the next element. The size is `None` if it is unknown, as in a live
/// recording.
pub fn read_header(input: &mut Input) -> Result<(u32, Option<u64>)> {
    let id = read_marked(input)? as u32;
    let marked = read_marked(input)?;
    let marker = 1 << marked.ilog2();
    let size = marked ^ marker;
    Ok((id, (size != marker - 1).then_some(size)))
}

fn read_marked(input: &mut Input) -> Result<u64> {
    let [first] = input.array()?;
    let mut number = u64::from(first);
    for _ in 1..width(first)? {
        number = number << 8 | u64::from(input.array::<1>()?[0]);
    }
    Ok(number)
}

impl Element {
    pub fn new(id: u32, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        Self { id, body }
    }

    pub fn from_number(id: u32, number: u64) -> Self {
        let zeros = (number.leading_zeros() as usize / 8).min(7);
        Self::new(id, number.to_be_bytes()[zeros..].to_vec())
    }

    pub fn parent(id: u32, children: &[Self]) -> Self {
        Self::new(id, Vec::from_iter(children.iter().flat_map(Self::to_bytes)))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let size = encode_vint(self.body.len() as u64);
        [&encode_id(self.id)[..], &size, &self.body].concat()
    }

    /// Returns the children, except Void and CRC-32 elements. Any change would invalidate a CRC.
    pub fn children(&self) -> Result<Vec<Self>> {
        let mut children = Vec::new();
        let mut rest = self.body.clone();
        while !rest.is_empty() {
            let id = take_marked(&mut rest)? as u32;
            let size = take_vint(&mut rest)? as usize;
            if !matches!(id, id::VOID | id::CRC) {
                children.push(Self::new(id, rest.part(0, size)?));
            }
            rest = rest.after(size)?;
        }
        Ok(children)
    }

    pub fn find(&self, path: &[u32]) -> Result<Option<Self>> {
        let [first, rest @ ..] = path else {
            return Ok(Some(self.clone()));
        };
        let mut children = self.children()?.into_iter();
        let child = children.find(|child| child.id == *first);
        child.map_or(Ok(None), |child| child.find(rest))
    }

    /// Returns an empty element if the child is missing.
    pub fn child(&self, id: u32) -> Result<Self> {
        Ok(self.find(&[id])?.unwrap_or(Self::new(id, Bytes::new())))
    }

    pub fn as_number(&self) -> u64 {
        big_endian(&self.body)
    }

    pub fn number(&self, path: &[u32]) -> Result<Option<u64>> {
        Ok(self.find(path)?.map(|found| found.as_number()))
    }

    /// Returns 0 if the child is missing.
    pub fn float(&self, id: u32) -> Result<f64> {
        let body = self.child(id)?.body;
        Ok(match body.len() {
            4 => f32::from_be_bytes(body.array(0)?).into(),
            8 => f64::from_be_bytes(body.array(0)?),
            _ => 0.0,
        })
    }

    /// Returns an empty string if the child is missing.
    pub fn text(&self, id: u32) -> Result<String> {
        let body = self.child(id)?.body;
        Ok(String::from_utf8_lossy(&body).trim_end_matches('\0').into())
    }

    /// Returns a copy in which `new` replaces the children that have the same IDs.
    pub fn with(&self, new: &[Self]) -> Result<Self> {
        let mut children = self.children()?;
        children.retain(|child| new.iter().all(|other| other.id != child.id));
        Ok(Self::parent(self.id, &[&children, new].concat()))
    }

    /// Returns a copy with only the children for which `is_kept` holds.
    pub fn filtered(&self, mut is_kept: impl FnMut(&Self) -> Result<bool>) -> Result<Self> {
        self.rewrite(|child| Ok(is_kept(&child)?.then_some(child)))
    }

    /// Returns a copy in which each child is replaced or removed by `change`.
    pub fn rewrite(&self, mut change: impl FnMut(Self) -> Result<Option<Self>>) -> Result<Self> {
        let mut children = Vec::new();
        for child in self.children()? {
            children.extend(change(child)?);
        }
        Ok(Self::parent(self.id, &children))
    }
}
