//! Chooses which frames of a live source are searched, when searching all would take too long.

use gst::ClockTime;

/// The share of the time that searching may take. The rest is left to the other elements.
const MAX_LOAD: f64 = 0.6;
/// The weight of the latest search in the mean cost.
const COST_WEIGHT: f64 = 0.1;
/// The reported latency has this much room, so that it seldom has to rise.
const LATENCY_ROOM: f64 = 1.25;
/// Bounds the memory. A machine that needs more falls behind.
const MAX_WAITING_FRAMES: usize = 30;
pub const MAX_QUEUED_FRAMES: u32 = 3 * MAX_WAITING_FRAMES as u32;

#[derive(Default)]
pub struct Schedule {
    /// The mean seconds that a search takes.
    cost: Option<f64>,
    /// The most that a frame is delayed. It only rises, since each change makes the sink stutter.
    pub latency: ClockTime,
}

impl Schedule {
    /// Whether to search a frame that comes `elapsed` seconds after the last searched one.
    pub fn is_due(&self, elapsed: f64, waiting_frames: usize) -> bool {
        waiting_frames >= MAX_WAITING_FRAMES || !(0.0..self.interval()).contains(&elapsed)
    }

    fn interval(&self) -> f64 {
        self.cost.unwrap_or(0.0) / MAX_LOAD
    }

    pub fn record_search(&mut self, seconds: f64) {
        let cost = self
            .cost
            .map_or(seconds, |mean| mean + COST_WEIGHT * (seconds - mean));
        self.cost = Some(cost);
        // A frame waits for the next one that is due, and then for that one's search.
        let needed = self.interval() + cost;
        if needed > self.latency.seconds_f64() {
            self.latency = ClockTime::from_seconds_f64(LATENCY_ROOM * needed);
        }
    }
}
