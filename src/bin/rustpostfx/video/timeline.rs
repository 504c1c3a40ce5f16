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
    lost: u64,
    /// A packet may then hold one field, and every other give no frame.
    is_interlaced: bool,
    /// Packets that gave no frame, and may have held such a field.
    lone_packets: u64,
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
        let mut field_may_follow = self.is_interlaced;
        let timing = loop {
            let next = self
                .decoding
                .pop()
                .context("The decoder gave more frames than the file has.");
            let Reverse((timing, may_be_blank)) = next?;
            let is_past = timing.time < time && !self.decoding.is_empty();
            match self.decoded {
                0 if is_past => self.skipped_at_start += 1,
                _ if is_past && may_be_blank => {}
                _ if is_past && field_may_follow => {
                    field_may_follow = false;
                    self.lone_packets += 1;
                }
                _ if is_past && self.is_interlaced => self.lost += 1,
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
        let left = (self.decoding.iter()).filter(|Reverse((_, may_be_blank))| !may_be_blank);
        let lost = self.lost + (left.count() as u64).saturating_sub(self.is_interlaced.into());
        let all = self.decoded + self.skipped_at_start + lost;
        ensure!(
            lost == 0 && self.decoded > 0,
            "The video is damaged: {lost} of its {all} frames cannot be decoded."
        );
        ensure!(
            self.encoding.is_empty(),
            "The encoder dropped {} of the {all} frames.",
            self.encoding.len()
        );
        // Neither has each frame one packet, nor has each two.
        if (1..self.decoded - 1).contains(&self.lone_packets) {
            monitor.warn(format!(
                "{} packets gave no frame. They are single fields, or damaged.",
                self.lone_packets
            ));
        }
        if self.skipped_at_start > 0 {
            monitor.left_out(format!(
                "the first {} of the {all} frames, for want of earlier ones that the file lacks",
                self.skipped_at_start
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The warnings, when only the packets in `shown` of eight give a frame.
    fn interlaced(shown: &[usize]) -> Result<Vec<String>> {
        let (mut timeline, monitor) = (Timeline::default(), Monitor::default());
        timeline.set_interlaced();
        let packet = |time| {
            timeline.packet(
                Timing {
                    time,
                    duration: None,
                },
                false,
            )
        };
        let stamps = Vec::from_iter((0..8).map(packet));
        for &index in shown {
            let number = timeline.decoded(Some(stamps[index]))?;
            assert_eq!(timeline.encoded(Some(number))?.time, index as i64);
        }
        timeline.finish(&monitor)?;
        Ok(monitor.warnings())
    }

    #[test]
    fn interlaced_frames_may_have_one_packet_or_two_but_are_never_lost_in_silence() {
        assert_eq!(interlaced(&[0, 1, 2, 3, 4, 5, 6, 7]).unwrap(), [""; 0]);
        assert_eq!(interlaced(&[0, 2, 4, 6]).unwrap(), [""; 0]);
        assert!(interlaced(&[0, 1, 3, 4, 5, 6, 7]).unwrap()[0].contains("gave no frame"));
        let error = interlaced(&[0, 1, 5, 6, 7]).unwrap_err();
        assert!(error.to_string().contains("damaged"));
    }
}
