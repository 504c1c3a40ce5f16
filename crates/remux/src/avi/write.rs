//! Writes OpenDML AVI: RIFF parts of a gigabyte, each with an index for every stream. The first
//! part also gets the legacy `idx1` index.

use anyhow::{Result, ensure};

use super::riff::Chunk;
use super::stream::{LENGTH, SAMPLE_SIZE, SUGGESTED_BUFFER_SIZE, Stream};
use crate::Frame;
use crate::codec::FourCc;
use crate::file::Output;

const PART_SIZE: u64 = 1 << 30;
const MAX_PARTS: usize = 1024;

// Fields of the main header.
const FLAGS: usize = 12;
const FRAMES_IN_FIRST_PART: usize = 16;
pub const FRAME_SIZE: [usize; 2] = [32, 36];
const HAS_INDEX: u32 = 0x10;
pub struct Writer<'a> {
    output: &'a mut Output,
    main_header: Chunk,
    streams: Vec<(Stream, Totals)>,
    /// The offsets of the current RIFF part and of its `movi` list.
    starts: [u64; 2],
    entries: Vec<Entry>,
}

#[derive(Default)]
struct Totals {
    id: FourCc,
    chunks: u32,
    /// The stream's duration, in its own time base.
    length: u32,
    largest_chunk: u32,
    /// One entry for each RIFF part.
    super_index: Vec<[u32; 4]>,
}

struct Entry {
    stream: usize,
    id: FourCc,
    /// The offset of the chunk's header from the `movi` list.
    offset: u32,
    size: u32,
    is_key: bool,
}

fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl<'a> Writer<'a> {
    pub fn new(
        output: &'a mut Output,
        main_header: &Chunk,
        streams: Vec<Stream>,
        metadata: &[Chunk],
    ) -> Result<Self> {
        let mut writer = Self {
            output,
            main_header: main_header.with_word(FLAGS, main_header.word(FLAGS)? | HAS_INDEX)?,
            streams: streams
                .into_iter()
                .map(|stream| (stream, Totals::default()))
                .collect(),
            starts: [0; 2],
            entries: Vec::new(),
        };
        let metadata = Vec::from_iter(metadata.iter().flat_map(Chunk::to_bytes));
        writer.begin_part(&[&b"AVI "[..], &writer.headers()?, &metadata].concat())?;
        Ok(writer)
    }

    pub fn chunks_in(&self, stream: usize) -> u32 {
        self.streams[stream].1.chunks
    }

    /// `None` writes an empty chunk, which repeats the previous frame.
    pub fn add_frame(&mut self, stream: usize, frame: Option<Frame>) -> Result<()> {
        let (data, is_key) = frame
            .map(|frame| (frame.data, frame.is_key))
            .unwrap_or_default();
        let [tens, ones] = digits(stream);
        self.add(stream, &Chunk::new(&[tens, ones, b'd', b'c'], data), is_key)
    }

    pub fn add(&mut self, stream: usize, chunk: &Chunk, is_key: bool) -> Result<()> {
        if self.output.position() - self.starts[0] > PART_SIZE {
            self.end_part()?;
            self.begin_part(b"AVIX")?;
        }
        let (id, size) = (chunk.id, chunk.body.len().try_into()?);
        let offset = (self.output.position() - self.base()).try_into()?;
        self.entries.push(Entry {
            stream,
            id,
            offset,
            size,
            is_key,
        });
        let totals = &mut self.streams[stream].1;
        (totals.id, totals.chunks) = (id, totals.chunks + 1);
        totals.largest_chunk = totals.largest_chunk.max(size);
        self.output.write(&chunk.to_bytes())
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_part()?;
        self.output.patch(12, &self.headers()?)
    }

    /// Returns the position of the `movi` FourCC, which index offsets are relative to.
    fn base(&self) -> u64 {
        self.starts[1] + 8
    }

    fn begin_part(&mut self, start: &[u8]) -> Result<()> {
        self.starts[0] = self.output.position();
        self.output.write(&[b"RIFF\0\0\0\0", start].concat())?;
        self.starts[1] = self.output.position();
        self.output.write(b"LIST\0\0\0\0movi")
    }

    fn end_part(&mut self) -> Result<()> {
        for stream in 0..self.streams.len() {
            self.write_index(stream)?;
        }
        self.close(self.starts[1])?;
        if self.starts[0] == 0 {
            let rows = (self.entries.iter()).flat_map(|e| {
                [
                    u32::from_le_bytes(e.id),
                    u32::from(e.is_key) << 4,
                    e.offset,
                    e.size,
                ]
            });
            self.output
                .write(&Chunk::new(b"idx1", words(rows)).to_bytes())?;
            self.main_header = self
                .main_header
                .with_word(FRAMES_IN_FIRST_PART, self.frames())?;
        }
        self.entries.clear();
        self.close(self.starts[0])
    }

    fn close(&mut self, start: u64) -> Result<()> {
        let size = u32::try_from(self.output.position() - start - 8)?;
        self.output.patch(start + 4, &size.to_le_bytes())
    }

    fn write_index(&mut self, number: usize) -> Result<()> {
        const INDEX_OF_CHUNKS: u32 = 2 | 1 << 24;
        let (base, position) = (self.base(), self.output.position());
        let (stream, totals) = &mut self.streams[number];
        let entries = Vec::from_iter(self.entries.iter().filter(|entry| entry.stream == number));
        if entries.is_empty() {
            return Ok(());
        }
        let count = entries.len() as u32;
        let length = match stream.header.word(SAMPLE_SIZE)? {
            0 => count,
            sample_size => entries.iter().map(|entry| entry.size).sum::<u32>() / sample_size,
        };
        let header = [
            INDEX_OF_CHUNKS,
            count,
            u32::from_le_bytes(totals.id),
            base as u32,
            (base >> 32) as u32,
            0,
        ];
        let rows = (entries.iter()).flat_map(|entry| {
            [
                entry.offset + 8,
                entry.size | u32::from(!entry.is_key) << 31,
            ]
        });
        let [tens, ones] = digits(number);
        let index = Chunk::new(
            &[b'i', b'x', tens, ones],
            words(header.into_iter().chain(rows)),
        )
        .to_bytes();
        ensure!(
            totals.super_index.len() < MAX_PARTS,
            "The output is past the limit of {MAX_PARTS} GiB for AVI."
        );
        totals.super_index.push([
            position as u32,
            (position >> 32) as u32,
            index.len() as u32,
            length,
        ]);
        totals.length = totals.length.saturating_add(length);
        self.output.write(&index)
    }

    fn frames(&self) -> u32 {
        let first_video = self.streams.iter().find(|(stream, _)| stream.is_video());
        first_video.map_or(0, |(_, totals)| totals.chunks)
    }

    /// Builds the `hdrl` list. Its size is constant, so that it can be overwritten at the end.
    fn headers(&self) -> Result<Vec<u8>> {
        const INDEX_OF_INDEXES: u32 = 4;
        let mut headers = vec![self.main_header.clone()];
        for (stream, totals) in &self.streams {
            let parts = totals.super_index.len() as u32;
            let mut index = words([
                INDEX_OF_INDEXES,
                parts,
                u32::from_le_bytes(totals.id),
                0,
                0,
                0,
            ]);
            index.extend(words(totals.super_index.concat()));
            index.resize(24 + 16 * MAX_PARTS, 0);
            let mut header = stream
                .header
                .with_word(SUGGESTED_BUFFER_SIZE, totals.largest_chunk)?;
            if stream.is_video() || totals.length < header.word(LENGTH)? {
                header = header.with_word(LENGTH, totals.length)?;
            }
            let own = [header, stream.format.clone(), Chunk::new(b"indx", index)];
            headers.push(Chunk::list(b"strl", &[&own[..], &stream.others].concat()));
        }
        let mut extended = words([self.frames()]);
        extended.resize(248, 0);
        headers.push(Chunk::list(b"odml", &[Chunk::new(b"dmlh", extended)]));
        Ok(Chunk::list(b"hdrl", &headers).to_bytes())
    }
}

fn digits(stream: usize) -> [u8; 2] {
    [stream / 10, stream % 10].map(|digit| b'0' + digit as u8)
}
