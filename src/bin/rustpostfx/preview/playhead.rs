//! Follows the time and the number of the frame that is being filtered.

use frame::time::{SECOND, Time};
use gst::prelude::*;

use crate::effect::boxes::Position;

/// Shared between the streaming thread and the player.
#[derive(Default)]
pub struct Playhead {
    /// The first frame's time in the file. Its stream time may differ, as in MPEG-TS.
    first_time: Time,
    first_stream_time: Option<Time>,
    pub position: Option<Position>,
    stream_time: Time,
    pub frame_duration: Time,
    /// The frames since the player last measured their rate.
    pub frames: u64,
    is_still: bool,
    /// Set while a live source is paused.
    pub is_paused: bool,
}

impl Playhead {
    pub fn new(first_time: Time, is_still: bool) -> Self {
        Self {
            first_time,
            is_still,
            ..Self::default()
        }
    }

    pub fn advance(&mut self, pad: &gst::Pad, buffer: &gst::BufferRef) -> Position {
        self.frames += 1;
        if let Some(position) = &self.position
            && (self.is_still || self.is_paused)
        {
            return position.clone();
        }
        let event = pad.sticky_event::<gst::event::Segment>(0);
        let segment = event.as_ref().map(|event| event.segment());
        let segment = segment.and_then(|segment| segment.downcast_ref::<gst::ClockTime>());
        let time = segment.and_then(|segment| segment.to_stream_time(buffer.pts()));
        let caps = pad.current_caps();
        let rate = caps.and_then(|caps| caps.structure(0)?.get::<gst::Fraction>("framerate").ok());
        let rate = rate.filter(|rate| rate.numer() > 0).unwrap_or(30.into());
        self.frame_duration = (SECOND * Time::from(rate.denom()) / Time::from(rate.numer())).max(1);
        self.stream_time = time.map_or(self.stream_time + self.frame_duration, |time| {
            time.nseconds() as Time
        });

        let first = *self.first_stream_time.get_or_insert(self.stream_time);
        // A decoder gives the first frame after a seek the time of the seek.
        if segment.is_some_and(|segment| segment.start() == buffer.pts()) {
            self.stream_time -= (self.stream_time - first) % self.frame_duration;
        }
        let elapsed = self.stream_time - first;
        let number = (elapsed + self.frame_duration / 2).max(0) / self.frame_duration;
        let time = self.first_time + elapsed;
        let position = Position::new(number as u64, time, self.frame_duration);
        self.position = Some(position.clone());
        position
    }

    /// Returns the stream time to seek to for the frame at `distance` from the one at `from`, or from
    /// the current one. It is the frame's middle, since a demuxer's times may shift slightly in a seek.
    pub fn seek_target(
        &self,
        from: Option<gst::ClockTime>,
        distance: Time,
        end: Option<gst::ClockTime>,
    ) -> gst::ClockTime {
        let first = self.first_stream_time.unwrap_or(0);
        let duration = self.frame_duration.max(1);
        let from = from.map_or(self.stream_time + duration / 2, |from| {
            from.nseconds() as Time
        });
        let last = end.map_or(Time::MAX, |end| end.nseconds() as Time - duration / 2);
        let number = ((from + distance).min(last) - first).max(0) / duration;
        gst::ClockTime::from_nseconds((first + number * duration + duration / 2) as u64)
    }
}
