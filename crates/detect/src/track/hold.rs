//! Gives a face a box in the frames around those in which it was detected.
//!
//! A box never travels from one place to another, since the face may have been at either.

use frame::{Edges, PerAxis};

use crate::search::Candidate;

/// The seconds for which a track goes on before its first detection and after its last.
pub const EXTENSION: f64 = 0.5;
/// The seconds at the end of a track that give its velocity there.
pub const MOTION_TIME: f64 = 0.2;
/// A box grows by this fraction on each side for every second since the face was seen.
const GROWTH: f64 = 0.5;
/// The seconds before and after a frame over which its box is steadied.
pub const STEADYING: f64 = 0.07;
/// Bounds the work for a box at a high frame rate.
pub const MAX_STEADYING_FRAMES: usize = 4;

/// A frame of the video.
#[derive(Clone, Copy)]
pub struct Moment {
    /// Counts the frames.
    pub index: usize,
    /// In seconds.
    pub time: f64,
    /// Counts the shots.
    pub shot: usize,
}

/// A detection that belongs to a track.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub frame: usize,
    pub time: f64,
    pub candidate: Candidate,
}

impl Sighting {
    /// In pixels a second, or `None` if no time lies between the two.
    pub fn velocity_to(&self, other: &Self) -> Option<PerAxis<f64>> {
        let [from, to] = [self, other].map(|each| each.candidate.edges.centre());
        let elapsed = other.time - self.time;
        (elapsed != 0.0).then(|| [0, 1].map(|axis| (to[axis] - from[axis]) / elapsed))
    }
}

/// The box at `moment` of a face that was `seen` in the same shot, if it has one then.
pub fn held(seen: &[Sighting], moment: Moment) -> Option<Edges> {
    let since = |sighting: &Sighting| moment.time - sighting.time;
    // The face may have moved on, or have stayed and turned away.
    let extended = |end: &Sighting, velocity: PerAxis<f64>| {
        let edges = end.candidate.edges.grown(GROWTH * since(end).abs());
        let moved = edges.moved(velocity.map(|speed| speed * since(end)));
        (since(end).abs() <= EXTENSION).then_some(edges.union(moved))
    };
    match seen.binary_search_by_key(&moment.index, |sighting| sighting.frame) {
        Ok(index) => Some(seen[index].candidate.edges),
        Err(0) => extended(&seen[0], velocity(seen.iter())),
        Err(next) if next == seen.len() => extended(&seen[next - 1], velocity(seen.iter().rev())),
        Err(next) => {
            let ends = [&seen[next - 1], &seen[next]];
            let margin = GROWTH * since(ends[0]).min(-since(ends[1]));
            let [before, after] = ends.map(|end| end.candidate.edges.grown(margin));
            Some(before.union(after))
        }
    }
}

/// The velocity at the end of a track from which `seen` starts.
fn velocity<'a>(mut seen: impl Iterator<Item = &'a Sighting>) -> PerAxis<f64> {
    let end = seen.next().expect("a track has a sighting");
    let mut velocity = None;
    for other in seen {
        velocity = end.velocity_to(other);
        if (other.time - end.time).abs() >= MOTION_TIME {
            break;
        }
    }
    velocity.unwrap_or_default()
}

/// The box at `now`, which is one of the `nearby` frames of its shot.
///
/// It takes the union of each neighbour's neighbours, and then the mean of those unions. Each of
/// them contains the frame's own box, so their mean does too.
pub fn steadied(seen: &[Sighting], now: Moment, nearby: &[Moment]) -> Option<Edges> {
    let own = held(seen, now)?;
    let with_box = |&moment: &Moment| Some((moment, held(seen, moment)?));
    let boxes = Vec::from_iter(nearby.iter().filter_map(with_box));
    let neighbours = |of: Moment| {
        boxes.iter().filter(move |(other, _)| {
            (other.time - of.time).abs() <= STEADYING
                && other.index.abs_diff(of.index) <= MAX_STEADYING_FRAMES
        })
    };
    let mut mean = own;
    for (&(moment, edges), count) in neighbours(now).zip(1..) {
        let union = neighbours(moment).fold(edges, |union, &(_, other)| union.union(other));
        mean = mean.towards(union, 1.0 / f64::from(count));
    }
    Some(mean)
}
