//! The elements that hold packets.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::ebml::{self, Element};
use super::id;
use crate::Timing;
use crate::fields::Fields;

pub const KEY_FRAME: u8 = 0x80;
const LACING: u8 = 0b110;

/// One packet of a track, or several if they are laced.
pub struct Block {
    pub track: u64,
    pub timing: Timing,
    /// A SimpleBlock or a BlockGroup.
    pub element: Element,
    /// The block's flags byte and its frame data.
    contents: Bytes,
}

/// Builds a SimpleBlock or a Block.
pub fn build(id: u32, track: u64, relative_time: i16, contents: &[&[u8]]) -> Element {
    let mut body = ebml::encode_vint(track);
    body.extend(relative_time.to_be_bytes());
    for part in contents {
        body.extend_from_slice(part);
    }
    Element::new(id, body)
}

impl Block {
    pub fn read(element: Element, cluster_time: i64) -> Result<Self> {
        let mut body = element.body.clone();
        let mut duration = None;
        if element.id == id::BLOCK_GROUP {
            let block = element.find(&[id::BLOCK])?;
            let block = block.context("The file is damaged: a group has no block.")?;
            body = block.body;
            duration = element.number(&[id::BLOCK_DURATION])?;
        }
        let track = ebml::take_vint(&mut body)?;
        let time = cluster_time + i64::from(i16::from_be_bytes(body.array(0)?));
        Ok(Self {
            track,
            timing: Timing { time, duration },
            contents: body.after(2)?,
            element,
        })
    }

    /// Returns an element beside the block in its group.
    pub fn find_in_group(&self, path: &[u32]) -> Result<Option<Element>> {
        match self.element.id {
            id::BLOCK_GROUP => self.element.find(path),
            _ => Ok(None),
        }
    }

    pub fn is_key(&self) -> Result<bool> {
        Ok(match self.element.id {
            id::BLOCK_GROUP => self.element.find(&[id::REFERENCE_BLOCK])?.is_none(),
            _ => self.contents.array::<1>(0)?[0] & KEY_FRAME != 0,
        })
    }

    pub fn packets(&self) -> u64 {
        match *self.contents {
            [flags, more, ..] if flags & LACING != 0 => u64::from(more) + 1,
            _ => 1,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.contents.len() <= 1
    }

    pub fn frame(&self) -> Result<Bytes> {
        let [flags] = self.contents.array(0)?;
        ensure!(
            flags & LACING == 0,
            "Video with several frames in a block is not supported."
        );
        self.contents.after(1)
    }

    /// Returns the element with a new timestamp relative to its cluster.
    pub fn moved_to(&self, relative_time: i16) -> Result<Element> {
        let moved = |id| build(id, self.track, relative_time, &[&self.contents]);
        if self.element.id != id::BLOCK_GROUP {
            return Ok(moved(self.element.id));
        }
        self.element.rewrite(|part| match part.id {
            id::BLOCK => Ok(Some(moved(id::BLOCK))),
            _ => Ok(Some(part)),
        })
    }
}
