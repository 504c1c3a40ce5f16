//! Where a subject was seen, and from that the box of each frame.

use frame::{Edges, Size};

use super::pyramid::Pyramid;
use crate::search::{Candidate, Trust};
use crate::track::MAX_GAP;
use crate::track::hold::{self, Moment, Sighting};

/// A box grows on each side by this share of its shorter side, and by a pixel.
const MARGIN: f64 = 0.1;

/// A box is leaving if the frame's share of it falls by this much in each frame, to below this.
const MIN_OUTFLOW: f64 = 0.005;
const MAX_INSIDE: f64 = 0.7;

/// What a frame gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cover {
    Box(Edges),
    /// The subject has left past the frame's edge, or is yet to enter there.
    Outside,
    /// It may be anywhere.
    Lost,
}

/// It takes frames in any order.
#[derive(Clone, Default)]
pub struct Trail {
    size: Size,
    /// The time of each frame, and the subject's box if it was seen there.
    frames: Vec<(f64, Option<Edges>)>,
    /// The times of the frames that do not join the one before.
    breaks: Vec<f64>,
}

impl Trail {
    pub(super) fn add(&mut self, frame: &Pyramid, edges: Option<Edges>) {
        self.size = frame.size();
        self.frames.push((frame.time, edges));
    }

    pub(super) fn add_break(&mut self, one_side: f64, other_side: f64) {
        self.breaks.push(one_side.max(other_side));
    }

    /// Forgets the frames before this time.
    pub fn start_at(&mut self, start: f64) {
        self.frames.retain(|&(time, _)| time >= start);
    }

    /// Each frame's time and cover, in their order. Boxes are held over losses as those of faces are.
    pub fn covers(mut self) -> Vec<(f64, Cover)> {
        let by_time = |a: &(f64, Option<Edges>), b: &(f64, Option<Edges>)| {
            a.0.total_cmp(&b.0).then(b.1.is_some().cmp(&a.1.is_some()))
        };
        self.frames.sort_by(by_time);
        self.frames.dedup_by_key(|(time, _)| *time);
        self.breaks.sort_by(f64::total_cmp);
        let shot = |time: f64| self.breaks.partition_point(|&start| start <= time);
        let mut covers = Vec::new();
        for frames in self.frames.chunk_by(|a, b| shot(a.0) == shot(b.0)) {
            let seen = Vec::from_iter(frames.iter().enumerate().filter_map(sighting));
            let joins =
                |a: &Sighting, b: &Sighting| b.frame == a.frame + 1 || b.time - a.time <= MAX_GAP;
            let tracks = Vec::from_iter(seen.chunk_by(joins));
            for (index, &(time, _)) in frames.iter().enumerate() {
                // The track that the frame lies in, or else the two around it.
                let first = tracks.partition_point(|track| track[track.len() - 1].frame < index);
                let end = tracks.partition_point(|track| track[0].frame <= index);
                let around = if first < end {
                    &tracks[first..end]
                } else {
                    &tracks[first.saturating_sub(1)..tracks.len().min(first + 1)]
                };
                let moment = Moment {
                    index,
                    time,
                    shot: 0,
                };
                covers.push((time, self.cover(around, moment)));
            }
        }
        covers
    }

    fn cover(&self, tracks: &[&[Sighting]], moment: Moment) -> Cover {
        let frame = Edges::of_frame(self.size);
        let held = tracks.iter().filter_map(|track| hold::held(track, moment));
        if let Some(edges) = held.reduce(Edges::union) {
            return Cover::Box(edges);
        }
        // Whether the end of the track that faces this frame was moving out past the frame's edge.
        let leaves = |track: &&[Sighting]| {
            let ends = match track {
                [end, next, ..] if end.frame > moment.index => [end, next],
                [.., next, end] => [end, next],
                _ => [&track[0]; 2],
            };
            let [end, next] = ends.map(|each| each.candidate.edges);
            let inside = |edges: Edges| edges.intersection(frame).area() / edges.area();
            inside(next.towards(end, 2.0)) < MAX_INSIDE.min(inside(end) - MIN_OUTFLOW)
        };
        if !tracks.is_empty() && tracks.iter().all(leaves) {
            Cover::Outside
        } else {
            Cover::Lost
        }
    }
}

fn sighting((frame, &(time, edges)): (usize, &(f64, Option<Edges>))) -> Option<Sighting> {
    let size = edges?.size();
    let margin = 1.0 + MARGIN * size[0].min(size[1]);
    let candidate = Candidate {
        edges: Edges::around(edges?.centre(), size.map(|side| side + 2.0 * margin)),
        confidence: 1.0,
        trust: Trust::InVideo,
    };
    Some(Sighting {
        frame,
        time,
        candidate,
    })
}
