//! Follows the time and the number of the frame that is being filtered.

use gst::prelude::*;

use crate::boxes::Position;
use crate::container::Clock;
use crate::time::{SECOND, Time};

#[derive(Default)]
pub struct Playhead {
    /// The stream times of the first frame, and of the start of the file.
    start: Option<[Time; 2]>,
    pub position: Option<Position>,
    pub stream_time: Time,
    pub frame_duration: Time,
    pub frames: u64,
    pub is_still: bool,
    /// Set while a live source is paused.
    pub is_paused: bool,
}

impl Playhead {
    pub fn advance(&mut self, pad: &gst::Pad, buffer: &gst::BufferRef) -> Position {
        self.frames += 1;
        if let Some(position) = self
            .position
            .clone()
            .filter(|_| self.is_still || self.is_paused)
        {
            return position;
        }
        let segment = pad.sticky_event::<gst::event::Segment>(0);
        let segment = segment
            .as_ref()
            .and_then(|event| event.segment().downcast_ref::<gst::ClockTime>());
        let time = segment.and_then(|segment| segment.to_stream_time(buffer.pts()));
        let rate = (pad.current_caps())
            .and_then(|caps| caps.structure(0)?.get::<gst::Fraction>("framerate").ok());
        let rate = rate.filter(|rate| rate.numer() > 0).unwrap_or(30.into());
        self.frame_duration = (SECOND * Time::from(rate.denom()) / Time::from(rate.numer())).max(1);
        self.stream_time = time.map_or(self.stream_time + self.frame_duration, |time| {
            time.nseconds() as Time
        });

        let now = self.stream_time;
        let [first, origin] =
            *(self.start).get_or_insert([now, Clock::default().starting_at(now, 0).origin]);
        let number = (now - first + self.frame_duration / 2).max(0) / self.frame_duration;
        (self.position.insert(Position::new(
            number as u64,
            now - origin,
            self.frame_duration,
        )))
        .clone()
    }

    /// Returns the stream time of the frame that is nearest to `distance` from this one, and starts
    /// before `end`. A decoder would give a frame the time of a seek into its middle.
    pub fn seek_target(&self, distance: Time, end: Option<gst::ClockTime>) -> gst::ClockTime {
        let (first, duration) = (
            self.start.map_or(0, |[first, _]| first),
            self.frame_duration.max(1),
        );
        let last = end.map_or(Time::MAX, |end| end.nseconds() as Time - duration);
        let number =
            ((self.stream_time + distance).min(last) - first + duration / 2).max(0) / duration;
        // A container may have rounded the frame's time up.
        let margin = if number > 0 { crate::time::ROUNDING } else { 0 };
        gst::ClockTime::from_nseconds((first + number * duration + margin) as u64)
    }
}
