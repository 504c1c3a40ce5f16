//! The chunks that AVI is made of.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use crate::codec::{FourCc, is_printable};
use crate::fields::Fields;
use crate::file::{Input, Salvageable, Source};

/// An ID and its data.
#[derive(Clone, Default)]
pub struct Chunk {
    pub id: FourCc,
    pub body: Bytes,
}

impl Chunk {
    pub fn new(id: &FourCc, body: impl Into<Bytes>) -> Self {
        Self {
            id: *id,
            body: body.into(),
        }
    }

    pub fn list(kind: &FourCc, children: &[Self]) -> Self {
        let mut body = kind.to_vec();
        body.extend(children.iter().flat_map(Self::to_bytes));
        Self::new(b"LIST", body)
    }

    /// Returns the list type of a `LIST`, or else the chunk ID.
    pub fn kind(&self) -> FourCc {
        match self.body.first_chunk() {
            Some(kind) if &self.id == b"LIST" => *kind,
            _ => self.id,
        }
    }

    pub fn word(&self, start: usize) -> Result<u32> {
        self.body.little_word(start)
    }

    pub fn set_word(&mut self, start: usize, word: u32) -> Result<()> {
        self.body = self.body.patched(start, &word.to_le_bytes())?;
        Ok(())
    }

    /// Returns the chunks of a list, except `JUNK`.
    pub fn children(&self) -> Result<Vec<Self>> {
        let mut children = Vec::new();
        let mut position = 4;
        while position + 8 <= self.body.len() {
            let size = self.word(position + 4)? as usize;
            let body = self.body.part(position + 8, size)?;
            children.push(Self::new(&self.body.array(position)?, body));
            position += 8 + size.next_multiple_of(2);
        }
        children.retain(|child| &child.id != b"JUNK");
        Ok(children)
    }

    pub fn get(&self, kind: &FourCc) -> Result<Self> {
        let mut children = self.children()?.into_iter();
        let found = children.find(|child| child.kind() == *kind);
        let name = kind.escape_ascii();
        found.with_context(|| format!("The file is damaged: it has no {name} header."))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let size = self.body.len() as u32;
        let padding = &[0][..self.body.len() % 2];
        [&self.id, &size.to_le_bytes()[..], &self.body, padding].concat()
    }
}

/// Whether a chunk with this ID holds colours, and is no frame.
pub fn is_palette_change(id: &[u8]) -> bool {
    id.get(2..4) == Some(b"pc")
}

/// Parses the two-digit stream number at the start of a data chunk's ID.
pub fn stream_of(id: &[u8]) -> Option<usize> {
    let digit = |index: usize| char::from(*id.get(index)?).to_digit(10);
    Some((10 * digit(0)? + digit(1)?) as usize)
}

/// Iterates over a file's header and data chunks, and skips its OpenDML indexes.
pub struct ChunkReader {
    source: Source,
    input: Input,
    /// The declared end of the current RIFF chunk. Some recorders write past it.
    end: u64,
    pub has_trailer: bool,
    /// The file was written to a pipe, so its size fields were never filled in.
    pub has_unknown_size: bool,
}

impl ChunkReader {
    pub fn new(source: &Source) -> Result<Self> {
        Ok(Self {
            source: source.clone(),
            input: source.open()?,
            end: u64::MAX,
            has_trailer: false,
            has_unknown_size: false,
        })
    }

    /// Returns `None` for a chunk that is skipped, or a list that is entered.
    fn step(&mut self) -> Result<Option<Chunk>> {
        let input = &mut self.input;
        let start = input.position();
        let id: FourCc = input.array()?;
        let size = u32::from_le_bytes(input.array()?);
        let is_padding = id == [0; 4] && size == 0;
        let is_chunk = is_padding || is_printable(&id);
        if &id == b"RIFF" {
            self.end = start + 8 + u64::from(size).next_multiple_of(2);
        } else if start == self.end && !(is_chunk && u64::from(size) <= input.remaining()) {
            self.has_trailer = true;
            return Ok(None);
        }
        ensure!(
            is_chunk,
            Salvageable(format!("The file is damaged at byte {start}."))
        );
        if matches!(&id, b"RIFF" | b"LIST") {
            if matches!(&input.array()?, b"AVI " | b"AVIX" | b"movi" | b"rec ") {
                self.has_unknown_size |= size == u32::MAX;
                if size != u32::MAX && !self.source.salvage {
                    input.end_of(start + 8, size.into())?;
                }
                return Ok(None);
            }
            input.seek(start + 8)?;
        }
        let chunk = match &id {
            b"JUNK" | [b'i', b'x', ..] | [_, _, b'i', b'x'] | [0, ..] => {
                input.skip(size.into())?;
                None
            }
            _ => Some(Chunk::new(&id, input.read(size.into())?)),
        };
        input.skip(input.remaining().min(u64::from(size % 2)))?;
        Ok(chunk)
    }
}

impl Iterator for ChunkReader {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.input.remaining() >= 8 && !self.has_trailer {
            let chunk = self.step().or_else(|error| {
                self.source.tolerate(error)?;
                self.input.seek(self.input.length()).map(|()| None)
            });
            if let Some(chunk) = chunk.transpose() {
                return Some(chunk);
            }
        }
        None
    }
}
