//! Matroska and WebM.

mod ebml;
mod id;
pub mod live;
mod metadata;
mod read;
mod stream;
mod track;
mod video;
mod write;

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use ebml::Element;
use frame::time::SECOND;
pub use metadata::may_keep_attachment;
use read::{Block, Item, Reader};
pub use stream::salvaged_stream;
use write::Writer;

use super::checks::DataKind;
use super::video::Remuxer;
use super::{Clock, Description, Frame, Replacement, Timing, VideoTrack, checks};
use crate::file::{Output, Source};
use crate::summary::Tally;
use crate::{TrackKind, TrackSummary, hidden_images, location};

pub struct Matroska {
    source: Source,
    /// The EBML header, followed by the segment's top-level elements other than clusters and
    /// indexes.
    headers: Vec<Element>,
    /// The tracks that go into the output.
    tracks: Vec<Track>,
}

struct Track {
    number: u64,
    is_video: bool,
    blocks: u64,
    tally: Tally,
    entry: Element,
}

/// A summary of one track's blocks.
#[derive(Default)]
struct BlockStats {
    count: u64,
    tally: Tally,
    first_time: Option<i64>,
    last_time: i64,
    have_additions: bool,
    have_image: bool,
    have_location: bool,
}

impl BlockStats {
    fn add(&mut self, block: &Block, kind: u64) -> Result<()> {
        let Timing { time, duration } = block.timing;
        self.count += 1;
        if kind != track::VIDEO || !block.is_empty() {
            self.tally.add(time, block.packets());
        }
        self.first_time.get_or_insert(time);
        self.last_time = (self.last_time).max(time.saturating_add_unsigned(duration.unwrap_or(0)));
        self.have_additions |= block.element.id == id::BLOCK_GROUP
            && block.element.find(&[id::BLOCK_ADDITIONS])?.is_some();
        let data = &block.element.body;
        self.have_image |= kind != track::VIDEO && hidden_images::contains_image(data);
        self.have_location |= !matches!(kind, track::VIDEO | track::AUDIO) && location::is_in(data);
        Ok(())
    }

    /// Estimates the track's end, assuming that the last block has the average duration.
    fn end(&self) -> f64 {
        let (first, last) = (self.first_time.unwrap_or(0) as f64, self.last_time as f64);
        last + (last - first) / (self.count.max(2) - 1) as f64
    }
}

impl Matroska {
    pub fn open(source: Source) -> Result<Self> {
        let (mut reader, mut kinds) = (Reader::new(&source)?, HashMap::new());
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut blocks: HashMap<u64, BlockStats> = HashMap::new();
        for item in reader.by_ref() {
            match item? {
                // A live stream may repeat its headers.
                Item::Header(new) if new.id != id::TAGS && !seen.insert(new.id) => {}
                Item::Header(header) => {
                    for entry in track_entries(&header)? {
                        kinds.insert(track::number(&entry)?, track::kind(&entry)?);
                    }
                    found.push(header);
                }
                Item::Block(block) => {
                    let kind = kinds.get(&block.track).copied().unwrap_or(0);
                    blocks.entry(block.track).or_default().add(&block, kind)?
                }
            }
        }
        reader.report_trailer();
        let info = found.iter_mut().find(|header| header.id == id::INFO);
        if let Some(info) = info.filter(|_| reader.has_unknown_size) {
            let seconds = timestamp_scale(info)? as f64 / 1e9;
            let end = blocks.values().map(BlockStats::end).fold(0.0, f64::max);
            let stated = info.float(&[id::DURATION])?;
            checks::check_duration(stated * seconds, end * seconds, &source)?;
            if source.salvage {
                *info = info.with(&[Element::new(id::DURATION, end.to_be_bytes().to_vec())])?;
            }
        }

        let list = (found.iter().find(|header| header.id == id::TRACKS))
            .context("The file is damaged: it lists no tracks.")?;
        let tracks = read_tracks(list, blocks, &source)?;
        let mut unique_ids = Vec::new();
        for video in tracks.iter().filter(|track| track.is_video) {
            unique_ids.extend(video.entry.number(&[id::TRACK_UID])?);
        }
        let mut headers = Vec::new();
        for header in found {
            headers.extend(metadata::sanitize(header, &unique_ids, &source)?);
        }
        Ok(Self {
            source,
            headers,
            tracks,
        })
    }

    fn video_tracks(&self) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(|track| track.is_video)
    }

    fn headers_for(&self, replacements: &[Replacement]) -> Result<Vec<Element>> {
        let (mut entries, mut replacements) = (Vec::new(), replacements.iter());
        for track in &self.tracks {
            entries.push(
                match track.is_video.then(|| replacements.next()).flatten() {
                    Some(new) => {
                        track::describe(&track.entry, &new.parameters, &*self.source.observer)?
                    }
                    None => track.entry.clone(),
                },
            );
        }
        let headers = self.headers.iter().map(|header| match header.id {
            id::TRACKS => Element::parent(id::TRACKS, &entries),
            _ => header.clone(),
        });
        Ok(headers.collect())
    }
}

/// Returns none unless `header` is the list of tracks.
fn track_entries(header: &Element) -> Result<Vec<Element>> {
    let mut entries = match header.id {
        id::TRACKS => header.children()?,
        _ => Vec::new(),
    };
    entries.retain(|entry| entry.id == id::TRACK_ENTRY);
    checks::check_track_count(entries.len())?;
    Ok(entries)
}

/// Returns the nanoseconds in one unit of the timestamps.
fn timestamp_scale(info: &Element) -> Result<u64> {
    Ok(info.number(&[id::TIMESTAMP_SCALE])?.unwrap_or(1_000_000))
}

fn read_tracks(
    list: &Element,
    mut blocks: HashMap<u64, BlockStats>,
    source: &Source,
) -> Result<Vec<Track>> {
    let (mut tracks, observer) = (Vec::<Track>::new(), &*source.observer);
    for entry in track_entries(list)? {
        let kind = track::kind(&entry)?;
        let number = track::number(&entry)?;
        // With a duplicate number, unfiltered video blocks could be copied as another track's.
        ensure!(
            tracks.iter().all(|track| track.number != number),
            "The file is damaged: two tracks have the number {number}."
        );
        let (own, is_video) = (
            blocks.remove(&number).unwrap_or_default(),
            track::is_video(&entry)?,
        );
        let entry = match is_video {
            true => metadata::without_images(&entry, observer)?,
            false => metadata::sanitize_copied(&entry, source)?,
        };
        if !track::is_of_known_kind(&entry)? {
            hidden_images::report_dropped(format!("track {number} of an unknown kind"), observer);
        } else if !is_video && (own.have_image || hidden_images::contains_image(&entry.body)) {
            checks::report_track_with_image(number, observer);
        } else if matches!(kind, track::VIDEO | track::AUDIO)
            || checks::keeps_data_track(
                DataKind::new(kind == track::SUBTITLES, own.have_location),
                source,
            )
        {
            if is_video && own.have_additions {
                observer.warn_dropped(
                    "the block additions of each frame, such as an alpha channel or HDR10+",
                );
            }
            tracks.push(Track {
                number,
                is_video,
                blocks: own.count,
                tally: own.tally,
                entry,
            });
        }
    }
    ensure!(
        blocks.is_empty() || source.salvage,
        "The file is damaged: a block belongs to no track."
    );
    Ok(tracks)
}

fn excerpt(ebml: &Element, entry: &Element) -> Bytes {
    let tracks = Element::parent(id::TRACKS, std::slice::from_ref(entry));
    let cluster = Element::parent(id::CLUSTER, &[Element::from_number(id::TIMESTAMP, 0)]);
    let segment = Element::parent(id::SEGMENT, &[tracks, cluster]);
    [ebml.to_bytes(), segment.to_bytes()].concat().into()
}

/// The blocks of the track with this `number`, and any error.
fn blocks_of(source: &Source, number: u64) -> Result<impl Iterator<Item = Result<Block>> + use<>> {
    let blocks = Reader::new(source)?.blocks();
    Ok(blocks.filter(move |block| !block.as_ref().is_ok_and(|block| block.track != number)))
}

fn video_track(
    source: &Source,
    ebml: &Element,
    entry: &Element,
    frames: u64,
    clock: &Clock,
) -> Result<VideoTrack> {
    let (number, decode) = (track::number(entry)?, track::frame_decoder(entry)?);
    let packets = blocks_of(source, number)?.map(move |block| {
        let block = block?;
        Ok(Frame {
            timing: block.timing,
            is_key: block.is_key()?,
            data: decode(&block.frame()?)?,
        })
    });
    Ok(VideoTrack {
        id: number,
        frames,
        description: Description {
            clock: clock.clone(),
            ..track::read_description(entry)?
        },
        excerpt: excerpt(ebml, entry),
        packets: Box::new(packets),
    })
}

/// Reads up to the first frame. Returns the EBML header, the video tracks' entries and their clock.
fn read_start(source: &Source) -> Result<(Element, Vec<Element>, Clock)> {
    let (mut ebml, mut info) = (
        Element::parent(id::EBML, &[]),
        Element::parent(id::INFO, &[]),
    );
    let (mut videos, mut first_block, mut first_frame) = (Vec::new(), i64::MAX, 0);
    for item in Reader::new(source)? {
        match item? {
            Item::Header(header) if header.id == id::EBML => ebml = header,
            Item::Header(header) if header.id == id::INFO => info = header,
            Item::Header(header) if videos.is_empty() => {
                videos = track_entries(&header)?;
                videos.retain(|entry| track::is_video(entry).unwrap_or(false));
            }
            Item::Header(_) => {}
            Item::Block(block) => {
                (first_block, first_frame) =
                    (first_block.min(block.timing.time), block.timing.time);
                if videos.first().map(track::number).transpose()? == Some(block.track) {
                    break;
                }
            }
        }
    }
    let clock = Clock::new([timestamp_scale(&info)?, SECOND as u64]);
    let [first_frame, first_block] = [first_frame, first_block].map(|time| clock.to_time(time));
    Ok((ebml, videos, clock.starting_at(first_frame, first_block)))
}

pub fn videos(source: &Source) -> Result<Vec<VideoTrack>> {
    let (ebml, entries, clock) = read_start(source)?;
    let open = |entry| video_track(source, &ebml, entry, 0, &clock);
    entries.iter().map(open).collect()
}

/// The first video's alpha channel, if it is a second stream beside the frames, as in VP8 and VP9.
pub fn alpha_track(source: &Source) -> Result<Option<VideoTrack>> {
    let (ebml, entries, clock) = read_start(source)?;
    let Some(entry) = entries.first() else {
        return Ok(None);
    };
    if entry.number(&[id::VIDEO, id::ALPHA_MODE])? != Some(1) {
        return Ok(None);
    }
    let mut track = video_track(source, &ebml, entry, 0, &clock)?;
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
    let addition = match block.element.id {
        id::BLOCK_GROUP => block.element.find(&path)?,
        _ => None,
    };
    Ok(Frame {
        timing: block.timing,
        // The block's flag is that of the colours, whose key frames may be elsewhere.
        is_key: false,
        data: addition.context("A frame has no alpha channel.")?.body,
    })
}

impl Remuxer for Matroska {
    fn videos(&self) -> Result<Vec<VideoTrack>> {
        let ebml = self.headers.first().context("The file has no headers.")?;
        let (_, _, clock) = read_start(&self.source)?;
        let open =
            |video: &Track| video_track(&self.source, ebml, &video.entry, video.blocks, &clock);
        self.video_tracks().map(open).collect()
    }

    fn summary(&self) -> Result<Vec<TrackSummary>> {
        let none = Element::parent(id::INFO, &[]);
        let info = self.headers.iter().find(|header| header.id == id::INFO);
        let clock = Clock::new([timestamp_scale(info.unwrap_or(&none))?, SECOND as u64]);
        let summarize = |track: &Track| {
            let kind = match track::kind(&track.entry)? {
                track::VIDEO => TrackKind::Video,
                track::AUDIO => TrackKind::Audio,
                track::SUBTITLES => TrackKind::Subtitles,
                _ => TrackKind::Data,
            };
            Ok(track.tally.summary(kind, &clock))
        };
        self.tracks.iter().map(summarize).collect()
    }

    /// Writes a new frame at the position of each old one, which keeps the tracks interleaved.
    fn write(&self, mut replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
        let mut writer = Writer::new(output, &self.headers_for(&replacements)?)?;
        for block in Reader::new(&self.source)?.blocks() {
            let block = block?;
            let is_its_track = |track: &Track| track.number == block.track;
            match self.video_tracks().position(is_its_track) {
                None if self.tracks.iter().any(is_its_track) => writer.copy(&block)?,
                None => {}
                Some(index) => {
                    let Replacement { parameters, frames } = &mut replacements[index];
                    if let Some(frame) = frames.next() {
                        writer.add_frame(
                            block.track,
                            &track::strip_prores_header(parameters, frame?),
                        )?;
                    }
                }
            }
        }
        for (video, replacement) in self.video_tracks().zip(replacements) {
            for frame in replacement.frames {
                writer.add_frame(
                    video.number,
                    &track::strip_prores_header(&replacement.parameters, frame?),
                )?;
            }
        }
        writer.finish()
    }
}
