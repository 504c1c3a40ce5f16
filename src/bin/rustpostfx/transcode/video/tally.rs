//! What a track has given, for the check of the output.

use std::ops::RangeInclusive;

use frame::time::Time;

/// Counts the frames that have left the encoder.
#[derive(Default)]
pub struct Tally {
    pub frames: u64,
    times: Option<RangeInclusive<Time>>,
}

impl Tally {
    pub fn add(&mut self, time: Time) {
        let times = self.times.take().unwrap_or(time..=time);
        self.times = Some(time.min(*times.start())..=time.max(*times.end()));
        self.frames += 1;
    }

    /// From the first frame to the last.
    pub fn length(&self) -> Time {
        self.times
            .as_ref()
            .map_or(0, |times| times.end() - times.start())
    }
}
