//! Carries each frame's time past the decoder and the encoder, and finds the frames that were lost.
//!
//! A decoder gives frames in the order of their times, whatever it does to its time stamps. The
//! encoder sees them numbered at a steady rate, because some cannot take a varying one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use anyhow::{Context, Result, ensure};

use crate::container::Timing;
use crate::monitor::Monitor;

/// The decoder's time stamps are the container's, moved by this because they cannot be negative.
const ORIGIN: i64 = 1 << 40;

#[derive(Default)]
pub struct Timeline {
    /// Each with whether it may hold no picture.
    decoding: BinaryHeap<Reverse<(Timing, bool)>>,
    encoding: BTreeMap<u64, Timing>,
    decoded: u64,
    skipped_at_start: u64,
    /// A packet may then hold one field, and every other give no frame.
    is_interlaced: bool,
}

impl Timeline {
    /// The time stamp for a packet that enters the decoder.
    pub fn packet(&mut self, timing: Timing, may_be_blank: bool) -> gst::ClockTime {
        self.decoding.push(Reverse((timing, may_be_blank)));
        gst::ClockTime::from_nseconds(timing.time.saturating_add(ORIGIN).max(0) as u64)
    }

    pub fn set_interlaced(&mut self) {
        self.is_interlaced = true;
    }

    /// The number of a frame that leaves the decoder.
    pub fn decoded(&mut self, stamp: Option<gst::ClockTime>) -> Result<u64> {
        let time = stamp.map_or(i64::MIN, |stamp| stamp.nseconds() as i64 - ORIGIN);
        let timing = loop {
            let next = self
                .decoding
                .pop()
                .context("The decoder gave more frames than the file has.");
            let Reverse((timing, may_be_blank)) = next?;
            let is_past = timing.time < time && !self.decoding.is_empty();
            match (may_be_blank || self.is_interlaced, self.decoded) {
                (_, 0) if is_past => self.skipped_at_start += 1,
                (true, _) if is_past => {}
                _ => break timing,
            }
        };
        self.encoding.insert(self.decoded, timing);
        self.decoded += 1;
        Ok(self.decoded - 1)
    }

    /// FFmpeg's encoders keep the order of frames, but in GStreamer 1.22 not their time stamps.
    pub fn encoded(&mut self, number: Option<u64>) -> Result<Timing> {
        (number.and_then(|number| self.encoding.remove(&number)))
            .or_else(|| self.encoding.pop_first().map(|(_, timing)| timing))
            .context("The encoder gave more packets than frames.")
    }

    pub fn finish(&self, monitor: &Monitor) -> Result<()> {
        let lost = self
            .decoding
            .iter()
            .filter(|Reverse((_, may_be_blank))| !may_be_blank)
            .count() as u64;
        let all = self.decoded + self.skipped_at_start + lost;
        ensure!(
            lost <= u64::from(self.is_interlaced) && self.decoded > 0,
            "The video is damaged: {lost} of its {all} frames cannot be decoded."
        );
        ensure!(
            self.encoding.is_empty(),
            "The encoder dropped {} of the {all} frames.",
            self.encoding.len()
        );
        if self.skipped_at_start > 0 {
            monitor.left_out(format!(
                "the first {} of the {all} frames, for want of earlier ones that the file lacks",
                self.skipped_at_start
            ));
        }
        Ok(())
    }
}
