//! Finds the time and the number at which each frame of a track is shown.

use frame::time::Time;
use remux::{Clock, Timing};

use crate::effect::boxes::Position;

#[derive(Default)]
pub struct Locator {
    pub clock: Clock,
    /// For each edit, how many of its frames have passed.
    counts: Vec<u64>,
    /// The track's time of the last frame, and the end of the times that were nearest to it.
    previous: Option<[Time; 2]>,
}

impl Locator {
    pub fn new(clock: Clock) -> Self {
        Self {
            counts: vec![0; clock.edits.len()],
            clock,
            previous: None,
        }
    }

    /// Counts a frame that is not decoded.
    pub fn skip(&mut self, timing: Timing) {
        for (edit, _) in self.clock.times_of(timing.time) {
            self.counts[edit] += 1;
        }
    }

    /// Takes the frames in presentation order. The next frame's time is not known yet, so it is
    /// estimated. If the estimate was too early, that frame's `nearest` times reach back further.
    pub fn locate(&mut self, timing: Timing, usual_duration: Time) -> Vec<Position> {
        let now = self.clock.to_time(timing.time);
        let [before, covered] = self
            .previous
            .filter(|&[before, _]| before < now)
            .unwrap_or([now - usual_duration, now]);
        let back = ((now - before) / 2).max(now - covered);
        let ahead = (now - before).min(usual_duration) / 2 + 1;
        self.previous = Some([now, now + ahead]);
        let positions = self
            .clock
            .times_of(timing.time)
            .map(|(edit, time)| Position {
                number: self.clock.edits[edit].frames_before + self.counts[edit],
                time,
                nearest: time - back..time + ahead,
            });
        let positions = positions.collect();
        self.skip(timing);
        positions
    }
}
