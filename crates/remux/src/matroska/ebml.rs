//! The elements that Matroska is made of.

use anyhow::{Result, ensure};
use bytes::Bytes;

use super::id;
use crate::fields::Fields;
use crate::file::Input;

#[derive(Clone)]
pub struct Element {
    pub id: u32,
    pub body: Bytes,
}

/// Returns the length of the variable-size integer (VINT) that begins with `first`.
pub fn width(first: u8) -> Result<usize> {
    ensure!(
        first != 0,
        "The file is damaged: an element has no valid header."
    );
    Ok(first.leading_zeros() as usize + 1)
}

/// Returns a VINT with its marker bit, and its length.
fn read_raw_vint(bytes: &Bytes, start: usize) -> Result<(u64, usize)> {
    let width = width(bytes.array::<1>(start)?[0])?;
    Ok((bytes.number(start, width)?, width))
}

pub fn read_vint(bytes: &Bytes, start: usize) -> Result<(u64, usize)> {
    let (number, width) = read_raw_vint(bytes, start)?;
    Ok((number ^ 1 << (7 * width), width))
}

/// Encodes a size as an 8-byte VINT, which can be overwritten later.
pub fn wide_size(size: u64) -> [u8; 8] {
    (size | 1 << 56).to_be_bytes()
}

pub fn encode_vint(number: u64) -> Vec<u8> {
    // A number of all ones would mean "unknown".
    let width = (1..8)
        .find(|width| number < (1 << (7 * width)) - 1)
        .unwrap_or(8);
    (number | 1 << (7 * width)).to_be_bytes()[8 - width..].into()
}

pub fn encode_id(id: u32) -> Vec<u8> {
    id.to_be_bytes()[id.leading_zeros() as usize / 8..].into()
}

/// Reads the ID and the size of the next element. The size is `None` if it is unknown, as in a live
/// recording.
pub fn read_header(input: &mut Input) -> Result<(u32, Option<u64>)> {
    let mut read = || -> Result<(u64, usize)> {
        let [first] = input.array()?;
        let (width, mut number) = (width(first)?, u64::from(first));
        for _ in 1..width {
            number = number << 8 | u64::from(input.array::<1>()?[0]);
        }
        Ok((number, width))
    };
    let ((id, _), (size, width)) = (read()?, read()?);
    let marker = 1 << (7 * width);
    Ok((
        id as u32,
        Some(size ^ marker).filter(|&size| size != marker - 1),
    ))
}

impl Element {
    pub fn new(id: u32, body: impl Into<Bytes>) -> Self {
        Self {
            id,
            body: body.into(),
        }
    }

    pub fn from_number(id: u32, number: u64) -> Self {
        let zeros = (number.leading_zeros() as usize / 8).min(7);
        Self::new(id, number.to_be_bytes()[zeros..].to_vec())
    }

    pub fn parent(id: u32, children: &[Self]) -> Self {
        Self::new(id, Vec::from_iter(children.iter().flat_map(Self::to_bytes)))
    }

    pub fn header(&self) -> Vec<u8> {
        [encode_id(self.id), encode_vint(self.body.len() as u64)].concat()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.header()[..], &self.body].concat()
    }

    /// Returns the children, except Void and CRC-32 elements. Any change would invalidate a CRC.
    pub fn children(&self) -> Result<Vec<Self>> {
        let (mut children, mut position) = (Vec::new(), 0);
        while position < self.body.len() {
            let (id, id_width) = read_raw_vint(&self.body, position)?;
            let (size, size_width) = read_vint(&self.body, position + id_width)?;
            let body = self
                .body
                .part(position + id_width + size_width, size as usize)?;
            position += id_width + size_width + body.len();
            if !matches!(id as u32, id::VOID | id::CRC) {
                children.push(Self::new(id as u32, body));
            }
        }
        Ok(children)
    }

    pub fn find(&self, path: &[u32]) -> Result<Option<Self>> {
        let [first, rest @ ..] = path else {
            return Ok(Some(self.clone()));
        };
        let child = self
            .children()?
            .into_iter()
            .find(|child| child.id == *first);
        child.map_or(Ok(None), |child| child.find(rest))
    }

    pub fn as_number(&self) -> Result<u64> {
        self.body.number(0, self.body.len())
    }

    pub fn number(&self, path: &[u32]) -> Result<Option<u64>> {
        self.find(path)?.map(|found| found.as_number()).transpose()
    }

    /// Returns 0 if the element is missing.
    pub fn float(&self, path: &[u32]) -> Result<f64> {
        let body = self.find(path)?.map(|found| found.body).unwrap_or_default();
        Ok(match body.len() {
            4 => f32::from_be_bytes(body.array(0)?).into(),
            8 => f64::from_be_bytes(body.array(0)?),
            _ => 0.0,
        })
    }

    /// Returns an empty string if the element is missing.
    pub fn text(&self, id: u32) -> Result<String> {
        let body = self
            .find(&[id])?
            .map(|found| found.body)
            .unwrap_or_default();
        Ok(String::from_utf8_lossy(&body).trim_end_matches('\0').into())
    }

    /// Returns a copy in which `new` replaces the children that have the same IDs.
    pub fn with(&self, new: &[Self]) -> Result<Self> {
        let mut children = self.children()?;
        children.retain(|child| new.iter().all(|other| other.id != child.id));
        Ok(Self::parent(self.id, &[&children, new].concat()))
    }

    /// Returns a copy in which each child is replaced or removed by `change`.
    pub fn rewrite(&self, change: impl FnMut(Self) -> Result<Option<Self>>) -> Result<Self> {
        let children = self
            .children()?
            .into_iter()
            .map(change)
            .filter_map(Result::transpose);
        Ok(Self::parent(
            self.id,
            &children.collect::<Result<Vec<_>>>()?,
        ))
    }
}
