//! Carries each frame's timestamp past the decoder and the encoder, and detects lost frames.
//!
//! A decoder outputs frames in presentation order, whatever it does to their timestamps. The
//! encoder gets them at a constant frame rate, because some encoders cannot take a variable one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::bitstream::Headers;
use crate::container::Timing;
use crate::monitor::Monitor;

/// Added to the container's timestamps, because a buffer's PTS cannot be negative.
const PTS_OFFSET: i64 = 1 << 40;

/// The frame rate that the encoder sees.
#[derive(Clone, Copy)]
pub struct Rate(pub gst::Fraction);

impl Rate {
    /// Picks a plausible rate, since encoders derive their level and key frame interval from it.
    /// MPEG-4 allows only 16 bits for the numerator.
    pub fn constant(stated: gst::Fraction) -> Self {
        let rate = Self(stated).per_second();
        Self(match stated.numer() {
            _ if !(1.0..=500.0).contains(&rate) => 30.into(),
            ..=0xffff => stated,
            _ => (rate.round() as i32).into(),
        })
    }

    fn per_second(self) -> f64 {
        f64::from(self.0.numer()) / f64::from(self.0.denom())
    }

    pub fn time_of(self, number: u64) -> gst::ClockTime {
        gst::ClockTime::from_nseconds((number as f64 * 1e9 / self.per_second()).round() as u64)
    }

    pub fn number_at(self, time: gst::ClockTime) -> u64 {
        (time.seconds_f64() * self.per_second()).round() as u64
    }
}

#[derive(Default)]
pub struct Timeline {
    /// The packets inside the decoder. At equal timestamps, those that must give a frame sort
    /// first, and then they sort by arrival.
    decoding: BTreeMap<(Timing, bool, u64), Headers>,
    encoding: BTreeMap<u64, (Timing, Headers)>,
    packets: u64,
    /// The number of packets that are not bidirectional.
    reference_packets: u64,
    /// The number of the second reference packet. B-frames before it may need a frame from before
    /// the start of the file.
    end_of_leading: u64,
    decoded: u64,
    skipped_at_start: u64,
    lost: u64,
    /// With field pictures, a packet may hold one field, so every second packet may give no frame.
    has_field_pictures: bool,
    /// Packets that gave no frame, and may have held such a field.
    unpaired_packets: u64,
}

impl Timeline {
    /// Records a packet that enters the decoder, and returns its PTS.
    pub fn packet(&mut self, timing: Timing, headers: Headers) -> gst::ClockTime {
        self.packets += 1;
        self.reference_packets += u64::from(!headers.is_bidirectional);
        if self.reference_packets < 2 {
            self.end_of_leading = self.packets + 1;
        }
        self.has_field_pictures |= headers.may_be_field;
        (self.decoding).insert((timing, headers.may_be_hidden, self.packets), headers);
        gst::ClockTime::from_nseconds(timing.time.saturating_add(PTS_OFFSET).max(0) as u64)
    }

    /// Returns the headers of the first frame that the decoder will output. Packets before the
    /// stream's first colour tags cannot be decoded.
    pub fn first_headers(&self) -> Headers {
        let mut all = self.decoding.values();
        let with_tags = all.clone().find(|headers| headers.color.is_some());
        with_tags.or(all.next()).cloned().unwrap_or_default()
    }

    /// Returns the number and the headers of a frame that leaves the decoder.
    pub fn decoded(&mut self, pts: Option<gst::ClockTime>) -> Result<(u64, Headers)> {
        let time = pts.map_or(i64::MIN, |pts| pts.nseconds() as i64 - PTS_OFFSET);
        let mut field_may_follow = self.has_field_pictures;
        let (timing, headers) = loop {
            let ((timing, _, packet), headers) = (self.decoding.pop_first())
                .context("The decoder gave more frames than the file has.")?;
            let is_past = timing.time < time && !self.decoding.is_empty();
            match self.decoded {
                _ if !is_past => break (timing, headers),
                _ if headers.may_be_hidden => {}
                _ if headers.is_bidirectional && packet < self.end_of_leading => {
                    self.skipped_at_start += 1
                }
                // A key frame needs no earlier frame, so a missing one is lost and not skipped.
                0 if headers.is_key == Some(true) => break (timing, headers),
                0 => self.skipped_at_start += 1,
                _ if field_may_follow => {
                    field_may_follow = false;
                    self.unpaired_packets += 1;
                }
                _ if self.has_field_pictures => self.lost += 1,
                _ => break (timing, headers),
            }
        };
        self.encoding
            .insert(self.decoded, (timing, headers.clone()));
        self.decoded += 1;
        Ok((self.decoded - 1, headers))
    }

    /// Returns the timing and the headers of a frame that leaves the encoder. An unknown `number`
    /// means the oldest frame: in GStreamer 1.22, FFmpeg's encoders keep the order but not the PTS.
    pub fn encoded(&mut self, number: Option<u64>) -> Result<(Timing, Headers)> {
        (number.and_then(|number| self.encoding.remove(&number)))
            .or_else(|| self.encoding.pop_first().map(|(_, frame)| frame))
            .context("The encoder gave more packets than frames.")
    }

    pub fn finish(&self, monitor: &Monitor) -> Result<()> {
        let left = (self.decoding.values()).filter(|headers| !headers.may_be_hidden);
        let lost = self.lost + (left.count() as u64).saturating_sub(self.has_field_pictures.into());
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
        // Some frames had one packet and some had two, so a lost frame cannot be ruled out.
        if (1..self.decoded - 1).contains(&self.unpaired_packets) {
            monitor.warn(format!(
                "{} packets gave no frame. They are single fields, or damaged.",
                self.unpaired_packets
            ));
        }
        if self.skipped_at_start > 0 {
            monitor.warn_dropped(format!(
                "the first {} of the {all} frames, which depend on frames before the start of the file",
                self.skipped_at_start
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the warnings for eight packets, of which only those in `shown` give a frame.
    fn interlaced(shown: &[usize]) -> Result<Vec<String>> {
        let (mut timeline, monitor) = (Timeline::default(), Monitor::default());
        let headers = Headers {
            may_be_field: true,
            ..Headers::default()
        };
        let packet = |time| timeline.packet(Timing::at(time), headers.clone());
        let timestamps = Vec::from_iter((0..8).map(packet));
        for &index in shown {
            let (number, _) = timeline.decoded(Some(timestamps[index]))?;
            assert_eq!(timeline.encoded(Some(number))?.0.time, index as i64);
        }
        timeline.finish(&monitor)?;
        Ok(monitor.warnings())
    }

    #[test]
    fn interlaced_frames_may_have_one_packet_or_two_and_a_loss_is_reported() {
        assert_eq!(interlaced(&[0, 1, 2, 3, 4, 5, 6, 7]).unwrap(), [""; 0]);
        assert_eq!(interlaced(&[0, 2, 4, 6]).unwrap(), [""; 0]);
        assert!(interlaced(&[0, 1, 3, 4, 5, 6, 7]).unwrap()[0].contains("gave no frame"));
        let error = interlaced(&[0, 1, 5, 6, 7]).unwrap_err();
        assert!(error.to_string().contains("damaged"));
    }
}
