//! Iterates over a file's top-level elements and blocks.

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;

use super::ebml::{self, Element};
use super::id;
use crate::container::Timing;
use crate::container::fields::Fields;
use crate::file::{Input, Source};

pub enum Item {
    Header(Element),
    Block(Block),
}

pub struct Block {
    pub track: u64,
    pub timing: Timing,
    /// A SimpleBlock or a BlockGroup.
    pub element: Element,
    /// The block's flags byte and its frame data.
    contents: Bytes,
}

impl Block {
    const LACING: u8 = 0b110;

    fn new(element: Element, cluster_time: i64) -> Result<Self> {
        let (block, duration) = match element.id {
            id::BLOCK_GROUP => {
                let block = element
                    .find(&[id::BLOCK])?
                    .context("The file is damaged: a group has no block.")?;
                (block.body, element.number(&[id::BLOCK_DURATION])?)
            }
            _ => (element.body.clone(), None),
        };
        let (track, width) = ebml::read_vint(&block, 0)?;
        let time = cluster_time + i64::from(i16::from_be_bytes(block.array(width)?));
        Ok(Self {
            track,
            timing: Timing { time, duration },
            contents: block.after(width + 2)?,
            element,
        })
    }

    pub fn frame(&self) -> Result<Bytes> {
        let [flags] = self.contents.array(0)?;
        ensure!(
            flags & Self::LACING == 0,
            "Video with several frames in a block is not supported."
        );
        self.contents.after(1)
    }

    /// Returns the element with a new timestamp relative to its cluster.
    pub fn moved_to(&self, relative_time: i16) -> Result<Element> {
        let moved = |block: &Element| {
            let start = ebml::encode_vint(self.track);
            Element::new(
                block.id,
                [&start[..], &relative_time.to_be_bytes(), &self.contents].concat(),
            )
        };
        match self.element.id {
            id::BLOCK_GROUP => (self.element).rewrite(|part| {
                Ok(Some(if part.id == id::BLOCK {
                    moved(&part)
                } else {
                    part
                }))
            }),
            _ => Ok(moved(&self.element)),
        }
    }
}

pub struct Reader {
    input: Input,
    end: u64,
    cluster_time: i64,
    /// The segment's size is unknown, as in a recording that was never finalized.
    pub has_unknown_size: bool,
}

impl Reader {
    pub fn new(source: &Source) -> Result<Self> {
        let input = source.open()?;
        Ok(Self {
            end: input.length(),
            input,
            cluster_time: 0,
            has_unknown_size: false,
        })
    }

    pub fn blocks(self) -> impl Iterator<Item = Result<Block>> {
        self.filter_map(|item| match item {
            Ok(Item::Header(_)) => None,
            Ok(Item::Block(block)) => Some(Ok(block)),
            Err(error) => Some(Err(error)),
        })
    }

    fn step(&mut self) -> Result<Option<Item>> {
        let start = self.input.position();
        let (id, size) = ebml::read_header(&mut self.input)?;
        let end = size
            .map(|size| self.input.end_of(self.input.position(), size))
            .transpose()?;
        let size = || size.context("The file is damaged: an element has no size.");
        let mut read = || anyhow::Ok(Element::new(id, self.input.read(size()?)?));
        match id {
            id::EBML if start > 0 => {
                bail!("The file consists of several concatenated videos. Split it first.")
            }
            // The children of segments and clusters are read as if they were top-level elements, so
            // an unknown size needs no special case.
            id::SEGMENT => {
                (self.end, self.has_unknown_size) = (end.unwrap_or(self.end), end.is_none())
            }
            id::CLUSTER => {}
            id::TIMESTAMP => {
                self.cluster_time = (read()?.as_number()? as i64).clamp(0, i64::MAX / 2)
            }
            id::SIMPLE_BLOCK | id::BLOCK_GROUP => {
                return Ok(Some(Item::Block(Block::new(read()?, self.cluster_time)?)));
            }
            id::EBML | id::INFO | id::TRACKS | id::CHAPTERS | id::ATTACHMENTS | id::TAGS => {
                return Ok(Some(Item::Header(read()?)));
            }
            id::VOID
            | id::CRC
            | id::SEEK_HEAD
            | id::CUES
            | id::CLUSTER_POSITION
            | id::PREVIOUS_SIZE
            | id::SILENT_TRACKS => self.input.skip(size()?)?,
            _ => bail!("The file is damaged, or has an unknown element, at byte {start}."),
        }
        Ok(None)
    }

    /// Whether there is data after the end of the segment.
    pub fn has_trailer(&self) -> bool {
        self.end < self.input.length()
    }
}

impl Iterator for Reader {
    type Item = Result<Item>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.input.position() < self.end {
            if let Some(item) = self.step().transpose() {
                return Some(item);
            }
        }
        None
    }
}
