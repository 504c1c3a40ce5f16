//! A buffer's timestamps, converted with its segment.

use gst::ClockTime;

#[derive(Clone, Copy, Debug, Default)]
pub struct FrameTimes {
    pub pts: Option<ClockTime>,
    pub duration: Option<ClockTime>,
    /// Unlike the usual conversion, this is zero for a frame that starts before its segment.
    pub stream_time: Option<ClockTime>,
    pub stream_time_at_end: Option<ClockTime>,
    /// The running time of the buffer's start, or in reverse playback of its end.
    pub running_time: Option<ClockTime>,
}

impl FrameTimes {
    pub fn of(buffer: &gst::BufferRef, segment: &gst::Segment) -> Self {
        let (pts, duration) = (buffer.pts(), buffer.duration());
        let mut times = Self {
            pts,
            duration,
            ..Self::default()
        };
        if let Some((segment, start)) = segment.downcast_ref::<ClockTime>().zip(pts) {
            let end = start.saturating_add(duration.unwrap_or_default());
            let stream_time = segment.to_stream_time_full(start);
            times.stream_time = stream_time.map(|time| time.positive().unwrap_or_default());
            times.stream_time_at_end = segment.to_stream_time(end);
            times.running_time =
                segment.to_running_time(if segment.rate() < 0.0 { end } else { start });
        }
        times
    }
}
