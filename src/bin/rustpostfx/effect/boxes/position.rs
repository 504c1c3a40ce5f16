//! Where a frame is in its video.

use std::ops::Range;

use frame::time::{MILLISECOND, Time};

/// A written time may have only two decimals.
pub const TIME_TOLERANCE: Time = 5 * MILLISECOND;

/// When a frame is shown.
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

    /// The written times that count as this frame's own.
    pub(super) fn rounded_times(&self) -> Range<Time> {
        let Range { start, end } = self.nearest;
        start.max(self.time - TIME_TOLERANCE)
            ..end.min(self.time + TIME_TOLERANCE).max(self.time + 1)
    }
}
