//! Iterates over a file's top-level elements and blocks.

use anyhow::{Context, Result, bail};

use super::joins::Joins;
use crate::Loss;
use crate::file::{Input, Salvageable, Source};
use crate::matroska::block::Block;
use crate::matroska::ebml::{self, Element};
use crate::matroska::id;
use crate::privacy::tracks;

/// What a file is made of, apart from its indexes.
pub enum Item {
    Header(Element),
    Block(Block),
}

/// Reads the children of segments and clusters as if they were top-level elements, so that an
/// unknown size needs no special case.
pub struct SegmentReader {
    source: Source,
    input: Input,
    end: u64,
    cluster_time: i64,
    /// The segment's size is unknown, as in a recording that was never finalized.
    pub has_unknown_size: bool,
    /// The position of the last element that was read without an error.
    last_start: u64,
    joins: Joins,
    skips_clusters: bool,
}

impl SegmentReader {
    pub fn new(source: &Source) -> Result<Self> {
        let input = source.open()?;
        Ok(Self {
            end: input.length(),
            input,
            cluster_time: 0,
            has_unknown_size: false,
            last_start: 0,
            joins: Joins::default(),
            skips_clusters: false,
            source: source.clone(),
        })
    }

    /// Returns the headers up to the first error, or the first cluster of an unknown size.
    pub fn headers(mut self) -> impl Iterator<Item = Element> {
        self.skips_clusters = true;
        self.map_while(|item| match item {
            Ok(Item::Header(header)) => Some(header),
            _ => None,
        })
    }

    pub fn blocks(self) -> impl Iterator<Item = Result<Block>> {
        self.filter_map(|item| match item {
            Ok(Item::Header(_)) => None,
            Ok(Item::Block(block)) => Some(Ok(block)),
            Err(error) => Some(Err(error)),
        })
    }

    /// Returns where the body that begins here ends, if that is known.
    fn end_of(&self, id: u32, size: Option<u64>) -> Result<Option<u64>> {
        let end = size.map(|size| self.input.end_of(self.input.position(), size));
        match end.transpose() {
            Err(error) if id == id::SEGMENT => self.source.tolerate(error).map(|()| None),
            // A cluster may be cut short, and another segment may follow this one.
            _ if self.source.salvage && matches!(id, id::SEGMENT | id::CLUSTER) => Ok(None),
            end => end,
        }
    }

    /// Returns `None` for an element that is skipped or entered.
    fn step(&mut self) -> Result<Option<Item>> {
        let start = self.input.position();
        let (id, size) = ebml::read_header(&mut self.input)?;
        let end = self.end_of(id, size)?;
        let size = || size.context("The file is damaged: an element has no size.");
        let mut read = || anyhow::Ok(Element::new(id, self.input.read(size()?)?));
        match id {
            id::EBML if start > 0 => {
                let fault = "The file consists of several concatenated videos.";
                self.source.tolerate_fault(fault)?;
                read()?;
                self.joins.begin_recording();
            }
            id::SEGMENT => {
                self.end = end.unwrap_or(self.end);
                self.has_unknown_size = end.is_none();
            }
            id::CLUSTER if self.skips_clusters => self.input.skip(size()?)?,
            id::CLUSTER => {}
            id::TIMESTAMP => self.cluster_time = self.joins.cluster_time(read()?.as_number()),
            id::SIMPLE_BLOCK | id::BLOCK_GROUP => {
                let block = Block::read(read()?, self.cluster_time)?;
                // With other tracks, unfiltered video could be copied as if it were audio.
                if !self.joins.is_past_first || self.joins.has_same_tracks {
                    self.joins.add_block(&block);
                    return Ok(Some(Item::Block(block)));
                }
                self.source.report(Loss::SegmentWithOtherTracks);
            }
            id::EBML | id::INFO | id::TRACKS | id::CHAPTERS | id::ATTACHMENTS | id::TAGS => {
                let header = read()?;
                if id == id::TRACKS {
                    self.joins.add_tracks(&header)?;
                }
                return Ok((!self.joins.is_past_first).then_some(Item::Header(header)));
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
        let is_next = |word, at| word == id::EBML || word == id::CLUSTER && at > start;
        self.input.seek(self.last_start + 1)?;
        self.input.find(is_next)?;
        self.last_start = self.input.position();
        Ok(())
    }

    fn next_item(&mut self) -> Result<Option<Item>> {
        while self.input.position() < self.end {
            let start = self.input.position();
            match self.step() {
                Ok(item) => {
                    self.last_start = start;
                    if item.is_some() {
                        return Ok(item);
                    }
                }
                Err(error) => {
                    self.source.tolerate(error)?;
                    self.resynchronize(start)?;
                }
            }
        }
        if self.input.position() == self.end {
            self.report_trailer();
        }
        Ok(None)
    }

    /// Warns of any data after the end of the segment.
    fn report_trailer(&mut self) {
        match self.input.array().map(u32::from_be_bytes) {
            Ok(id::EBML) => self.source.report(Loss::SecondSegment),
            _ if self.end < self.input.length() => tracks::report_trailer(&self.source),
            _ => {}
        }
    }
}

impl Iterator for SegmentReader {
    type Item = Result<Item>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_item().transpose()
    }
}
