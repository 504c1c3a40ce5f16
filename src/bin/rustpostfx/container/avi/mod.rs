//! AVI. A frame's time is its number among its stream's chunks, and an empty chunk is a pause.

mod riff;
mod write;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::codec::FourCc;
use super::io::{Fields, Output};
use super::{Coding, Film, Replacement, Source, Timing, VideoTrack};
use crate::orientation::Orientation;
use crate::thumbnail;
use riff::{Chunk, Walk};
use write::Writer;

pub struct Avi {
    source: Source,
    main_header: Chunk,
    streams: Vec<Stream>,
    metadata: Vec<Chunk>,
}

#[derive(Clone)]
struct Stream {
    header: Chunk,
    format: Chunk,
    others: Vec<Chunk>,
    /// The chunks that are not empty.
    frames: u64,
}

impl Stream {
    fn read(list: &Chunk) -> Result<Self> {
        let mut others = list.children()?;
        others.retain(|chunk| !matches!(&chunk.id, b"strh" | b"strf" | b"indx"));
        Ok(Self {
            header: list.get(b"strh")?,
            format: list.get(b"strf")?,
            others,
            frames: 0,
        })
    }

    fn fourcc(&self) -> Option<FourCc> {
        self.format.body.array(16).ok()
    }

    /// DivX stores its subtitles as video.
    fn is_video(&self) -> bool {
        self.header.body.starts_with(b"vids")
            && !matches!(&self.fourcc(), Some([b'D', b'X', b'S', _]))
    }

    fn size(&self) -> Result<[i32; 2]> {
        Ok([self.format.word(4)?, self.format.word(8)?].map(u32::cast_signed))
    }

    /// For uncompressed RGB that begins with the bottom row, the bytes in a row.
    fn upside_down_row(&self) -> Result<Option<usize>> {
        let ([width, height], bits) = (self.size()?, self.format.word(12)? >> 16);
        let row = (width.unsigned_abs() as usize * bits as usize).div_ceil(32) * 4;
        Ok((self.fourcc() == Some([0; 4]) && height > 0 && row > 0).then_some(row))
    }

    fn describe(&mut self, coding: &Coding) -> Result<()> {
        let fourcc = self.fourcc().filter(|_| coding.keeps_codec);
        let format = bitmap_header(self.size()?.map(i32::unsigned_abs), fourcc, coding)?;
        self.header.body = self.header.body.patched(4, &format.part(16, 4)?)?;
        // Uncompressed video may state a size for all frames.
        self.header = self.header.with_word(write::SAMPLE_SIZE, 0)?;
        self.format.body = format;
        self.others
            .retain(|chunk| matches!(&chunk.id, b"strn" | b"vprp"));
        Ok(())
    }
}

/// A BITMAPINFOHEADER, followed by the codec's configuration.
pub fn bitmap_header(
    [width, height]: [u32; 2],
    fourcc: Option<FourCc>,
    coding: &Coding,
) -> Result<Bytes> {
    let fourcc = fourcc
        .or(coding.codec.avi.copied())
        .context("AVI does not take the codec.")?;
    let planes_and_bits = 1 | u32::from(coding.bits_per_pixel) << 16;
    let words = [
        40 + coding.config.len() as u32,
        width,
        height,
        planes_and_bits,
    ];
    let start = words.map(u32::to_le_bytes).concat();
    Ok([&start[..], &fourcc, &[0; 20], &coding.config]
        .concat()
        .into())
}

impl Avi {
    pub fn open(source: Source) -> Result<Self> {
        let mut walk = Walk::new(&source)?;
        let headers = walk
            .next()
            .context("The file is damaged: it has no headers.")??;
        let (mut streams, mut metadata) = (Vec::new(), Vec::new());
        for chunk in headers.children()? {
            match &chunk.kind() {
                b"strl" => streams.push(Stream::read(&chunk)?),
                b"avih" | b"odml" => {}
                _ => metadata.push(chunk),
            }
        }
        ensure!(
            streams.len() <= 100,
            "The file is damaged: it lists {} streams.",
            streams.len()
        );
        for chunk in walk {
            let chunk = chunk?;
            match chunk.stream() {
                Some(number) => {
                    let stream = streams
                        .get_mut(number)
                        .context("The file is damaged: a chunk belongs to no stream.")?;
                    stream.frames += u64::from(!chunk.body.is_empty());
                }
                None => metadata.push(chunk),
            }
        }
        let name = |chunk: &Chunk| format!("the metadata \"{}\"", chunk.kind().escape_ascii());
        metadata.retain(|chunk| thumbnail::is_free_of(&chunk.body, name(chunk), &source.monitor));
        let is_interleaved_dv = |stream: &Stream| stream.header.body.starts_with(b"iavs");
        ensure!(
            !streams.iter().any(is_interleaved_dv),
            "DV with the sound inside its frames (type 1) is not supported."
        );
        Ok(Self {
            source,
            main_header: headers.get(b"avih")?,
            streams,
            metadata,
        })
    }

    fn video_streams(&self) -> impl Iterator<Item = (usize, &Stream)> {
        self.streams
            .iter()
            .enumerate()
            .filter(|(_, stream)| stream.is_video())
    }
}

impl Film for Avi {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        let open = |(number, stream): (usize, &Stream)| {
            let row = stream.upside_down_row()?;
            let upright = move |frame: Bytes| match row {
                Some(row) => Vec::from_iter(frame.chunks(row).rev()).concat().into(),
                None => frame,
            };
            let packets = Walk::new(&self.source)?
                .filter(move |chunk| {
                    !chunk
                        .as_ref()
                        .is_ok_and(|chunk| chunk.stream() != Some(number))
                })
                .zip(0..)
                .filter(|(chunk, _)| !chunk.as_ref().is_ok_and(|chunk| chunk.body.is_empty()))
                .map(move |(chunk, time)| Ok((Timing::at(time), upright(chunk?.body))));
            Ok(VideoTrack {
                id: number as u64,
                frames: stream.frames,
                orientation: Orientation::default(),
                packets: Box::new(packets),
            })
        };
        self.video_streams().map(open).collect()
    }

    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        let mut streams = self.streams.clone();
        let mut videos = Vec::from_iter(streams.iter().map(|_| None));
        for ((number, _), replacement) in self.video_streams().zip(replacements) {
            streams[number].describe(&replacement.coding)?;
            videos[number] = Some(replacement.frames.peekable());
        }
        let mut writer = Writer::new(output, &self.main_header, streams, &self.metadata)?;
        for chunk in Walk::new(&self.source)? {
            let chunk = chunk?;
            let Some(number) = chunk.stream().filter(|&number| number < videos.len()) else {
                continue;
            };
            let now = i64::from(writer.chunks_in(number));
            match &mut videos[number] {
                None => writer.add(number, &chunk, true)?,
                Some(frames) => {
                    let due = frames.next_if(|frame| {
                        !frame.as_ref().is_ok_and(|frame| frame.timing.time > now)
                    });
                    writer.add_frame(number, due.transpose()?)?;
                }
            }
        }
        for (number, frames) in videos.into_iter().enumerate() {
            for frame in frames.into_iter().flatten() {
                writer.add_frame(number, Some(frame?))?;
            }
        }
        writer.finish()
    }
}
