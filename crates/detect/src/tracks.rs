//! Turns the faces of a whole video into tracks that have a box in every frame, also where the
//! detector missed the face.

use std::collections::BTreeMap;

use frame::{Edges, PerAxis};

use crate::decode::Face;
use crate::tracker::{MAX_GAP, Tracker};

/// The seconds for which a track goes on before its first detection and after its last.
pub const EXTENSION: f64 = 0.5;
/// The seconds at the end of a track that give its velocity there.
const MOTION_TIME: f64 = 0.2;
/// A box grows by this fraction on each side for every second since the face was seen.
const GROWTH: f64 = 0.5;
/// The seconds before and after a frame over which its box is steadied.
const STEADYING: f64 = 0.07;
/// The detector's box lacks the ears and the hairline. With 0.21, an ellipse would just contain it.
pub const MARGIN: f64 = 0.25;

/// Detections within these seconds of a frame can give it a box.
pub const LOOK_AROUND: f64 = MAX_GAP + STEADYING;

/// One face, through all frames in which it is hidden.
pub struct FaceTrack {
    /// From 1.
    pub id: u32,
    /// The largest width and height of the face, without the margin.
    pub size: PerAxis<f64>,
    /// One for each of a run of frames.
    pub boxes: Vec<TrackedBox>,
}

/// Where a face is in one frame.
#[derive(Clone, Copy)]
pub struct TrackedBox {
    /// The frame's index.
    pub frame: usize,
    pub edges: Edges,
    /// `None` where the face was not detected.
    pub confidence: Option<f32>,
}

#[derive(Default)]
struct Detections {
    id: Option<u32>,
    boxes: Vec<TrackedBox>,
}

/// Collects the candidates of all frames of a video.
#[derive(Default)]
pub struct TrackBuilder {
    tracker: Tracker,
    /// The time of each frame, in seconds.
    times: Vec<f64>,
    open: BTreeMap<usize, Detections>,
    ended: Vec<Detections>,
}

impl TrackBuilder {
    /// Takes the candidates of the next frame, whose `time` must not be earlier than the last one's.
    /// Returns the id of each that is already known to be a face.
    pub fn add_frame(&mut self, time: f64, faces: &[Face], threshold: f64) -> Vec<Option<u32>> {
        let labels = self.tracker.update(time, faces, threshold);
        let frame = self.times.len();
        self.times.push(time);
        for (face, label) in faces.iter().zip(&labels) {
            let track = self.open.entry(label.track).or_default();
            track.id = label.id;
            track.boxes.push(TrackedBox {
                frame,
                edges: face.edges,
                confidence: Some(face.confidence),
            });
        }
        let has_ended = |&track: &usize, _: &mut _| !self.tracker.is_open(track);
        for (_, track) in self.open.extract_if(.., has_ended) {
            if track.id.is_some() {
                self.ended.push(track);
            }
        }
        labels.iter().map(|label| label.id).collect()
    }

    /// Returns the tracks in the order of their ids.
    pub fn finish(self) -> Vec<FaceTrack> {
        let complete = |Detections { id, boxes }| {
            let sizes = boxes.iter().map(|seen| seen.edges.size());
            Some(FaceTrack {
                id: id?,
                size: sizes.fold([0.0; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]),
                boxes: steady(&fill(&boxes, &self.times), &self.times),
            })
        };
        let all = self.ended.into_iter().chain(self.open.into_values());
        let mut tracks = Vec::from_iter(all.filter_map(complete));
        tracks.sort_by_key(|track| track.id);
        tracks
    }
}

/// Adds boxes for the frames before, between and after those in which the face was `seen`.
fn fill(seen: &[TrackedBox], times: &[f64]) -> Vec<TrackedBox> {
    let first = seen[0];
    let last = seen[seen.len() - 1];
    let first_velocity = velocity(seen.iter(), times);
    let last_velocity = velocity(seen.iter().rev(), times);
    let start = times.partition_point(|&time| time < times[first.frame] - EXTENSION);
    let end = times.partition_point(|&time| time <= times[last.frame] + EXTENSION);
    let at_frame = |frame: usize| {
        let since = |other: TrackedBox| times[frame] - times[other.frame];
        // The face may have moved on, or have stayed and turned away.
        let extended = |end: TrackedBox, velocity: PerAxis<f64>| {
            let moved = end.edges.moved(velocity.map(|speed| speed * since(end)));
            let margin = GROWTH * since(end).abs();
            end.edges.grown(margin).union(moved.grown(margin))
        };
        let edges = match seen.binary_search_by_key(&frame, |seen| seen.frame) {
            Ok(index) => return seen[index],
            Err(0) => extended(first, first_velocity),
            Err(next) if next == seen.len() => extended(last, last_velocity),
            Err(next) => {
                let before = seen[next - 1];
                let after = seen[next];
                let past = since(before);
                let left = -since(after);
                let share = past / (past + left).max(f64::MIN_POSITIVE);
                let between = before.edges.towards(after.edges, share);
                between.grown(GROWTH * past.min(left))
            }
        };
        TrackedBox {
            frame,
            edges,
            confidence: None,
        }
    };
    (start..end).map(at_frame).collect()
}

/// The velocity, in pixels a second, at the end of a track from which `seen` starts.
fn velocity<'a>(seen: impl Iterator<Item = &'a TrackedBox>, times: &[f64]) -> PerAxis<f64> {
    let mut seen = seen.map(|seen| (times[seen.frame], seen.edges.centre()));
    let (time, centre) = seen.next().expect("a track has a detection");
    let mut velocity = [0.0; 2];
    for (other_time, other) in seen.filter(|&(other, _)| other != time) {
        velocity = [0, 1].map(|axis| (other[axis] - centre[axis]) / (other_time - time));
        if (other_time - time).abs() >= MOTION_TIME {
            break;
        }
    }
    velocity
}

/// Takes the union of each box's neighbours, and then the mean of those unions over the same
/// neighbours. Each of them contains the box, so their mean does too. Then adds the margin.
fn steady(boxes: &[TrackedBox], times: &[f64]) -> Vec<TrackedBox> {
    let neighbours = |of: &TrackedBox| {
        let later_by = |other: &TrackedBox| times[other.frame] - times[of.frame];
        boxes.partition_point(|other| later_by(other) < -STEADYING)
            ..boxes.partition_point(|other| later_by(other) <= STEADYING)
    };
    let union = |of: &TrackedBox| {
        let edges = boxes[neighbours(of)].iter().map(|other| other.edges);
        edges.fold(of.edges, Edges::union)
    };
    let unions = Vec::from_iter(boxes.iter().map(union));
    let steadied = |of: &TrackedBox| {
        let counted = unions[neighbours(of)].iter().zip(1..);
        let mean = counted.fold(of.edges, |mean, (&union, count)| {
            mean.towards(union, 1.0 / f64::from(count))
        });
        TrackedBox {
            edges: mean.grown(MARGIN),
            ..*of
        }
    };
    boxes.iter().map(steadied).collect()
}
