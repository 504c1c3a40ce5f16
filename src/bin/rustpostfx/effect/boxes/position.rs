//! Where a box is in a frame, and a frame in its video.

use std::ops::Range;

use frame::time::{MILLISECOND, Time};

/// The left, top, right and bottom edges, in pixels of the frame as it is displayed.
pub type Edges = [f64; 4];

/// The same box after its frame has been scaled from one size to another.
pub fn scaled(edges: Edges, from: [u32; 2], to: [u32; 2]) -> Edges {
    std::array::from_fn(|edge| edges[edge] * f64::from(to[edge % 2]) / f64::from(from[edge % 2]))
}

#[derive(Clone)]
pub struct Position {
    /// The number of frames that are shown before it.
    pub number: u64,
    pub time: Time,
    /// The times that are nearer to this frame than to its neighbours.
    pub nearest: Range<Time>,
}

impl Position {
    /// For a video with a constant frame rate.
    pub fn new(number: u64, time: Time, frame_duration: Time) -> Self {
        Self {
            number,
            time,
            nearest: time - frame_duration / 2..time + frame_duration / 2 + 1,
        }
    }

    /// The written times that count as this frame's own, since they may have only two decimals.
    pub(super) fn rounded_times(&self) -> Range<Time> {
        const TOLERANCE: Time = 5 * MILLISECOND;
        let Range { start, end } = self.nearest;
        start.max(self.time - TOLERANCE)..end.min(self.time + TOLERANCE).max(self.time + 1)
    }
}
