//! Reads the video streams.

use anyhow::Result;
use bytes::Bytes;

use super::open::{Avi, read_headers};
use super::palette::Palette;
use super::riff::{self, Chunk, ChunkReader};
use super::stream::AviStream;
use crate::file::Source;
use crate::track::bitmap_header;
use crate::{Description, Frame, Timing, VideoTrack};

/// Reads only the headers.
pub fn videos(source: &Source) -> Result<Vec<VideoTrack>> {
    tracks(&read_headers(&mut ChunkReader::new(source)?, source)?)
}

pub fn tracks(avi: &Avi) -> Result<Vec<VideoTrack>> {
    let numbers = (0..avi.streams.len()).filter(|&number| avi.streams[number].is_video());
    numbers.map(|number| track(avi, number)).collect()
}

fn track(avi: &Avi, number: usize) -> Result<VideoTrack> {
    let stream = &avi.streams[number];
    let stride = stream.bottom_up_stride()?;
    let format = bitmap_header::read(&stream.format.body).ok();
    let mut palette = format.as_ref().and_then(Palette::of);
    let mut times = 0..;
    let mut to_frame = move |chunk: Chunk| {
        if riff::stream_of(&chunk.id) != Some(number) {
            return Ok(None);
        }
        if riff::is_palette_change(&chunk.id) {
            if let Some(palette) = &mut palette {
                palette.change(&chunk.body)?;
            }
            return Ok(None);
        }
        let Some(time) = times.next().filter(|_| !chunk.body.is_empty()) else {
            return Ok(None);
        };
        let mut data = chunk.body;
        if let Some(stride) = stride {
            data = Vec::from_iter(data.chunks(stride).rev()).concat().into();
        }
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
    let chunks = ChunkReader::new(&avi.source)?;
    let packets = chunks.filter_map(move |chunk| chunk.and_then(&mut to_frame).transpose());
    Ok(VideoTrack {
        id: number as u64,
        frames: stream.tally.packets,
        description: Description {
            clock: stream.clock()?,
            has_decoding_times: true,
            format,
            ..Description::default()
        },
        excerpt: excerpt(&avi.main_header, stream),
        packets: Box::new(packets),
    })
}

fn excerpt(main_header: &Chunk, stream: &AviStream) -> Bytes {
    let headers = Chunk::list(b"hdrl", &[main_header.clone(), stream.list.clone()]);
    let file = Chunk::list(b"AVI ", &[headers, Chunk::list(b"movi", &[])]);
    Chunk::new(b"RIFF", file.body).to_bytes().into()
}
