//! The boxes of a box file, indexed by time or frame number.

use std::ops::Range;

use anyhow::{Result, ensure};
use frame::{Edges, PerAxis};
use intervaltree::IntervalTree;

use super::position::Position;

/// What says when a box exists.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Time,
    Frame,
}

/// Where a box is at one moment.
#[derive(Clone)]
pub struct KeyFrame {
    /// The line in the file, for messages.
    pub line: u32,
    /// Key frames with one ID are a track. `None` is a box for one frame.
    pub id: Option<u32>,
    /// A time or a frame number.
    pub at: i64,
    pub edges: Edges,
    /// Whether a detector saw a face there.
    pub is_detected: bool,
    /// If the box holds a face, the size of face for which the effect chooses its strength.
    pub face_size: Option<PerAxis<f32>>,
}

impl KeyFrame {
    pub fn given(id: u32, at: i64, edges: Edges) -> Self {
        Self {
            line: 0,
            id: Some(id),
            at,
            edges,
            is_detected: false,
            face_size: None,
        }
    }
}

/// A box of one frame.
#[derive(Clone, Copy)]
pub struct TrackBox {
    pub id: Option<u32>,
    pub edges: Edges,
    pub origin: Origin,
    pub face_size: Option<PerAxis<f32>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// Its track has no detection, so someone has placed it.
    Given,
    /// It is a face that was seen in this frame, with its margin.
    Detected,
    /// Its face was seen in other frames.
    Estimated,
}

struct Track {
    /// Its indices in the key frames.
    keys: Range<usize>,
    has_detections: bool,
}

/// Boxes that move in straight lines from one key frame to the next.
pub struct BoxTracks {
    unit: Unit,
    /// Sorted by track, and then by time.
    key_frames: Vec<KeyFrame>,
    /// By their spans.
    index: IntervalTree<i64, Track>,
}

impl BoxTracks {
    pub(super) fn new(unit: Unit, mut key_frames: Vec<KeyFrame>) -> Result<Self> {
        key_frames.sort_unstable_by_key(|key| (key.id, key.at, key.line));
        for (a, b) in key_frames.iter().zip(key_frames.iter().skip(1)) {
            ensure!(
                !is_one_track(a, b) || a.at != b.at || a.edges == b.edges,
                "line {}: line {} puts the same id somewhere else at the same moment. Give each box its own id",
                b.line,
                a.line
            );
        }
        key_frames.dedup_by(|a, b| is_one_track(a, b) && a.at == b.at);
        Ok(Self::indexed(unit, key_frames))
    }

    /// The key frames must be sorted by their id, and then by their time.
    pub fn in_time(key_frames: Vec<KeyFrame>) -> Self {
        Self::indexed(Unit::Time, key_frames)
    }

    fn indexed(unit: Unit, key_frames: Vec<KeyFrame>) -> Self {
        let mut end = 0;
        let spans = key_frames.chunk_by(is_one_track).map(|track| {
            let start = end;
            end += track.len();
            let span = track[0].at..track[track.len() - 1].at + 1;
            let keys = start..end;
            let has_detections = track.iter().any(|key| key.is_detected);
            (
                span,
                Track {
                    keys,
                    has_detections,
                },
            )
        });
        Self {
            unit,
            index: spans.collect(),
            key_frames,
        }
    }

    pub fn counts_frames(&self) -> bool {
        self.unit == Unit::Frame
    }

    /// Sorted by their id, and then by their time.
    pub fn key_frames(&self) -> &[KeyFrame] {
        &self.key_frames
    }

    /// The key frames with this id, in their order.
    pub fn track(&self, id: u32) -> &[KeyFrame] {
        let start = self.key_frames.partition_point(|key| key.id < Some(id));
        let end = self.key_frames.partition_point(|key| key.id <= Some(id));
        &self.key_frames[start..end]
    }

    pub fn has_id(&self, id: u32) -> bool {
        !self.track(id).is_empty()
    }

    /// Where a track's box is at a moment, or before and after its times, where it begins and ends.
    pub fn nearest_box(&self, id: u32, at: i64) -> Option<TrackBox> {
        let keys = self.track(id);
        (!keys.is_empty()).then(|| interpolate(keys, at, false))
    }

    pub fn boxes_at(&self, position: &Position) -> impl Iterator<Item = TrackBox> {
        let position = match self.unit {
            Unit::Time => position.clone(),
            // As if each frame lasted one unit of time.
            Unit::Frame => Position::new(position.number, position.number as i64, 1),
        };
        let own = position.rounded_times();
        self.index.query(position.nearest).filter_map(move |track| {
            let keys = &self.key_frames[track.value.keys.clone()];
            let span = &track.range;
            let exists = keys.len() == 1 || span.start < own.end && own.start < span.end;
            exists.then(|| interpolate(keys, position.time, track.value.has_detections))
        })
    }
}

fn is_one_track(a: &KeyFrame, b: &KeyFrame) -> bool {
    a.id.is_some() && a.id == b.id
}

fn interpolate(keys: &[KeyFrame], now: i64, has_detections: bool) -> TrackBox {
    let next = keys.partition_point(|key| key.at <= now);
    let from = &keys[next.max(1) - 1];
    let to = &keys[next.min(keys.len() - 1)];
    let share = (now - from.at) as f64 / (to.at - from.at).max(1) as f64;
    let nearest = if share < 0.5 { from } else { to };
    let origin = if nearest.is_detected {
        Origin::Detected
    } else if has_detections {
        Origin::Estimated
    } else {
        Origin::Given
    };
    TrackBox {
        id: from.id,
        edges: from.edges.towards(to.edges, share),
        origin,
        face_size: nearest.face_size,
    }
}
