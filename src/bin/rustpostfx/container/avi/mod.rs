//! AVI. A frame's time is its number among its stream's chunks, and an empty chunk is a pause.

mod riff;
mod stream;
mod write;

pub use stream::bitmap_header;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

use super::{Film, Replacement, Timing, VideoTrack};
use crate::file::{Output, Source};
use crate::orientation::Orientation;
use crate::thumbnail;
use riff::{Chunk, Walk};
use stream::Stream;
use write::Writer;

pub struct Avi {
    source: Source,
    main_header: Chunk,
    streams: Vec<Stream>,
    metadata: Vec<Chunk>,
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
        for chunk in walk.by_ref() {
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
        for (number, _) in (streams.iter().enumerate()).filter(|(_, s)| !s.is_of_known_kind()) {
            thumbnail::report(
                format!("stream {number} of an unknown kind"),
                &source.monitor,
            );
        }
        if walk.has_trailer {
            super::report_trailer(&source.monitor);
        }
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
                None if self.streams[number].is_of_known_kind() => {
                    writer.add(number, &chunk, true)?
                }
                None => {}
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
