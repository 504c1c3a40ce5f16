//! Writes a segment. Each key frame starts a cluster, and the Cues come last.

use anyhow::{Context, Result};

use super::ebml::Element;
use super::read::{Block, KEY_FRAME};
use super::{ebml, id};
use crate::Frame;
use crate::file::Output;

/// Some players hold a whole cluster in memory.
const MAX_CLUSTER_SIZE: u64 = 5 << 20;

pub struct Writer<'a> {
    output: &'a mut Output,
    /// The offset of the segment's data, which seek and cue positions are relative to.
    segment: u64,
    /// The ID and position of each top-level element, for the SeekHead.
    seek_entries: Vec<(u32, u64)>,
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

impl<'a> Writer<'a> {
    pub fn new(output: &'a mut Output, headers: &[Element]) -> Result<Self> {
        let (ebml, headers) = headers.split_first().context("The file has no headers.")?;
        output.write(&ebml.to_bytes())?;
        let segment = begin(output, id::SEGMENT)?;
        output.write(&seek_head(&vec![(id::CUES, 0); headers.len() + 1]))?;
        let mut seek_entries = Vec::new();
        for header in headers {
            seek_entries.push((header.id, output.position() - segment));
            output.write(&header.to_bytes())?;
        }
        Ok(Self {
            output,
            segment,
            seek_entries,
            cluster: None,
            cues: Vec::new(),
            previous_frame_time: 0,
        })
    }

    pub fn copy(&mut self, block: &Block) -> Result<()> {
        let (_, relative_time) = self.cluster_for(block.timing.time)?;
        self.output
            .write(&block.moved_to(relative_time)?.to_bytes())
    }

    pub fn add_frame(&mut self, track: u64, frame: &Frame) -> Result<()> {
        let time = frame.timing.time;
        if frame.is_key {
            self.end_cluster()?;
        }
        let (cluster, relative_time) = self.cluster_for(time)?;
        if frame.is_key {
            let positions = [
                Element::from_number(id::CUE_TRACK, track),
                Element::from_number(id::CUE_CLUSTER_POSITION, cluster.position),
            ];
            let point = [
                Element::from_number(id::CUE_TIME, cluster.time as u64),
                Element::parent(id::CUE_TRACK_POSITIONS, &positions),
            ];
            self.cues
                .extend(Element::parent(id::CUE_POINT, &point).to_bytes());
        }

        let block = |id, flags: u8| {
            let parts: [&[u8]; 4] = [
                &ebml::encode_vint(track),
                &relative_time.to_be_bytes(),
                &[flags],
                &frame.data,
            ];
            Element::new(id, parts.concat())
        };
        let element = match frame.timing.duration {
            None => block(id::SIMPLE_BLOCK, if frame.is_key { KEY_FRAME } else { 0 }),
            Some(duration) => {
                let mut parts = vec![
                    block(id::BLOCK, 0),
                    Element::from_number(id::BLOCK_DURATION, duration),
                ];
                let reference = (self.previous_frame_time - time).to_be_bytes().to_vec();
                parts.extend((!frame.is_key).then(|| Element::new(id::REFERENCE_BLOCK, reference)));
                Element::parent(id::BLOCK_GROUP, &parts)
            }
        };
        self.previous_frame_time = time;
        self.output.write(&element.to_bytes())
    }

    /// Returns the cluster for a block at `time`, and the block's relative timestamp.
    fn cluster_for(&mut self, time: i64) -> Result<(Cluster, i16)> {
        if let Some(cluster) = self.cluster
            && let Ok(relative_time) = i16::try_from(time - cluster.time)
            && self.output.position() - cluster.body < MAX_CLUSTER_SIZE
        {
            return Ok((cluster, relative_time));
        }
        self.end_cluster()?;
        let cluster = Cluster {
            position: self.output.position() - self.segment,
            body: begin(self.output, id::CLUSTER)?,
            time: time.max(0),
        };
        self.output
            .write(&Element::from_number(id::TIMESTAMP, cluster.time as u64).to_bytes())?;
        self.cluster = Some(cluster);
        Ok((cluster, (time - cluster.time).try_into()?))
    }

    fn end_cluster(&mut self) -> Result<()> {
        (self.cluster.take()).map_or(Ok(()), |cluster| end(self.output, cluster.body))
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_cluster()?;
        self.seek_entries
            .push((id::CUES, self.output.position() - self.segment));
        self.output
            .write(&Element::new(id::CUES, self.cues).to_bytes())?;
        self.output
            .patch(self.segment, &seek_head(&self.seek_entries))?;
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

/// Builds the SeekHead. Its size depends only on the number of entries, so it can be overwritten.
fn seek_head(seek_entries: &[(u32, u64)]) -> Vec<u8> {
    let entries = seek_entries.iter().map(|&(id, position)| {
        let position = Element::new(id::SEEK_POSITION, position.to_be_bytes().to_vec());
        Element::parent(
            id::SEEK,
            &[Element::new(id::SEEK_ID, ebml::encode_id(id)), position],
        )
    });
    Element::parent(id::SEEK_HEAD, &Vec::from_iter(entries)).to_bytes()
}
