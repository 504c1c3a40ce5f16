//! The latency to report for work whose time is known only by doing it.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use gst::ClockTime;

/// The fewest and the most delays from which it is judged.
const MIN_HISTORY: usize = 5;
const MAX_HISTORY: usize = 15;
/// The latency is this many times the median delay.
const ROOM: f64 = 1.5;
/// It stays while it is within these multiples, since each change makes the sink stutter.
const TOLERATED_ROOM: Range<f64> = 1.2..2.2;

#[derive(Default)]
pub struct Latency {
    delays: VecDeque<Duration>,
    pub reported: ClockTime,
}

impl Latency {
    /// Takes the time that a frame has spent in the element. Returns whether the latency has changed.
    pub fn add(&mut self, delay: Duration) -> bool {
        self.delays.truncate(MAX_HISTORY - 1);
        self.delays.push_front(delay);
        let mut delays = Vec::from(self.delays.clone());
        delays.sort();
        let median = delays[delays.len() / 2].as_secs_f64();
        let room = self.reported.seconds_f64() / median;
        let changes = delays.len() >= MIN_HISTORY && !TOLERATED_ROOM.contains(&room);
        if changes {
            self.reported = ClockTime::from_seconds_f64(ROOM * median);
        }
        changes
    }
}
