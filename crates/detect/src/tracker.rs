//! Decides which faces of successive frames are the same.

use frame::{Edges, PerAxis};

use crate::decode::Face;

/// A face that was missed for longer than these seconds starts a new track.
pub(crate) const MAX_GAP: f64 = 1.0;
/// How far a face may be from where it was expected, in its own size.
const MAX_DISTANCE: f64 = 1.0;
/// Where frames are far apart, a face of the previous one may have moved at this many sizes a second.
const MAX_SPEED: f64 = 20.0;
/// The farthest that `MAX_SPEED` may take a face, in its own size.
const MAX_STEP: f64 = 4.0;
const MAX_SIZE_RATIO: f64 = 2.0;
/// The seconds over which a face's velocity is averaged.
const VELOCITY_TIME: f64 = 0.1;

/// Which track a candidate belongs to.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    /// Counts all tracks, from 0.
    pub(crate) track: usize,
    /// Counts, from 1, the tracks that have reached the threshold. Until then a track is no face.
    pub id: Option<u32>,
}

struct OpenTrack {
    label: Label,
    time: f64,
    edges: Edges,
    /// In pixels a second.
    velocity: Option<PerAxis<f64>>,
}

/// A track that a candidate could continue.
struct Pairing {
    /// How many of the two are below the threshold. They get only what the others leave.
    doubts: u8,
    distance: f64,
    face: usize,
    slot: usize,
}

/// Follows faces by their place, size and velocity.
#[derive(Default)]
pub struct Tracker {
    open: Vec<OpenTrack>,
    /// The time of the previous frame.
    time: f64,
    tracks: usize,
    ids: u32,
}

impl Tracker {
    /// Labels the candidates of the frame at `time`, in seconds.
    pub fn update(&mut self, time: f64, faces: &[Face], threshold: f64) -> Vec<Label> {
        // The first frame after a gap comes a little later than the gap is long.
        self.open
            .retain(|track| (time - track.time).abs() <= 1.1 * MAX_GAP);
        let is_strong = |face: &Face| face.confidence >= threshold as f32;
        let previous = std::mem::replace(&mut self.time, time);
        let step = (MAX_SPEED * (time - previous).abs()).clamp(MAX_DISTANCE, MAX_STEP);
        let mut pairings = Vec::new();
        for (index, face) in faces.iter().enumerate() {
            for (slot, track) in self.open.iter().enumerate() {
                let was_just_seen = track.time == previous;
                let limit = if was_just_seen { step } else { MAX_DISTANCE };
                if let Some(distance) = track.distance(face.edges, time, limit) {
                    pairings.push(Pairing {
                        doubts: u8::from(!is_strong(face)) + u8::from(track.label.id.is_none()),
                        distance,
                        face: index,
                        slot,
                    });
                }
            }
        }
        pairings.sort_by(|a, b| {
            a.doubts
                .cmp(&b.doubts)
                .then(a.distance.total_cmp(&b.distance))
        });
        let mut slots = vec![None; faces.len()];
        let mut is_taken = vec![false; self.open.len()];
        for Pairing { face, slot, .. } in pairings {
            if slots[face].is_none() && !is_taken[slot] {
                slots[face] = Some(slot);
                is_taken[slot] = true;
            }
        }
        let label = |(face, slot): (&Face, Option<usize>)| {
            let slot = slot.unwrap_or_else(|| self.start_track(face.edges, time));
            let track = &mut self.open[slot];
            track.advance(face.edges, time);
            if track.label.id.is_none() && is_strong(face) {
                self.ids += 1;
                track.label.id = Some(self.ids);
            }
            track.label
        };
        faces.iter().zip(slots).map(label).collect()
    }

    /// Ends all tracks, as after a seek. Their ids are not used again.
    pub fn end_tracks(&mut self) {
        self.open.clear();
    }

    /// Whether a later frame may still continue `track`.
    pub(crate) fn is_open(&self, track: usize) -> bool {
        self.open
            .binary_search_by_key(&track, |open| open.label.track)
            .is_ok()
    }

    fn start_track(&mut self, edges: Edges, time: f64) -> usize {
        let label = Label {
            track: self.tracks,
            id: None,
        };
        self.tracks += 1;
        self.open.push(OpenTrack {
            label,
            time,
            edges,
            velocity: None,
        });
        self.open.len() - 1
    }
}

impl OpenTrack {
    /// `None` if `edges` cannot be this face.
    fn distance(&self, edges: Edges, time: f64, limit: f64) -> Option<f64> {
        let [old, new] = [self.edges, edges].map(|edges| edges.area().sqrt());
        let elapsed = time - self.time;
        let velocity = self.velocity.unwrap_or_default();
        let from = |expected: Edges| {
            let [x, y] = [0, 1].map(|axis| edges.centre()[axis] - expected.centre()[axis]);
            x.hypot(y) / old.max(new)
        };
        // The face may have gone on, or stopped.
        let moved = self.edges.moved(velocity.map(|speed| speed * elapsed));
        let distance = from(moved).min(from(self.edges));
        let is_near = distance <= limit && old.max(new) <= MAX_SIZE_RATIO * old.min(new);
        // Of two tracks in one place, the more recent is the likelier.
        is_near.then_some(distance + elapsed.abs())
    }

    fn advance(&mut self, edges: Edges, time: f64) {
        let elapsed = time - self.time;
        if elapsed != 0.0 {
            let latest =
                [0, 1].map(|axis| (edges.centre()[axis] - self.edges.centre()[axis]) / elapsed);
            let old = self.velocity.unwrap_or(latest);
            let share = (elapsed.abs() / VELOCITY_TIME).min(1.0);
            self.velocity = Some([0, 1].map(|axis| old[axis] + share * (latest[axis] - old[axis])));
        }
        self.edges = edges;
        self.time = time;
    }
}
