//! Fits frames into a container that has no timestamps.

use anyhow::{Result, ensure};
use frame::time::{SECOND, Time};

use crate::monitor::Monitor;
use crate::transcode::video::Rate;

pub struct ConstantRate {
    rate: Rate,
    first_time: Option<Time>,
    pub frames: u64,
}

impl ConstantRate {
    pub fn new(rate: Rate) -> Self {
        Self {
            rate,
            first_time: None,
            frames: 0,
        }
    }

    /// Returns how often the previous frame must be repeated before the one at `time`.
    pub fn gap_before(&mut self, time: Time, monitor: &Monitor) -> Result<usize> {
        const MAX_GAP: Time = 3600 * SECOND;
        let lead = self.lead_of(time);
        ensure!(
            lead <= MAX_GAP,
            "The video has a gap of over an hour, which is past the limit for this container."
        );
        let gap = self
            .rate
            .number_at(gst::ClockTime::from_nseconds(lead.max(0) as u64));
        if gap > 0 {
            monitor.warn("The frame rate is now constant, so some frames are repeated.");
        }
        self.frames += gap;
        self.add(time, monitor);
        Ok(gap as usize)
    }

    /// Counts the frame at `time`, and warns if it is now shown at another.
    pub fn add(&mut self, time: Time, monitor: &Monitor) {
        if self.lead_of(time).abs() > self.rate.frame_duration().max(SECOND / 10) {
            monitor.warn(
                "The frame rate varies, and this container has a constant one, so some frames are out of step. MP4 and MKV keep their times.",
            );
        }
        self.frames += 1;
    }

    fn lead_of(&mut self, time: Time) -> Time {
        time - *self.first_time.get_or_insert(time)
            - self.rate.time_of(self.frames).nseconds() as Time
    }
}
