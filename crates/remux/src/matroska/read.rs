//! Iterates over a file's top-level elements and blocks.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;

use super::ebml::Element;
use super::{ebml, id, track};
use crate::fields::Fields;
use crate::file::{Input, Salvageable, Source};
use crate::{Timing, checks};

pub const KEY_FRAME: u8 = 0x80;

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

    pub fn is_key(&self) -> Result<bool> {
        Ok(match self.element.id {
            id::BLOCK_GROUP => self.element.find(&[id::REFERENCE_BLOCK])?.is_none(),
            _ => self.contents.array::<1>(0)?[0] & KEY_FRAME != 0,
        })
    }

    /// A laced block holds several packets.
    pub fn packets(&self) -> u64 {
        match *self.contents {
            [flags, more, ..] if flags & Self::LACING != 0 => u64::from(more) + 1,
            _ => 1,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.contents.len() <= 1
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
    source: Source,
    input: Input,
    end: u64,
    cluster_time: i64,
    /// The segment's size is unknown, as in a recording that was never finalized.
    pub has_unknown_size: bool,
    /// The position of the last element that was read without an error.
    last_start: u64,
    joins: Joins,
}

/// What salvaging needs to put recordings that were joined end to end on one timeline.
#[derive(Default)]
struct Joins {
    first_tracks: Option<Element>,
    is_past_first: bool,
    /// Whether the current recording is known to have the tracks of the first.
    has_same_tracks: bool,
    /// Whether the next cluster is the first of a later recording.
    is_pending: bool,
    offset: i64,
    /// For each track, the latest time of a block, and the shortest step between two.
    ends: HashMap<u64, (i64, Option<i64>)>,
}

impl Joins {
    fn add(&mut self, block: &Block) {
        let time = block.timing.time;
        let (latest, step) = self.ends.entry(block.track).or_insert((time, None));
        let steps = [*step, Some((time - *latest).abs()).filter(|&step| step > 0)];
        (*latest, *step) = (time.max(*latest), steps.into_iter().flatten().min());
    }

    fn end(&self) -> i64 {
        let (latest, step) = self.ends.values().max().copied().unwrap_or_default();
        latest + step.unwrap_or(1)
    }
}

impl Reader {
    pub fn new(source: &Source) -> Result<Self> {
        let input = source.open()?;
        Ok(Self {
            end: input.length(),
            input,
            cluster_time: 0,
            has_unknown_size: false,
            last_start: 0,
            joins: Joins::default(),
            source: source.clone(),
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
        let is_open_ended = self.source.salvage && matches!(id, id::SEGMENT | id::CLUSTER);
        let end = size.map(|size| self.input.end_of(self.input.position(), size));
        let end = match end.transpose() {
            Err(error) if id == id::SEGMENT => self.source.tolerate(error).map(|()| None)?,
            // A cluster may be cut short, and another segment may follow this one.
            _ if is_open_ended => None,
            end => end?,
        };
        let size = || size.context("The file is damaged: an element has no size.");
        let mut read = || anyhow::Ok(Element::new(id, self.input.read(size()?)?));
        match id {
            id::EBML if start > 0 => {
                let cause = "The file consists of several concatenated videos.";
                self.source.tolerate(Salvageable(cause.into()).into())?;
                read()?;
                let joins = &mut self.joins;
                (joins.is_past_first, joins.is_pending, joins.has_same_tracks) =
                    (true, true, false);
            }
            // The children of segments and clusters are read as if they were top-level elements, so
            // an unknown size needs no special case.
            id::SEGMENT => {
                (self.end, self.has_unknown_size) = (end.unwrap_or(self.end), end.is_none())
            }
            id::CLUSTER => {}
            id::TIMESTAMP => {
                const LIMIT: i64 = i64::MAX / 8;
                let (time, joins) = (
                    (read()?.as_number()? as i64).clamp(0, LIMIT),
                    &mut self.joins,
                );
                if std::mem::take(&mut joins.is_pending) {
                    joins.offset = joins.end() - time;
                }
                self.cluster_time = (time + joins.offset).clamp(0, LIMIT);
            }
            id::SIMPLE_BLOCK | id::BLOCK_GROUP => {
                let block = Block::new(read()?, self.cluster_time)?;
                // With other tracks, unfiltered video could be copied as if it were audio.
                if !self.joins.is_past_first || self.joins.has_same_tracks {
                    self.joins.add(&block);
                    return Ok(Some(Item::Block(block)));
                }
                (self.source.observer)
                    .warn_dropped("a joined recording whose tracks differ from the first one's");
            }
            id::EBML | id::INFO | id::TRACKS | id::CHAPTERS | id::ATTACHMENTS | id::TAGS => {
                let (header, joins) = (read()?, &mut self.joins);
                if id == id::TRACKS {
                    let first = joins.first_tracks.get_or_insert_with(|| header.clone());
                    joins.has_same_tracks = track::codecs(first)? == track::codecs(&header)?;
                }
                return Ok((!joins.is_past_first).then_some(Item::Header(header)));
            }
            id::VOID
            | id::CRC
            | id::SEEK_HEAD
            | id::CUES
            | id::CLUSTER_POSITION
            | id::PREVIOUS_SIZE
            | id::SILENT_TRACKS => self.input.skip(size()?)?,
            _ => bail!(Salvageable(format!(
                "The file is damaged, or has an unknown element, at byte {start}."
            ))),
        }
        Ok(None)
    }

    /// Moves to the next cluster or recording after an error at `start`. A block that was cut short
    /// may have swallowed the header of a recording, so the search begins inside the last element.
    fn resynchronize(&mut self, start: u64) -> Result<()> {
        self.input.seek(self.last_start + 1)?;
        (self.input).find(|word, at| word == id::EBML || word == id::CLUSTER && at > start)?;
        self.last_start = self.input.position();
        Ok(())
    }

    /// Warns of any data after the end of the segment.
    pub fn report_trailer(&mut self) {
        match self.input.array().map(u32::from_be_bytes) {
            Ok(id::EBML) => (self.source.observer)
                .warn_dropped("a second recording after the first; --salvage filters both"),
            _ if self.end < self.input.length() => checks::report_trailer(&*self.source.observer),
            _ => {}
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Item>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.input.position() < self.end {
            let start = self.input.position();
            let item = self
                .step()
                .inspect(|_| self.last_start = start)
                .or_else(|error| {
                    self.source.tolerate(error)?;
                    self.resynchronize(start).map(|()| None)
                });
            if let Some(item) = item.transpose() {
                return Some(item);
            }
        }
        None
    }
}
