//! Puts recordings that were joined end to end on one timeline, for salvaging.

use std::collections::HashMap;

use anyhow::Result;
use bytes::Bytes;

use crate::matroska::block::Block;
use crate::matroska::ebml::Element;
use crate::matroska::id;

/// What is known of the recordings so far.
#[derive(Default)]
pub struct Joins {
    first_tracks: Option<Element>,
    pub is_past_first: bool,
    /// Whether the current recording is known to have the tracks of the first.
    pub has_same_tracks: bool,
    /// Whether the next cluster is the first of a later recording.
    is_pending: bool,
    offset: i64,
    ends: HashMap<u64, TrackEnd>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct TrackEnd {
    latest: i64,
    shortest_step: Option<i64>,
}

impl Joins {
    pub fn begin_recording(&mut self) {
        self.is_past_first = true;
        self.is_pending = true;
        self.has_same_tracks = false;
    }

    pub fn add_tracks(&mut self, list: &Element) -> Result<()> {
        let first = self.first_tracks.get_or_insert_with(|| list.clone());
        self.has_same_tracks = codecs(first)? == codecs(list)?;
        Ok(())
    }

    pub fn add_block(&mut self, block: &Block) {
        let time = block.timing.time;
        let end = self.ends.entry(block.track).or_insert(TrackEnd {
            latest: time,
            shortest_step: None,
        });
        let step = (time - end.latest).abs();
        if step > 0 && end.shortest_step.is_none_or(|shortest| step < shortest) {
            end.shortest_step = Some(step);
        }
        end.latest = end.latest.max(time);
    }

    /// Returns a cluster's time on the common timeline.
    pub fn cluster_time(&mut self, timestamp: u64) -> i64 {
        const LIMIT: i64 = i64::MAX / 8;
        let time = (timestamp as i64).clamp(0, LIMIT);
        if std::mem::take(&mut self.is_pending) {
            let end = self.ends.values().max().copied().unwrap_or_default();
            self.offset = end.latest + end.shortest_step.unwrap_or(1) - time;
        }
        (time + self.offset).clamp(0, LIMIT)
    }
}

/// Returns what must be equal in two lists of tracks for their blocks to be interchangeable.
fn codecs(list: &Element) -> Result<Vec<Option<Bytes>>> {
    const FIELDS: [u32; 4] = [
        id::TRACK_NUMBER,
        id::TRACK_TYPE,
        id::CODEC_ID,
        id::CODEC_PRIVATE,
    ];
    let mut values = Vec::new();
    for entry in list.children()? {
        for id in FIELDS {
            values.push(entry.find(&[id])?.map(|found| found.body));
        }
    }
    Ok(values)
}
