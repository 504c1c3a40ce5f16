//! Writes OpenDML AVI: RIFF parts of a gigabyte, each with an index for every stream. The first
//! part also gets the legacy `idx1` index.

use anyhow::{Result, ensure};
use bytes::Bytes;

use super::open::Avi;
use super::riff::{self, Chunk, ChunkReader};
use super::stream::{AviStream, LENGTH, SAMPLE_SIZE, SUGGESTED_BUFFER_SIZE};
use crate::codec::FourCc;
use crate::file::Output;
use crate::{Frame, Replacement};

const PART_SIZE: u64 = 1 << 30;
const MAX_PARTS: usize = 1024;

// Fields of the main header.
const FLAGS: usize = 12;
const FRAMES_IN_FIRST_PART: usize = 16;
const WIDTH: usize = 32;
const HEIGHT: usize = 36;

pub fn write(avi: &Avi, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
    const HAS_INDEX: u32 = 0x10;
    let mut main_header = avi.main_header.clone();
    let mut streams = avi.streams.clone();
    let mut replacements = replacements.into_iter();
    let mut videos = Vec::new();
    for stream in &mut streams {
        let replacement = stream.is_video().then(|| replacements.next()).flatten();
        if let Some(Replacement { parameters, .. }) = &replacement {
            stream.describe(parameters, &avi.source)?;
            if let Some([width, height]) = parameters.size {
                main_header.set_word(WIDTH, width)?;
                main_header.set_word(HEIGHT, height)?;
            }
        }
        videos.push(replacement.map(|replacement| replacement.frames.peekable()));
    }
    main_header.set_word(FLAGS, main_header.word(FLAGS)? | HAS_INDEX)?;

    let mut writer = PartWriter::new(output, main_header, streams, &avi.metadata)?;
    for chunk in ChunkReader::new(&avi.source)? {
        let chunk = chunk?;
        let Some(number) = riff::stream_of(&chunk.id) else {
            continue;
        };
        match videos.get_mut(number) {
            Some(Some(frames)) if !riff::is_palette_change(&chunk.id) => {
                let now = i64::from(writer.totals[number].chunks);
                let is_later = |frame: &Frame| frame.timing.time > now;
                let due = frames.next_if(|frame| !frame.as_ref().is_ok_and(is_later));
                match due.transpose()? {
                    Some(frame) => writer.add_frame(number, frame.data, frame.is_key)?,
                    None => writer.add_frame(number, Bytes::new(), false)?,
                }
            }
            Some(None) if avi.streams[number].is_copied => writer.add(number, &chunk, true)?,
            _ => {}
        }
    }
    for (number, frames) in videos.into_iter().enumerate() {
        for frame in frames.into_iter().flatten() {
            let frame = frame?;
            writer.add_frame(number, frame.data, frame.is_key)?;
        }
    }
    writer.finish()
}

struct PartWriter<'a> {
    output: &'a mut Output,
    main_header: Chunk,
    streams: Vec<AviStream>,
    /// One for each stream.
    totals: Vec<Totals>,
    part_start: u64,
    /// The offset of the current part's `movi` list.
    list_start: u64,
    /// The chunks of the current part.
    entries: Vec<IndexEntry>,
}

#[derive(Clone, Default)]
struct Totals {
    /// The ID of the stream's chunks.
    id: u32,
    chunks: u32,
    /// The stream's duration, in its own time base.
    length: u32,
    largest_chunk: u32,
    /// One row for each RIFF part.
    super_index: Vec<Vec<u8>>,
}

struct IndexEntry {
    stream: usize,
    id: u32,
    /// The offset of the chunk's header from the `movi` list.
    offset: u32,
    size: u32,
    is_key: bool,
}

impl<'a> PartWriter<'a> {
    fn new(
        output: &'a mut Output,
        main_header: Chunk,
        streams: Vec<AviStream>,
        metadata: &[Chunk],
    ) -> Result<Self> {
        let mut writer = Self {
            output,
            main_header,
            totals: vec![Totals::default(); streams.len()],
            streams,
            part_start: 0,
            list_start: 0,
            entries: Vec::new(),
        };
        let metadata = Vec::from_iter(metadata.iter().flat_map(Chunk::to_bytes));
        writer.begin_part(&[&b"AVI "[..], &writer.headers()?, &metadata].concat())?;
        Ok(writer)
    }

    fn add_frame(&mut self, stream: usize, data: Bytes, is_key: bool) -> Result<()> {
        let id = FourCc::try_from(format!("{stream:02}dc").as_bytes())?;
        self.add(stream, &Chunk::new(&id, data), is_key)
    }

    fn add(&mut self, stream: usize, chunk: &Chunk, is_key: bool) -> Result<()> {
        if self.output.position() - self.part_start > PART_SIZE {
            self.end_part()?;
            self.begin_part(b"AVIX")?;
        }
        let entry = IndexEntry {
            stream,
            id: u32::from_le_bytes(chunk.id),
            offset: (self.output.position() - self.base()).try_into()?,
            size: chunk.body.len().try_into()?,
            is_key,
        };
        let totals = &mut self.totals[stream];
        totals.id = entry.id;
        totals.chunks += 1;
        totals.largest_chunk = totals.largest_chunk.max(entry.size);
        self.entries.push(entry);
        self.output.write(&chunk.to_bytes())
    }

    fn finish(mut self) -> Result<()> {
        self.end_part()?;
        self.output.patch(12, &self.headers()?)
    }

    /// Returns the position of the `movi` FourCC, which index offsets are relative to.
    fn base(&self) -> u64 {
        self.list_start + 8
    }

    fn begin_part(&mut self, start: &[u8]) -> Result<()> {
        self.part_start = self.output.position();
        self.output.write(&[b"RIFF\0\0\0\0", start].concat())?;
        self.list_start = self.output.position();
        self.output.write(b"LIST\0\0\0\0movi")
    }

    fn end_part(&mut self) -> Result<()> {
        for stream in 0..self.streams.len() {
            self.write_index(stream)?;
        }
        self.close(self.list_start)?;
        if self.part_start == 0 {
            let rows = self.entries.iter().flat_map(|entry| {
                let flags = u32::from(entry.is_key) << 4;
                words(&[entry.id, flags, entry.offset, entry.size])
            });
            let index = Chunk::new(b"idx1", Vec::from_iter(rows));
            self.output.write(&index.to_bytes())?;
            let frames = self.frames();
            self.main_header.set_word(FRAMES_IN_FIRST_PART, frames)?;
        }
        self.entries.clear();
        self.close(self.part_start)
    }

    /// Fills in the size of the chunk at `start`, which ends here.
    fn close(&mut self, start: u64) -> Result<()> {
        let size = u32::try_from(self.output.position() - start - 8)?;
        self.output.patch(start + 4, &size.to_le_bytes())
    }

    fn write_index(&mut self, stream: usize) -> Result<()> {
        const INDEX_OF_CHUNKS: u32 = 2 | 1 << 24;
        let entries = Vec::from_iter(self.entries.iter().filter(|entry| entry.stream == stream));
        if entries.is_empty() {
            return Ok(());
        }
        let count = entries.len() as u32;
        let length = match self.streams[stream].header.word(SAMPLE_SIZE)? {
            0 => count,
            sample_size => entries.iter().map(|entry| entry.size).sum::<u32>() / sample_size,
        };
        let mut body = words(&[INDEX_OF_CHUNKS, count, self.totals[stream].id]);
        body.extend(self.base().to_le_bytes());
        body.extend([0; 4]);
        for entry in entries {
            let size_and_flag = entry.size | u32::from(!entry.is_key) << 31;
            body.extend(words(&[entry.offset + 8, size_and_flag]));
        }
        let id = FourCc::try_from(format!("ix{stream:02}").as_bytes())?;
        let index = Chunk::new(&id, body).to_bytes();

        let totals = &mut self.totals[stream];
        ensure!(
            totals.super_index.len() < MAX_PARTS,
            "The output is past the limit of {MAX_PARTS} GiB for AVI."
        );
        let mut row = self.output.position().to_le_bytes().to_vec();
        row.extend(words(&[index.len() as u32, length]));
        totals.super_index.push(row);
        totals.length = totals.length.saturating_add(length);
        self.output.write(&index)
    }

    fn frames(&self) -> u32 {
        let first_video = self.streams.iter().position(AviStream::is_video);
        first_video.map_or(0, |stream| self.totals[stream].chunks)
    }

    /// Builds the `hdrl` list. Its size is constant, so that it can be overwritten at the end.
    fn headers(&self) -> Result<Vec<u8>> {
        const INDEX_OF_INDEXES: u32 = 4;
        let mut headers = vec![self.main_header.clone()];
        for (stream, totals) in self.streams.iter().zip(&self.totals) {
            let parts = totals.super_index.len() as u32;
            let mut index = words(&[INDEX_OF_INDEXES, parts, totals.id, 0, 0, 0]);
            index.extend(totals.super_index.concat());
            index.resize(24 + 16 * MAX_PARTS, 0);
            let mut header = stream.header.clone();
            header.set_word(SUGGESTED_BUFFER_SIZE, totals.largest_chunk)?;
            if stream.is_video() || totals.length < header.word(LENGTH)? {
                header.set_word(LENGTH, totals.length)?;
            }
            let own = [header, stream.format.clone(), Chunk::new(b"indx", index)];
            headers.push(Chunk::list(b"strl", &[&own[..], &stream.others].concat()));
        }
        let mut extended = words(&[self.frames()]);
        extended.resize(248, 0);
        headers.push(Chunk::list(b"odml", &[Chunk::new(b"dmlh", extended)]));
        Ok(Chunk::list(b"hdrl", &headers).to_bytes())
    }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
