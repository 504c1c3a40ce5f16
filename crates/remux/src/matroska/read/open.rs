//! Reads a file's structure, and decides what may stay of it.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use frame::time::SECOND;

use super::segment::{Item, SegmentReader};
use crate::file::Source;
use crate::matroska::block::Block;
use crate::matroska::ebml::Element;
use crate::matroska::{id, metadata, track};
use crate::privacy::tracks;
use crate::track::summary::PacketCount;
use crate::{Clock, TrackKind, check_duration, hidden_images, location};

/// A Matroska file without its blocks.
pub struct Matroska {
    pub source: Source,
    /// The EBML header, and the segment's top-level elements other than clusters and indexes.
    pub headers: Vec<Element>,
    pub tracks: Vec<MatroskaTrack>,
}

/// A track that goes into the output.
pub struct MatroskaTrack {
    pub number: u64,
    pub kind: TrackKind,
    pub entry: Element,
    pub blocks: u64,
    pub tally: PacketCount,
}

impl MatroskaTrack {
    pub fn is_video(&self) -> bool {
        self.kind == TrackKind::Video
    }
}

/// What one track's blocks turn out to hold.
#[derive(Default)]
struct Findings {
    blocks: u64,
    tally: PacketCount,
    first_time: Option<i64>,
    last_time: i64,
    has_image: bool,
    has_location: bool,
}

impl Findings {
    fn add(&mut self, block: &Block, kind: Option<TrackKind>) {
        let is_video = kind == Some(TrackKind::Video);
        let time = block.timing.time;
        self.blocks += 1;
        if !is_video || !block.is_empty() {
            self.tally.add(time, block.packets());
        }
        self.first_time.get_or_insert(time);
        let end = time.saturating_add_unsigned(block.timing.duration.unwrap_or(0));
        self.last_time = self.last_time.max(end);
        if !is_video {
            let data = &block.element.body;
            self.has_image |= hidden_images::contains_image(data);
            self.has_location |= kind != Some(TrackKind::Audio) && location::is_in(data);
        }
    }

    /// Estimates the track's end, assuming that the last block has the average duration.
    fn end(&self) -> f64 {
        let first = self.first_time.unwrap_or(0) as f64;
        let last = self.last_time as f64;
        last + (last - first) / (self.blocks.max(2) - 1) as f64
    }
}

pub fn open(source: Source) -> Result<Matroska> {
    let mut reader = SegmentReader::new(&source)?;
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut kinds = HashMap::new();
    let mut all_findings: HashMap<u64, Findings> = HashMap::new();
    for item in reader.by_ref() {
        match item? {
            // A live stream may repeat its headers.
            Item::Header(header) if header.id != id::TAGS && !seen.insert(header.id) => {}
            Item::Header(header) => {
                for entry in track::entries(&header)? {
                    kinds.insert(track::number(&entry)?, track::kind(&entry)?);
                }
                found.push(header);
            }
            Item::Block(block) => {
                let kind = kinds.get(&block.track).copied().flatten();
                all_findings
                    .entry(block.track)
                    .or_default()
                    .add(&block, kind);
            }
        }
    }
    if reader.has_unknown_size
        && let Some(info) = found.iter_mut().find(|header| header.id == id::INFO)
    {
        let unit = timestamp_scale(Some(info))? as f64 / 1e9;
        let end = all_findings.values().map(Findings::end).fold(0.0, f64::max);
        check_duration(info.float(id::DURATION)? * unit, end * unit, &source)?;
        if source.salvage {
            *info = info.with(&[Element::new(id::DURATION, end.to_be_bytes().to_vec())])?;
        }
    }

    let list = found.iter().find(|header| header.id == id::TRACKS);
    let list = list.context("The file is damaged: it lists no tracks.")?;
    let tracks = select_tracks(list, all_findings, &source)?;
    let mut video_uids = Vec::new();
    for video in tracks.iter().filter(|track| track.is_video()) {
        video_uids.extend(video.entry.number(&[id::TRACK_UID])?);
    }
    let mut headers = Vec::new();
    for header in found {
        headers.extend(metadata::sanitize(header, &video_uids, &source)?);
    }
    Ok(Matroska {
        source,
        headers,
        tracks,
    })
}

/// Returns the nanoseconds in one unit of the timestamps.
fn timestamp_scale(info: Option<&Element>) -> Result<u64> {
    let scale = info.map_or(Ok(None), |info| info.number(&[id::TIMESTAMP_SCALE]))?;
    Ok(scale.unwrap_or(1_000_000))
}

/// Returns the clock of all tracks, given the segment's Info.
pub fn clock(info: Option<&Element>) -> Result<Clock> {
    Ok(Clock::new([timestamp_scale(info)?, SECOND as u64]))
}

fn select_tracks(
    list: &Element,
    mut all_findings: HashMap<u64, Findings>,
    source: &Source,
) -> Result<Vec<MatroskaTrack>> {
    let mut kept: Vec<MatroskaTrack> = Vec::new();
    for entry in track::entries(list)? {
        let number = track::number(&entry)?;
        // With a duplicate number, unfiltered video blocks could be copied as another track's.
        ensure!(
            kept.iter().all(|track| track.number != number),
            "The file is damaged: two tracks have the number {number}."
        );
        let findings = all_findings.remove(&number).unwrap_or_default();
        let kind = track::kind(&entry)?;
        let is_video = kind == Some(TrackKind::Video);
        let entry = if is_video {
            metadata::without_images(&entry, source)?
        } else {
            metadata::sanitize_copied(&entry, source)?
        };
        let Some(kind) = kind else {
            source.report_image(format!("track {number} of an unknown kind"));
            continue;
        };
        if !is_video && (findings.has_image || hidden_images::contains_image(&entry.body)) {
            tracks::report_image(number, source);
        } else if tracks::may_keep(
            kind,
            findings.has_location || location::is_in(&entry.body),
            source,
        ) {
            kept.push(MatroskaTrack {
                number,
                kind,
                entry,
                blocks: findings.blocks,
                tally: findings.tally,
            });
        }
    }
    ensure!(
        all_findings.is_empty() || source.salvage,
        "The file is damaged: a block belongs to no track."
    );
    Ok(kept)
}
