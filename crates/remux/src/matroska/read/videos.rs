//! Reads the video tracks.

use anyhow::{Context, Result};
use bytes::Bytes;
use frame::time::Time;

use super::frames::FrameStorage;
use super::open::{Matroska, clock};
use super::segment::{Item, SegmentReader};
use crate::file::Source;
use crate::matroska::block::Block;
use crate::matroska::ebml::Element;
use crate::matroska::{id, track};
use crate::{Clock, Description, Frame, Loss, TrackKind, VideoTrack};

/// What a file says up to its first frame.
struct Start {
    ebml: Element,
    video_entries: Vec<Element>,
    clock: Clock,
    stated_length: Option<Time>,
}

impl Start {
    fn read(source: &Source) -> Result<Self> {
        let is_video = |entry: &Element| matches!(track::kind(entry), Ok(Some(TrackKind::Video)));
        let mut ebml = Element::parent(id::EBML, &[]);
        let mut info = None;
        let mut video_entries = Vec::new();
        let mut first_block = i64::MAX;
        let mut first_frame = 0;
        for item in SegmentReader::new(source)? {
            match item? {
                Item::Header(header) if header.id == id::EBML => ebml = header,
                Item::Header(header) if header.id == id::INFO => info = Some(header),
                Item::Header(header) if video_entries.is_empty() => {
                    video_entries = track::entries(&header)?;
                    video_entries.retain(is_video);
                }
                Item::Header(_) => {}
                Item::Block(block) => {
                    first_block = first_block.min(block.timing.time);
                    first_frame = block.timing.time;
                    if video_entries.first().map(track::number).transpose()? == Some(block.track) {
                        break;
                    }
                }
            }
        }
        let clock = clock(info.as_ref())?;
        let length = info.and_then(|info| info.float(id::DURATION).ok());
        let length = length.map(|length| clock.to_time(length as i64));
        let first_frame = clock.to_time(first_frame);
        let first_block = clock.to_time(first_block);
        Ok(Self {
            ebml,
            video_entries,
            clock: clock.starting_at(first_frame, first_block),
            stated_length: length.filter(|&length| length > 0),
        })
    }

    fn track(&self, source: &Source, entry: &Element, frames: u64) -> Result<VideoTrack> {
        let number = track::number(entry)?;
        let storage = FrameStorage::of(entry)?;
        let observer = source.observer.clone();
        let packets = blocks_of(source, number)?.map(move |block| {
            let block = block?;
            if block.find_in_group(&[id::BLOCK_ADDITIONS])?.is_some() {
                observer.report(Loss::BlockAdditions);
            }
            Ok(Frame {
                timing: block.timing,
                is_key: block.is_key()?,
                data: storage.restore(&block.frame()?)?,
            })
        });
        Ok(VideoTrack {
            id: number,
            frames,
            description: Description {
                clock: self.clock.clone(),
                stated_length: self.stated_length,
                ..track::read_description(entry)?
            },
            excerpt: self.excerpt(entry),
            packets: Box::new(packets),
        })
    }

    fn excerpt(&self, entry: &Element) -> Bytes {
        let tracks = Element::parent(id::TRACKS, std::slice::from_ref(entry));
        let cluster = Element::parent(id::CLUSTER, &[Element::from_number(id::TIMESTAMP, 0)]);
        let segment = Element::parent(id::SEGMENT, &[tracks, cluster]);
        [self.ebml.to_bytes(), segment.to_bytes()].concat().into()
    }
}

pub fn video_tracks(file: &Matroska) -> Result<Vec<VideoTrack>> {
    let ebml = file.headers.first().context("The file has no headers.")?;
    let mut start = Start::read(&file.source)?;
    start.ebml = ebml.clone();
    let videos = file.tracks.iter().filter(|track| track.is_video());
    let tracks = videos.map(|video| start.track(&file.source, &video.entry, video.blocks));
    tracks.collect()
}

/// Reads only up to the first frame.
pub fn videos(source: &Source) -> Result<Vec<VideoTrack>> {
    let start = Start::read(source)?;
    let entries = start.video_entries.iter();
    entries.map(|entry| start.track(source, entry, 0)).collect()
}

/// The first video's alpha channel, if it is a second stream beside the frames, as in VP8 and VP9.
pub fn alpha_track(source: &Source) -> Result<Option<VideoTrack>> {
    let start = Start::read(source)?;
    let Some(entry) = start.video_entries.first() else {
        return Ok(None);
    };
    if entry.number(&[id::VIDEO, id::ALPHA_MODE])? != Some(1) {
        return Ok(None);
    }
    let mut track = start.track(source, entry, 0)?;
    let blocks = blocks_of(source, track.id)?;
    let mut packets = blocks.map(|block| alpha_frame(block?)).peekable();
    // FFmpeg also declares an alpha channel for codecs that have it within their frames.
    if packets.peek().is_none_or(Result::is_err) {
        return Ok(None);
    }
    track.description.is_alpha = true;
    track.packets = Box::new(packets);
    Ok(Some(track))
}

fn alpha_frame(block: Block) -> Result<Frame> {
    let path = [id::BLOCK_ADDITIONS, id::BLOCK_MORE, id::BLOCK_ADDITIONAL];
    let addition = block.find_in_group(&path)?;
    Ok(Frame {
        timing: block.timing,
        // The block's flag is that of the colours, whose key frames may be elsewhere.
        is_key: false,
        data: addition.context("A frame has no alpha channel.")?.body,
    })
}

/// The blocks of the track with this `number`, and any error.
fn blocks_of(source: &Source, number: u64) -> Result<impl Iterator<Item = Result<Block>> + use<>> {
    let blocks = SegmentReader::new(source)?.blocks();
    Ok(blocks.filter(move |block| !block.as_ref().is_ok_and(|block| block.track != number)))
}
