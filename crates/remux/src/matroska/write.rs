//! Writes a segment. Each key frame starts a cluster, and the Cues come last.

use anyhow::{Context, Result};

use super::block::{self, Block, KEY_FRAME};
use super::ebml::{self, Element};
use super::read::{Matroska, SegmentReader};
use super::{id, track};
use crate::file::Output;
use crate::{Frame, Replacement};

/// Some players hold a whole cluster in memory.
const MAX_CLUSTER_SIZE: u64 = 5 << 20;

/// Writes a new frame at the position of each old one, which keeps the tracks interleaved.
pub fn write(file: &Matroska, replacements: Vec<Replacement>, output: &mut Output) -> Result<()> {
    let mut replacements = replacements.into_iter();
    let mut videos = Vec::new();
    let mut entries = Vec::new();
    for track in &file.tracks {
        let replacement = track.is_video().then(|| replacements.next()).flatten();
        entries.push(match &replacement {
            Some(new) => track::describe(&track.entry, &new.parameters, &*file.source.observer)?,
            None => track.entry.clone(),
        });
        videos.push(replacement.map(|Replacement { parameters, frames }| {
            frames.map(move |frame| anyhow::Ok(track::strip_prores_header(&parameters, frame?)))
        }));
    }
    let headers = file.headers.iter().map(|header| match header.id {
        id::TRACKS => Element::parent(id::TRACKS, &entries),
        _ => header.clone(),
    });

    let mut writer = SegmentWriter::new(output, &Vec::from_iter(headers))?;
    for block in SegmentReader::new(&file.source)?.blocks() {
        let block = block?;
        let mut tracks = file.tracks.iter().zip(&mut videos);
        match tracks.find(|(track, _)| track.number == block.track) {
            Some((_, Some(frames))) => {
                if let Some(frame) = frames.next() {
                    writer.add_frame(block.track, &frame?)?;
                }
            }
            Some((track, None)) if !track.is_video() => writer.copy(&block)?,
            _ => {}
        }
    }
    for (track, frames) in file.tracks.iter().zip(videos) {
        for frame in frames.into_iter().flatten() {
            writer.add_frame(track.number, &frame?)?;
        }
    }
    writer.finish()
}

struct SegmentWriter<'a> {
    output: &'a mut Output,
    /// The offset of the segment's data, which seek and cue positions are relative to.
    segment: u64,
    /// The children of the SeekHead, one for each top-level element.
    seeks: Vec<Element>,
    cluster: Option<Cluster>,
    cues: Vec<u8>,
    previous_frame_time: i64,
}

#[derive(Clone, Copy)]
struct Cluster {
    position: u64,
    body: u64,
    time: i64,
}

impl<'a> SegmentWriter<'a> {
    fn new(output: &'a mut Output, headers: &[Element]) -> Result<Self> {
        let (ebml, headers) = headers.split_first().context("The file has no headers.")?;
        output.write(&ebml.to_bytes())?;
        let segment = begin(output, id::SEGMENT)?;
        let placeholders = vec![seek(id::CUES, 0); headers.len() + 1];
        output.write(&Element::parent(id::SEEK_HEAD, &placeholders).to_bytes())?;
        let mut writer = Self {
            output,
            segment,
            seeks: Vec::new(),
            cluster: None,
            cues: Vec::new(),
            previous_frame_time: 0,
        };
        for header in headers {
            writer.add_top_level(header)?;
        }
        Ok(writer)
    }

    fn add_top_level(&mut self, element: &Element) -> Result<()> {
        let position = self.output.position() - self.segment;
        self.seeks.push(seek(element.id, position));
        self.output.write(&element.to_bytes())
    }

    fn copy(&mut self, block: &Block) -> Result<()> {
        let cluster = self.cluster_for(block.timing.time)?;
        let moved = block.moved_to((block.timing.time - cluster.time).try_into()?)?;
        self.output.write(&moved.to_bytes())
    }

    fn add_frame(&mut self, track: u64, frame: &Frame) -> Result<()> {
        let time = frame.timing.time;
        if frame.is_key {
            self.end_cluster()?;
        }
        let cluster = self.cluster_for(time)?;
        if frame.is_key {
            self.cues.extend(cue_point(track, cluster).to_bytes());
        }
        let relative_time = (time - cluster.time).try_into()?;
        let block = |id, flags| block::build(id, track, relative_time, &[&[flags], &frame.data]);
        let element = match frame.timing.duration {
            None => block(id::SIMPLE_BLOCK, if frame.is_key { KEY_FRAME } else { 0 }),
            Some(duration) => {
                let duration = Element::from_number(id::BLOCK_DURATION, duration);
                let mut parts = vec![block(id::BLOCK, 0), duration];
                if !frame.is_key {
                    let distance = (self.previous_frame_time - time).to_be_bytes();
                    parts.push(Element::new(id::REFERENCE_BLOCK, distance.to_vec()));
                }
                Element::parent(id::BLOCK_GROUP, &parts)
            }
        };
        self.previous_frame_time = time;
        self.output.write(&element.to_bytes())
    }

    /// Returns the cluster for a block at `time`, which is a new one if the last cannot hold it.
    fn cluster_for(&mut self, time: i64) -> Result<Cluster> {
        if let Some(cluster) = self.cluster
            && i16::try_from(time - cluster.time).is_ok()
            && self.output.position() - cluster.body < MAX_CLUSTER_SIZE
        {
            return Ok(cluster);
        }
        self.end_cluster()?;
        let cluster = Cluster {
            position: self.output.position() - self.segment,
            body: begin(self.output, id::CLUSTER)?,
            time: time.max(0),
        };
        let timestamp = Element::from_number(id::TIMESTAMP, cluster.time as u64);
        self.output.write(&timestamp.to_bytes())?;
        self.cluster = Some(cluster);
        Ok(cluster)
    }

    fn end_cluster(&mut self) -> Result<()> {
        let cluster = self.cluster.take();
        cluster.map_or(Ok(()), |cluster| end(self.output, cluster.body))
    }

    fn finish(mut self) -> Result<()> {
        self.end_cluster()?;
        let cues = Element::new(id::CUES, std::mem::take(&mut self.cues));
        self.add_top_level(&cues)?;
        let seek_head = Element::parent(id::SEEK_HEAD, &self.seeks);
        self.output.patch(self.segment, &seek_head.to_bytes())?;
        end(self.output, self.segment)
    }
}

/// Begins an element whose size is not yet known, and returns where its body begins.
fn begin(output: &mut Output, id: u32) -> Result<u64> {
    output.write(&[&ebml::encode_id(id)[..], &ebml::wide_size(0)].concat())?;
    Ok(output.position())
}

fn end(output: &mut Output, body: u64) -> Result<()> {
    output.patch(body - 8, &ebml::wide_size(output.position() - body))
}

/// Builds an entry of the SeekHead. Its size is fixed, so that it can be overwritten.
fn seek(id: u32, position: u64) -> Element {
    let target = Element::new(id::SEEK_ID, ebml::encode_id(id));
    let position = Element::new(id::SEEK_POSITION, position.to_be_bytes().to_vec());
    Element::parent(id::SEEK, &[target, position])
}

fn cue_point(track: u64, cluster: Cluster) -> Element {
    let time = Element::from_number(id::CUE_TIME, cluster.time as u64);
    let track = Element::from_number(id::CUE_TRACK, track);
    let position = Element::from_number(id::CUE_CLUSTER_POSITION, cluster.position);
    let positions = Element::parent(id::CUE_TRACK_POSITIONS, &[track, position]);
    Element::parent(id::CUE_POINT, &[time, positions])
}
