//! Carries each frame's timestamp past the decoder and the encoder, and detects lost frames.
//!
//! A decoder outputs frames in presentation order, whatever it does to their timestamps. The
//! encoder gets them at a constant frame rate, because some encoders cannot take a variable one.

use std::collections::BTreeMap;

use anyhow::{Context, Error, Result, anyhow, ensure};
use frame::time::{self, Cut, MILLISECOND, Time};
use remux::Timing;
use remux::bitstream::Headers;
use remux::file::Salvageable;

use super::locator::Locator;
use super::pacing;
use super::setup::Setup;
use crate::effect::boxes::Position;
use crate::monitor::VideoLoss;
use crate::transcode::MediaFile;

/// Added to the container's timestamps, because a buffer's PTS cannot be negative.
const PTS_OFFSET: i64 = 1 << 40;

/// Why a track has no frame within the cut.
#[derive(Debug, thiserror::Error)]
pub enum EmptyCut {
    #[error("No frame lies between --start and --end.")]
    BetweenFrames,
    #[error("--start is past the video's last frame, which is at {0} s.")]
    PastLastFrame(f64),
}

/// A frame from before a cut begins it, if it is still shown this long after the start.
const MIN_HOLD: Time = 100 * MILLISECOND;

/// A frame between the decoder and the end of the encoder.
#[derive(Clone)]
pub struct InFlight {
    pub timing: Timing,
    pub headers: Headers,
    pub positions: Vec<Position>,
    /// When the output shows it, as a time in the input file.
    pub time: Time,
    pub duration: Time,
    /// Whether it only fills a gap.
    pub is_repeat: bool,
}

/// A packet inside the decoder. At equal timestamps, those that must give a frame sort first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Decoding {
    timing: Timing,
    may_be_hidden: bool,
    number: u64,
}

/// The frames of one track that are in its pipeline, and the counts of those that have left it.
#[derive(Default)]
pub struct Timeline {
    locator: Locator,
    /// The frames to keep, or `None` for all, including those that an edit list hides.
    cut: Option<Cut>,
    /// Whether frames may be missing, and the decoder's timestamps can tell which.
    expects_losses: bool,
    has_skipped: bool,
    /// The time of the last frame that is shown, whether it is kept or not.
    latest_time: Option<Time>,
    needs_constant_rate: bool,
    /// The time of the first frame that is kept.
    first_time: Option<Time>,
    kept: u64,
    has_repeated: bool,
    has_crowded_out: bool,
    decoding: BTreeMap<Decoding, Headers>,
    encoding: BTreeMap<u64, InFlight>,
    packets: u64,
    /// The number of packets that are not bidirectional.
    reference_packets: u64,
    /// The number of the second reference packet. B-frames before it may need a frame from before
    /// the start of the file.
    end_of_leading: u64,
    decoded: u64,
    /// The frames that would have been kept, but depend on frames before the start.
    skipped_at_start: u64,
    lost: u64,
    /// With field pictures, a packet may hold one field, so every second packet may give no frame.
    has_field_pictures: bool,
    /// Packets that gave no frame, and may have held such a field.
    unpaired_packets: u64,
}

impl Timeline {
    pub fn new(setup: &Setup) -> Self {
        Self {
            locator: Locator::new(setup.description.clock.clone()),
            cut: (!setup.target.is_original()).then_some(setup.task.cut),
            expects_losses: setup.file.source.salvage && !setup.description.has_decoding_times,
            needs_constant_rate: setup.target.needs_constant_rate(),
            ..Self::default()
        }
    }

    /// Records a packet that lies before the cut, and is not decoded.
    pub fn skip(&mut self, timing: Timing) {
        self.has_skipped = true;
        self.locator.skip(timing);
    }

    fn skip_undecodable(&mut self, timing: Timing) {
        let mut times = self.locator.clock.times_of(timing.time);
        let is_kept = self
            .cut
            .is_none_or(|cut| times.any(|(_, time)| cut.contains(time)));
        drop(times);
        self.skipped_at_start += u64::from(is_kept);
        // At the start of the file, players do not count such a frame either.
        if self.has_skipped {
            self.locator.skip(timing);
        }
    }

    /// Records a packet that enters the decoder, and returns its PTS.
    pub fn packet(&mut self, timing: Timing, headers: Headers) -> gst::ClockTime {
        self.packets += 1;
        self.reference_packets += u64::from(!headers.is_bidirectional);
        if self.reference_packets < 2 {
            self.end_of_leading = self.packets + 1;
        }
        self.has_field_pictures |= headers.may_be_field;
        let packet = Decoding {
            timing,
            may_be_hidden: headers.may_be_hidden,
            number: self.packets,
        };
        self.decoding.insert(packet, headers);
        gst::ClockTime::from_nseconds(timing.time.saturating_add(PTS_OFFSET).max(0) as u64)
    }

    /// Returns the headers of the first frame that the decoder will output. Packets before the
    /// stream's first colour tags cannot be decoded.
    pub fn first_headers(&self) -> Headers {
        let mut all = self.decoding.values();
        let with_tags = all.clone().find(|headers| headers.color.is_some());
        with_tags.or(all.next()).cloned().unwrap_or_default()
    }

    /// Returns the timing and the headers of a frame that leaves the decoder.
    fn take_decoded(&mut self, pts: Option<gst::ClockTime>) -> Result<(Timing, Headers)> {
        let time = pts.map_or(i64::MIN, |pts| pts.nseconds() as i64 - PTS_OFFSET);
        let mut field_may_follow = self.has_field_pictures;
        let (timing, headers) = loop {
            let (Decoding { timing, number, .. }, headers) = self
                .decoding
                .pop_first()
                .context("The decoder gave more frames than the file has.")?;
            let is_past = timing.time < time && !self.decoding.is_empty();
            match self.decoded {
                _ if !is_past => break (timing, headers),
                _ if headers.may_be_hidden => {}
                _ if headers.is_bidirectional && number < self.end_of_leading => {
                    self.skip_undecodable(timing)
                }
                // A key frame needs no earlier frame, so a missing one is lost and not skipped.
                0 if headers.is_key == Some(true) => break (timing, headers),
                0 => self.skip_undecodable(timing),
                _ if field_may_follow => {
                    field_may_follow = false;
                    self.unpaired_packets += 1;
                }
                _ if self.has_field_pictures || self.expects_losses => self.lost += 1,
                _ => break (timing, headers),
            }
        };
        self.decoded += 1;
        Ok((timing, headers))
    }

    /// Returns the number among the kept frames, and the headers, of a frame that leaves the
    /// decoder. `None` if it is not kept.
    pub fn decoded(
        &mut self,
        pts: Option<gst::ClockTime>,
        usual_duration: Time,
    ) -> Result<Option<(u64, Headers)>> {
        let (timing, headers) = self.take_decoded(pts)?;
        let positions = self.locator.locate(timing, usual_duration);
        let mut frame = InFlight {
            timing,
            headers: headers.clone(),
            time: positions.first().map_or(0, |position| position.time),
            duration: timing.duration.map_or(usual_duration, |units| {
                self.locator.clock.to_time(units as i64)
            }),
            positions,
            is_repeat: false,
        };
        if let Some(cut) = self.cut
            && !self.fit_into(cut, &mut frame, usual_duration)?
        {
            return Ok(None);
        }
        let number = if self.needs_constant_rate {
            self.keep_at_constant_rate(frame, usual_duration)?
        } else {
            Some(self.keep(frame))
        };
        Ok(number.map(|number| (number, headers)))
    }

    /// Returns whether the frame is shown within `cut`, and shortens it if it is held across an end.
    fn fit_into(&mut self, cut: Cut, frame: &mut InFlight, usual_duration: Time) -> Result<bool> {
        let Some(number) = frame.positions.first().map(|position| position.number) else {
            return Ok(false);
        };
        let is_in_order =
            Some(frame.time) >= self.latest_time || self.locator.clock.edits.len() == 1;
        ensure!(
            frame.positions.len() == 1 && is_in_order,
            "The edit list repeats or reorders frames, which only the same container can keep, and with no --start or --end."
        );
        self.latest_time = Some(frame.time);
        let end = frame.time.saturating_add(frame.duration);
        if let Some(start) = cut
            .start
            .filter(|&start| frame.time < start && end > start + MIN_HOLD)
        {
            // It has the boxes of both times.
            frame.positions.push(Position::new(number, start, 0));
            frame.time = start;
        }
        let limit = cut
            .end
            .map_or(end, |limit| limit.max(frame.time + usual_duration));
        frame.duration = end.min(limit) - frame.time;
        Ok(cut.contains(frame.time))
    }

    /// Returns the frame's number, or `None` if its place is taken.
    fn keep_at_constant_rate(&mut self, frame: InFlight, step: Time) -> Result<Option<u64>> {
        self.first_time.get_or_insert(frame.time);
        if !self.repeat_until(frame.time, &frame, step)? {
            self.has_crowded_out = true;
            return Ok(None);
        }
        let number = self.keep(self.in_next_place(&frame, step));
        let end = frame.time + frame.duration;
        if self.cut.is_some_and(|cut| cut.has_ended_at(end)) {
            self.repeat_until(end, &frame, step)?;
        }
        Ok(Some(number))
    }

    /// Fills the places before `time`. Returns `false` if those up to well past it are taken.
    fn repeat_until(&mut self, time: Time, frame: &InFlight, step: Time) -> Result<bool> {
        let repeats = pacing::repeats_before(time - self.in_next_place(frame, step).time, step)?;
        for _ in 0..repeats.unwrap_or(0) {
            self.has_repeated = true;
            self.keep(InFlight {
                is_repeat: true,
                ..self.in_next_place(frame, step)
            });
        }
        Ok(repeats.is_some())
    }

    fn in_next_place(&self, frame: &InFlight, step: Time) -> InFlight {
        InFlight {
            time: self.first_time.unwrap_or(0) + self.kept as Time * step,
            duration: step,
            ..frame.clone()
        }
    }

    /// Returns the frame's number.
    fn keep(&mut self, frame: InFlight) -> u64 {
        self.encoding.insert(self.kept, frame);
        self.kept += 1;
        self.kept - 1
    }

    /// How many frames the encoder is to get so far, with the repeats.
    pub fn kept(&self) -> u64 {
        self.kept
    }

    pub fn is_at_first_frame(&self) -> bool {
        self.decoded == 1
    }

    pub fn positions_of(&self, number: u64) -> Vec<Position> {
        self.encoding
            .get(&number)
            .map_or(Vec::new(), |frame| frame.positions.clone())
    }

    /// Says why the decoder has given no frame that is kept.
    pub fn explain_no_frames(&self) -> Error {
        match self.latest_time {
            Some(time) if self.cut.is_some_and(|cut| cut.has_ended_at(time)) => {
                EmptyCut::BetweenFrames.into()
            }
            Some(time) => EmptyCut::PastLastFrame(time::seconds(time)).into(),
            None => anyhow!("No frame of the video can be decoded."),
        }
    }

    /// Returns the frame that leaves the encoder. An unknown `number`
    /// means the oldest frame: in GStreamer 1.22, FFmpeg's encoders keep the order but not the PTS.
    pub fn encoded(&mut self, number: Option<u64>) -> Result<InFlight> {
        number
            .and_then(|number| self.encoding.remove(&number))
            .or_else(|| self.encoding.pop_first().map(|(_, frame)| frame))
            .context("The encoder gave more packets than frames.")
    }

    pub fn finish(&self, file: &MediaFile) -> Result<()> {
        let monitor = &file.monitor;
        let left = self
            .decoding
            .values()
            .filter(|headers| !headers.may_be_hidden);
        let lost = self.lost + (left.count() as u64).saturating_sub(self.has_field_pictures.into());
        let all = self.decoded + self.skipped_at_start + lost;
        if lost > 0 {
            let cause =
                format!("The video is damaged: {lost} of its {all} frames cannot be decoded.");
            file.source.tolerate(Salvageable(cause).into())?;
        }
        ensure!(
            self.encoding.is_empty(),
            "The encoder dropped {} of the {all} frames.",
            self.encoding.len()
        );
        // Some frames had one packet and some had two, so a lost frame cannot be ruled out.
        if (1..self.decoded - 1).contains(&self.unpaired_packets) {
            monitor.warn(VideoLoss::UnpairedFields {
                packets: self.unpaired_packets,
            });
        }
        if self.skipped_at_start > 0 {
            monitor.warn(VideoLoss::UndecodableStart {
                skipped: self.skipped_at_start,
                all,
            });
        }
        if self.has_repeated {
            monitor.warn(VideoLoss::RepeatedFrames);
        }
        if self.has_crowded_out {
            monitor.warn(VideoLoss::CrowdedFrames);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::monitor::Warning;
    use crate::transcode::format::FileFormat;

    /// Returns the warnings for eight packets, of which only those in `shown` give a frame.
    fn interlaced(shown: &[usize]) -> Result<Vec<Warning>> {
        let mut timeline = Timeline {
            locator: Locator::new(Default::default()),
            ..Timeline::default()
        };
        let file = MediaFile::new(
            remux::file::Source::new(""),
            FileFormat::y4m(),
            Default::default(),
        );
        let headers = Headers {
            may_be_field: true,
            ..Headers::default()
        };
        let packet = |time| timeline.packet(Timing::at(time), headers.clone());
        let timestamps = Vec::from_iter((0..8).map(packet));
        for &index in shown {
            let (number, _) = timeline.decoded(Some(timestamps[index]), 1)?.unwrap();
            assert_eq!(timeline.encoded(Some(number))?.timing.time, index as i64);
        }
        timeline.finish(&file)?;
        Ok(file.monitor.warnings())
    }

    #[test]
    fn interlaced_frames_may_have_one_packet_or_two_and_a_loss_is_reported() {
        assert_eq!(interlaced(&[0, 1, 2, 3, 4, 5, 6, 7]).unwrap(), []);
        assert_eq!(interlaced(&[0, 2, 4, 6]).unwrap(), []);
        let unpaired = VideoLoss::UnpairedFields { packets: 1 };
        assert_eq!(
            interlaced(&[0, 1, 3, 4, 5, 6, 7]).unwrap(),
            [unpaired.into()]
        );
        let error = interlaced(&[0, 1, 5, 6, 7]).unwrap_err();
        assert!(error.to_string().contains("damaged"));
    }
}
