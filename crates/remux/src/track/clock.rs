//! Converts a track's timestamps to times in the file.

use std::ops::Range;

use frame::time::{MILLISECOND, SECOND, Time};

/// A track's time base, and its place on the file's timeline.
#[derive(Clone)]
pub struct Clock {
    /// The seconds in one unit of the track's timestamps, as a numerator and a denominator.
    pub time_base: [u64; 2],
    /// The parts of the track that are shown.
    pub edits: Vec<Edit>,
    /// The container's time at the start of the file.
    pub origin: Time,
}

/// A part of a track that is shown.
#[derive(Clone)]
pub struct Edit {
    pub timestamps: Range<i64>,
    /// What is added to the track's time to get the container's.
    pub offset: Time,
    /// The number of frames that earlier edits show.
    pub frames_before: u64,
}

impl Default for Clock {
    fn default() -> Self {
        Self::new([1, SECOND as u64])
    }
}

impl Clock {
    pub fn new(time_base: [u64; 2]) -> Self {
        Self {
            time_base,
            edits: vec![Edit {
                timestamps: i64::MIN..i64::MAX,
                offset: 0,
                frames_before: 0,
            }],
            origin: 0,
        }
    }

    /// Sets the origin from the container's times of the first frame, and of the earliest packet of
    /// any track. Audio often starts slightly early, which must not shift the times of all frames.
    pub fn starting_at(mut self, first_frame: Time, first_packet: Time) -> Self {
        let is_near = first_frame - first_packet < 100 * MILLISECOND;
        self.origin = if is_near { first_frame } else { first_packet };
        self
    }

    pub fn to_time(&self, timestamp: i64) -> Time {
        // With this bound, sums of a few times cannot overflow.
        const LIMIT: i128 = 1 << 59;
        let [numerator, denominator] = self.time_base.map(i128::from);
        let scaled = i128::from(timestamp).saturating_mul(numerator * i128::from(SECOND));
        (scaled / denominator.max(1)).clamp(-LIMIT, LIMIT) as Time
    }

    /// Returns each edit that shows a frame, by its index, and the frame's time in the file there.
    pub fn times_of(&self, timestamp: i64) -> impl Iterator<Item = (usize, Time)> {
        let time = self.to_time(timestamp) - self.origin;
        let edits = self.edits.iter().enumerate();
        edits
            .filter(move |(_, edit)| edit.timestamps.contains(&timestamp))
            .map(move |(index, edit)| (index, time + edit.offset))
    }
}
