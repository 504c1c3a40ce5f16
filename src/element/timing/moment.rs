//! Where a frame lies in time.

use gst::ClockTime;

#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub pts: Option<ClockTime>,
    pub duration: Option<ClockTime>,
    /// Unlike the usual conversion, this has an answer for a frame that starts before its segment.
    pub stream_time: Option<ClockTime>,
    pub stream_time_at_end: Option<ClockTime>,
    /// Of the end that plays first.
    pub running_time: Option<ClockTime>,
}

impl Moment {
    pub fn of(buffer: &gst::BufferRef, segment: &gst::Segment) -> Self {
        let (pts, duration) = (buffer.pts(), buffer.duration());
        let mut moment = Self {
            pts,
            duration,
            ..Self::default()
        };
        if let Some((segment, start)) = segment.downcast_ref::<ClockTime>().zip(pts) {
            let end = start.saturating_add(duration.unwrap_or_default());
            let stream_time = segment.to_stream_time_full(start);
            moment.stream_time = stream_time.map(|time| time.positive().unwrap_or_default());
            moment.stream_time_at_end = segment.to_stream_time(end);
            moment.running_time =
                segment.to_running_time(if segment.rate() < 0.0 { end } else { start });
        }
        moment
    }
}
