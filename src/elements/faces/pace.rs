//! Chooses which frames of a live source are dropped, when searching all would take too long.

use std::collections::VecDeque;
use std::time::Instant;

use crate::elements::detection::Latency;

/// A frame may start this share of a search's cost after the last, for each of up to three searches
/// that are still running. Two then overlap and fill the cores, while a longer backlog shrinks.
const SPACING: f64 = 0.5;
/// The searches that may run at once, and while their cost is unknown.
const MAX_SEARCHES: usize = 10;
const FIRST_SEARCHES: usize = 5;
/// The fewest and the most searches from which the cost is judged.
const MIN_HISTORY: usize = 5;
const MAX_HISTORY: usize = 15;

#[derive(Default)]
pub struct Pace {
    running: usize,
    /// The time of the last frame that was taken, in seconds.
    last_taken: f64,
    last_end: Option<Instant>,
    /// The seconds that each search took, since the one before it ended.
    history: VecDeque<f64>,
    pub latency: Latency,
}

impl Pace {
    /// Whether to search the frame at `time`. If so, [`Self::end_search`] must follow.
    pub fn start_search(&mut self, time: f64) -> bool {
        // A burst of frames is taken whole, if the detector keeps up with their times.
        let spacing = SPACING * self.running.min(3) as f64;
        let is_taken = match self.cost() {
            Some(cost) => self.running < MAX_SEARCHES && time - self.last_taken >= spacing * cost,
            None => self.running < FIRST_SEARCHES,
        };
        if is_taken {
            self.running += 1;
            self.last_taken = time;
        }
        is_taken
    }

    /// The mean seconds for which a search keeps the detector busy. The longest is left out, so
    /// that one hitch drops no frame.
    fn cost(&self) -> Option<f64> {
        let busy = self.history.iter().copied();
        let sum = busy.clone().sum::<f64>() - busy.fold(0.0, f64::max);
        (self.history.len() >= MIN_HISTORY).then(|| sum / (self.history.len() - 1) as f64)
    }

    /// Returns whether the latency has changed.
    pub fn end_search(&mut self, start: Instant, end: Instant) -> bool {
        // A search may outlast its stream.
        self.running = self.running.saturating_sub(1);
        let last_end = self.last_end.replace(end).unwrap_or(start);
        self.history.truncate(MAX_HISTORY - 1);
        let busy = end - last_end.max(start);
        self.history.push_front(busy.as_secs_f64());
        self.latency.add(end - start)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use gst::ClockTime;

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
        (taken, pace.latency.reported)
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
            let mut steps = frames[15..]
                .windows(2)
                .map(|pair| f64::from(pair[1] - pair[0]));
            assert!(
                steps.all(|step| step < 1.5 * 30.0 * cost + 1.0),
                "{cost}: {frames:?}"
            );
            assert!(latency.seconds_f64() < 5.0 * cost, "{cost}: {latency}");
        }
    }
}
