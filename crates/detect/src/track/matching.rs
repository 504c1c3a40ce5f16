//! Decides which candidates of successive frames are the same face.

use frame::PerAxis;

use super::hold::Sighting;
use crate::picture::Picture;
use crate::search::{Candidate, Trust};

/// How far a face may be from where it was expected, in its own size.
const MAX_DISTANCE: f64 = 1.0;
/// Where frames are far apart, a face of the previous one may have moved at this many sizes a second.
const MAX_SPEED: f64 = 20.0;
/// The farthest that `MAX_SPEED` may take a face, in its own size.
const MAX_STEP: f64 = 4.0;
const MAX_SIZE_RATIO: f64 = 2.0;
/// The seconds over which a face's velocity is averaged.
const VELOCITY_TIME: f64 = 0.1;
/// Heads that differ by more than this, in units of their contrast, are two people. From one frame
/// to the next, one head stays under 0.4, and of two heads in one photo, 95% are over 0.65.
const MAX_CHANGE: f32 = 0.6;
/// A head may differ by this much more for each second since it was last seen clearly, up to one.
const CHANGE_PER_SECOND: f32 = 0.4;

/// What is known of a face that the next frame may show again.
pub struct OpenTrack {
    /// Counts all tracks, in the order of their starts.
    pub serial: usize,
    /// Whether one of its candidates was trusted in a video.
    pub is_face: bool,
    pub last: Sighting,
    /// In pixels a second.
    velocity: Option<PerAxis<f64>>,
    /// The time and the picture of its last trusted candidate.
    appearance: Option<(f64, Picture)>,
}

/// A track that a candidate could continue.
struct Pairing {
    /// How many of the two are not trusted. They get only what the others leave.
    doubts: u8,
    distance: f64,
    candidate: usize,
    track: usize,
}

/// Returns, for each of the `candidates` at `time`, the index of the track that it continues.
pub fn pair(
    tracks: &[OpenTrack],
    candidates: &[(Candidate, Option<Picture>)],
    previous_time: f64,
    time: f64,
) -> Vec<Option<usize>> {
    let step = (MAX_SPEED * (time - previous_time)).clamp(MAX_DISTANCE, MAX_STEP);
    let mut pairings = Vec::new();
    for (candidate_index, (candidate, appearance)) in candidates.iter().enumerate() {
        for (track_index, track) in tracks.iter().enumerate() {
            let was_just_seen = track.last.time == previous_time;
            let limit = if was_just_seen { step } else { MAX_DISTANCE };
            if let Some(distance) = track.distance(candidate, time, limit)
                && appearance
                    .as_ref()
                    .is_none_or(|head| track.looks_like(head, time))
            {
                pairings.push(Pairing {
                    doubts: u8::from(candidate.trust != Trust::InVideo) + u8::from(!track.is_face),
                    distance,
                    candidate: candidate_index,
                    track: track_index,
                });
            }
        }
    }
    pairings.sort_by(|a, b| {
        a.doubts
            .cmp(&b.doubts)
            .then(a.distance.total_cmp(&b.distance))
    });
    let mut continued = vec![None; candidates.len()];
    let mut is_taken = vec![false; tracks.len()];
    for Pairing {
        candidate, track, ..
    } in pairings
    {
        if continued[candidate].is_none() && !is_taken[track] {
            continued[candidate] = Some(track);
            is_taken[track] = true;
        }
    }
    continued
}

impl OpenTrack {
    pub fn new(serial: usize, first: Sighting) -> Self {
        Self {
            serial,
            is_face: false,
            last: first,
            velocity: None,
            appearance: None,
        }
    }

    pub fn advance(&mut self, next: Sighting, appearance: Option<Picture>) {
        if let Some(latest) = self.last.velocity_to(&next) {
            let old = self.velocity.unwrap_or(latest);
            let share = ((next.time - self.last.time) / VELOCITY_TIME).min(1.0);
            self.velocity = Some([0, 1].map(|axis| old[axis] + share * (latest[axis] - old[axis])));
        }
        if let Some(picture) = appearance {
            self.appearance = Some((next.time, picture));
        }
        self.is_face |= next.candidate.trust == Trust::InVideo;
        self.last = next;
    }

    /// `None` if the candidate cannot be this face.
    fn distance(&self, candidate: &Candidate, time: f64, limit: f64) -> Option<f64> {
        let last = self.last.candidate.edges;
        let [old, new] = [last, candidate.edges].map(|edges| edges.area().sqrt());
        let elapsed = time - self.last.time;
        let centre = candidate.edges.centre();
        let from = |[x, y]: PerAxis<f64>| (centre[0] - x).hypot(centre[1] - y) / old.max(new);
        // The face may have gone on, or stopped.
        let moved = last.moved(
            self.velocity
                .unwrap_or_default()
                .map(|speed| speed * elapsed),
        );
        let distance = from(moved.centre()).min(from(last.centre()));
        let is_near = distance <= limit && old.max(new) <= MAX_SIZE_RATIO * old.min(new);
        // Of two tracks in one place, the more recent is the likelier.
        is_near.then_some(distance + elapsed)
    }

    /// A wrong "no" only gives a face a second id, while a wrong "yes" can leave a stranger visible.
    fn looks_like(&self, head: &Picture, time: f64) -> bool {
        self.appearance.as_ref().is_none_or(|(then, own)| {
            let distances = own.pairs(head).map(|(a, b)| f32::from(a.abs_diff(b)));
            let mean = distances.sum::<f32>() / own.pairs(head).count() as f32;
            let limit = MAX_CHANGE + CHANGE_PER_SECOND * (time - then).min(1.0) as f32;
            mean <= limit * (own.contrast() + head.contrast()) / 2.0
        })
    }
}
