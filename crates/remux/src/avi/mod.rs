//! AVI. A frame's timestamp is its index among its stream's chunks, and an empty chunk repeats the
//! previous frame.

mod palette;
mod riff;
mod stream;
mod write;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use palette::Palette;
use riff::{Chunk, Reader};
use stream::Stream;
pub use stream::{bitmap_header, read_bitmap_header};
use write::Writer;

use super::video::Remuxer;
use super::{Description, Frame, Replacement, Timing, VideoTrack, checks};
use crate::file::{Output, Source};
use crate::{TrackSummary, hidden_images, location};

pub struct Avi {
    source: Source,
    main_header: Chunk,
    streams: Vec<Stream>,
    metadata: Vec<Chunk>,
}

impl Avi {
    pub fn open(source: Source) -> Result<Self> {
        let mut reader = Reader::new(&source)?;
        let (main_header, mut streams, mut metadata) = read_headers(&mut reader)?;
        let observer = &*source.observer;
        for chunk in reader.by_ref() {
            let chunk = chunk?;
            match chunk.stream() {
                Some(number) => (streams.get_mut(number))
                    .context("The file is damaged: a chunk belongs to no stream.")?
                    .count(&chunk),
                None if &chunk.id == b"idx1" => {
                    let rows = chunk.body.as_chunks::<16>().0.iter();
                    for row in rows.filter(|row| !riff::is_palette_change(*row)) {
                        let stream =
                            riff::stream_of(row).and_then(|number| streams.get_mut(number));
                        stream
                            .into_iter()
                            .for_each(|stream| stream.indexed_chunks += 1);
                    }
                }
                None => metadata.push(chunk),
            }
        }
        metadata.retain(|_| !source.strip_metadata);
        let metadata = Vec::from_iter(metadata.iter().filter_map(|chunk| sanitize(chunk, &source)));
        let is_interleaved_dv = |stream: &Stream| stream.header.body.starts_with(b"iavs");
        ensure!(
            !streams.iter().any(is_interleaved_dv),
            "Type 1 DV, which has its audio inside the video frames, is not supported."
        );
        for (number, stream) in streams.iter_mut().enumerate() {
            stream.strip(&source);
            stream.others = Vec::from_iter(
                stream
                    .others
                    .iter()
                    .filter_map(|chunk| sanitize(chunk, &source)),
            );
            if stream.is_video() {
                stream.check_length(reader.has_unknown_size, &source)?;
            } else if !stream.is_of_known_kind() {
                hidden_images::report_dropped(
                    format!("stream {number} of an unknown kind"),
                    observer,
                );
            } else if stream.has_image {
                checks::report_track_with_image(number, observer);
            }
            // Streams are identified by position, so a dropped stream keeps its header, without the
            // image.
            if hidden_images::contains_image(&stream.format.body) {
                stream.format.body.truncate(stream::BITMAP_HEADER);
            }
        }
        if reader.has_trailer {
            checks::report_trailer(observer);
        }
        Ok(Self {
            source,
            main_header,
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

/// Returns the main header, the streams, and the other chunks of the `hdrl` list.
fn read_headers(reader: &mut Reader) -> Result<(Chunk, Vec<Stream>, Vec<Chunk>)> {
    let headers = reader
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
    Ok((headers.get(b"avih")?, streams, metadata))
}

/// Removes metadata that may contain an image or, on request, a place. An `INFO` list is checked tag by tag.
fn sanitize(chunk: &Chunk, source: &Source) -> Option<Chunk> {
    let observer = &*source.observer;
    let sanitize_chunk = |chunk: &Chunk| {
        let name = format!("the metadata \"{}\"", chunk.kind().escape_ascii());
        let kept = match &chunk.id {
            b"LIST" => {
                hidden_images::may_keep(&chunk.body, name, observer).then(|| chunk.body.clone())
            }
            _ => hidden_images::strip_images(&chunk.body, name, observer),
        };
        let kept =
            kept.filter(|_| location::may_keep(source, || location::is_tag(&chunk.kind())))?;
        Some(Chunk::new(&chunk.id, location::strip(kept, source)?))
    };
    match chunk.children() {
        Ok(tags) if &chunk.id == b"LIST" && &chunk.kind() == b"INFO" => Some(Chunk::list(
            b"INFO",
            &Vec::from_iter(tags.iter().filter_map(sanitize_chunk)),
        )),
        _ => sanitize_chunk(chunk),
    }
}

fn excerpt(main_header: &Chunk, stream: &Stream) -> Bytes {
    let headers = Chunk::list(b"hdrl", &[main_header.clone(), stream.list.clone()]);
    let file = Chunk::list(b"AVI ", &[headers, Chunk::list(b"movi", &[])]);
    Chunk::new(b"RIFF", file.body).to_bytes().into()
}

fn video_track(
    source: &Source,
    main_header: &Chunk,
    number: usize,
    stream: &Stream,
) -> Result<VideoTrack> {
    let row = stream.bottom_up_stride()?;
    let flip = move |frame: Bytes| match row {
        Some(row) => Vec::from_iter(frame.chunks(row).rev()).concat().into(),
        None => frame,
    };
    let format = read_bitmap_header(&stream.format.body).ok();
    let mut palette = format.as_ref().and_then(Palette::of);
    let mut times = 0..;
    let mut to_frame = move |chunk: Chunk| {
        if chunk.stream() != Some(number) {
            return Ok(None);
        }
        if chunk.is_palette_change() {
            palette
                .iter_mut()
                .try_for_each(|palette| palette.change(&chunk.body))?;
            return Ok(None);
        }
        let Some(time) = times.next().filter(|_| !chunk.body.is_empty()) else {
            return Ok(None);
        };
        let mut data = flip(chunk.body);
        if let Some(palette) = &palette {
            data = palette.complete(data);
        }
        Ok(Some(Frame {
            timing: Timing::at(time),
            // Only the index has this flag.
            is_key: false,
            data,
        }))
    };
    let packets =
        Reader::new(source)?.filter_map(move |chunk| chunk.and_then(&mut to_frame).transpose());
    Ok(VideoTrack {
        id: number as u64,
        frames: stream.tally.packets,
        description: Description {
            clock: stream.clock()?,
            has_decoding_times: true,
            format,
            ..Description::default()
        },
        excerpt: excerpt(main_header, stream),
        packets: Box::new(packets),
    })
}

pub fn videos(source: &Source) -> Result<Vec<VideoTrack>> {
    let (main_header, streams, _) = read_headers(&mut Reader::new(source)?)?;
    let videos = (streams.iter().enumerate()).filter(|(_, stream)| stream.is_video());
    videos
        .map(|(number, stream)| video_track(source, &main_header, number, stream))
        .collect()
}

impl Remuxer for Avi {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        let open = |(number, stream)| video_track(&self.source, &self.main_header, number, stream);
        self.video_streams().map(open).collect()
    }

    /// A stream with no chunks is left out, since that is how a dropped stream is written.
    fn summary(&self) -> Result<Vec<TrackSummary>> {
        let mut summaries = Vec::new();
        for stream in &self.streams {
            if stream.is_video() || stream.is_copied() && stream.tally.packets > 0 {
                summaries.push(stream.tally.summary(stream.kind(), &stream.clock()?));
            }
        }
        Ok(summaries)
    }

    fn write(&self, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        let (mut streams, mut main_header) = (self.streams.clone(), self.main_header.clone());
        let mut videos = Vec::from_iter(streams.iter().map(|_| None));
        for ((number, _), replacement) in self.video_streams().zip(replacements) {
            streams[number].describe(&replacement.parameters, &*self.source.observer)?;
            for (at, side) in write::FRAME_SIZE
                .into_iter()
                .zip(replacement.parameters.size.into_iter().flatten())
            {
                main_header = main_header.with_word(at, side)?;
            }
            videos[number] = Some(replacement.frames.peekable());
        }
        let mut writer = Writer::new(output, &main_header, streams, &self.metadata)?;
        for chunk in Reader::new(&self.source)? {
            let chunk = chunk?;
            let Some(number) = chunk.stream().filter(|&number| number < videos.len()) else {
                continue;
            };
            let now = i64::from(writer.chunks_in(number));
            match &mut videos[number] {
                None if self.streams[number].is_copied() => writer.add(number, &chunk, true)?,
                None => {}
                Some(_) if chunk.is_palette_change() => {}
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
