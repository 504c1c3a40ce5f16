//! Chooses which frames of a live source are dropped, when searching all would take too long.

use std::collections::VecDeque;
use std::time::Instant;

use gst::ClockTime;

/// The weight of the latest search in the mean cost.
const COST_WEIGHT: f64 = 0.1;
/// A frame may start this share of a search's cost after the last, for each search that is still
/// running. Two then overlap, which fills the cores that one leaves idle.
const SPACING: f64 = 0.6;
/// The searches that may run while their cost is unknown.
const FIRST_SEARCHES: usize = 3;
/// The latency follows the median of this many delays. The first search of a shot takes longer.
const DELAYS: usize = 9;
/// The latency rises when the median has less than the first room, to give it the second.
const MIN_ROOM: f64 = 1.2;
const NEW_ROOM: f64 = 1.5;

#[derive(Default)]
pub struct Pace {
    running: usize,
    /// The time of the last frame that was taken, in seconds.
    last_taken: f64,
    last_end: Option<Instant>,
    /// The mean seconds for which a search keeps the detector busy.
    cost: Option<f64>,
    /// The seconds that the latest frames took, with their wait for other searches.
    delays: VecDeque<f64>,
    /// It only rises, since each change makes the sink stutter.
    pub latency: ClockTime,
}

impl Pace {
    /// Whether to search the frame at `time`. If so, [`Self::end_search`] must follow.
    pub fn start_search(&mut self, time: f64) -> bool {
        // A burst of frames is taken whole, if the detector keeps up with their times.
        let spacing = SPACING * self.running.min(2) as f64;
        let is_taken = match self.cost {
            Some(cost) => time - self.last_taken >= spacing * cost,
            None => self.running < FIRST_SEARCHES,
        };
        if is_taken {
            self.running += 1;
            self.last_taken = time;
        }
        is_taken
    }

    /// Returns whether the latency has changed.
    pub fn end_search(&mut self, start: Instant, end: Instant) -> bool {
        // A search may outlast its stream.
        self.running = self.running.saturating_sub(1);
        let busy_since = self
            .last_end
            .replace(end)
            .map_or(start, |last| last.max(start));
        let busy = (end - busy_since).as_secs_f64();
        self.cost = Some(
            self.cost
                .map_or(busy, |mean| mean + COST_WEIGHT * (busy - mean)),
        );

        self.delays.truncate(DELAYS - 1);
        self.delays.push_front((end - start).as_secs_f64());
        let mut sorted = Vec::from(self.delays.clone());
        sorted.sort_by(f64::total_cmp);
        let median = sorted[sorted.len() / 2];
        let rises = sorted.len() > DELAYS / 2 && MIN_ROOM * median > self.latency.seconds_f64();
        if rises {
            self.latency = ClockTime::from_seconds_f64(NEW_ROOM * median);
        }
        rises
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The frames that are taken of 300 at 30 a second, which come `burst` at a time, if a search
    /// keeps the whole machine busy for `cost` seconds.
    fn taken(cost: f64, burst: u32) -> (Vec<u32>, ClockTime) {
        let mut pace = Pace::default();
        let zero = Instant::now();
        let mut searches = VecDeque::<[Instant; 2]>::new();
        let mut taken = Vec::new();
        for frame in 0..300 {
            let now = zero + Duration::from_secs_f64(f64::from(frame / burst * burst) / 30.0);
            while let Some([start, end]) = searches.pop_front_if(|[_, end]| *end <= now) {
                pace.end_search(start, end);
            }
            if pace.start_search(f64::from(frame) / 30.0) {
                let free = searches.back().map_or(now, |[_, end]| *end);
                searches.push_back([now, free + Duration::from_secs_f64(cost)]);
                taken.push(frame);
            }
        }
        (taken, pace.latency)
    }

    #[test]
    fn a_detector_that_keeps_up_takes_every_frame_even_in_bursts() {
        let (frames, latency) = taken(0.03, 1);
        assert_eq!(frames.len(), 300);
        assert!((30..50).contains(&latency.mseconds()), "{latency}");
        let (frames, _) = taken(0.02, 6);
        assert!((6..300).all(|frame| frames.contains(&frame)));
    }

    #[test]
    fn a_slower_one_takes_what_it_can_at_even_steps_and_does_not_fall_behind() {
        for cost in [0.04, 0.05, 0.08, 0.2] {
            let (frames, latency) = taken(cost, 1);
            let share_of_possible = frames.len() as f64 * cost / 10.0;
            assert!(
                (0.9..1.1).contains(&share_of_possible),
                "{cost}: {frames:?}"
            );
            let mut steps = frames[10..]
                .windows(2)
                .map(|pair| f64::from(pair[1] - pair[0]));
            assert!(
                steps.all(|step| step < 1.2 * 30.0 * cost + 1.0),
                "{cost}: {frames:?}"
            );
            assert!(latency.seconds_f64() < 4.0 * cost, "{cost}: {latency}");
        }
    }
}
