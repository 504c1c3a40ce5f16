//! Which frames are too late to be worth filtering.
//!
//! The usual rule drops the frames that are late already. A filter that is slower than its stream
//! then starts on one that is only just in time, so every result is late and the sink shows next
//! to none. Such a filter must also drop the frames that will be late when it is done.

use std::collections::VecDeque;

use gst::ClockTime;

use super::FrameTimes;

/// How many pushes are remembered. A QoS event for a slow filter always refers to one of these.
const HISTORY_LENGTH: usize = 16;

/// All times are running times.
#[derive(Default)]
pub struct Qos {
    /// Frames up to here are late already.
    late_until: Option<ClockTime>,
    proportion: f64,
    /// The time of each recent frame and the time at which it was pushed, newest first.
    pushes: VecDeque<[ClockTime; 2]>,
    /// Nanoseconds after its running time by which a frame must be pushed. It includes the pipeline's
    /// latency, and whatever lies between here and the sink.
    deadline: Option<i64>,
    skipping_since: Option<ClockTime>,
    processed: u64,
    dropped: u64,
}

/// The present state of a filter that cannot keep up.
pub struct Overload {
    pub now: ClockTime,
    pub cost: ClockTime,
    pub frame_time: ClockTime,
}

fn nanoseconds_between(earlier: ClockTime, later: ClockTime) -> i64 {
    later.nseconds().wrapping_sub(*earlier).cast_signed()
}

impl Qos {
    pub fn handle_qos_event(&mut self, event: &gst::event::Qos) {
        let (kind, proportion, lateness, Some(time)) = event.get() else {
            return;
        };
        self.proportion = proportion;
        self.late_until = ClockTime::try_from(time.saturating_add_signed(lateness)).ok();
        // Sinks that upload ahead, such as `glimagesink`, repeat their last event while frames
        // are late. The deadline that follows from it still holds.
        let push = self
            .pushes
            .iter()
            .find(|[running_time, _]| *running_time <= time);
        if let Some(&[running_time, pushed_at]) = push.filter(|_| kind != gst::QOSType::Throttle) {
            self.deadline =
                Some(nanoseconds_between(running_time, pushed_at).saturating_sub(lateness));
        }
    }

    /// `now` is `None` unless the clock runs: a frame that prerolls counts as just in time.
    pub fn record_push(&mut self, times: &FrameTimes, now: Option<ClockTime>) {
        self.processed += 1;
        if let Some(running_time) = times.running_time {
            self.pushes.truncate(HISTORY_LENGTH - 1);
            self.pushes
                .push_front([running_time, now.unwrap_or(running_time)]);
        }
    }

    /// The QoS message, if the frame is to be dropped.
    pub fn check_lateness(
        &mut self,
        times: &FrameTimes,
        overload: Option<Overload>,
        is_live: bool,
    ) -> Option<gst::message::QosBuilder<'static>> {
        let running_time = times.running_time?;
        let actual = (self.late_until).map(|limit| nanoseconds_between(running_time, limit));
        let lateness = (actual.filter(|&lateness| lateness >= 0))
            .or_else(|| self.predicted_lateness(running_time, overload?));
        if lateness.is_none() {
            self.skipping_since = None;
        }
        let report = gst::message::Qos::builder(is_live)
            .values(lateness?, self.proportion, 1_000_000)
            .running_time(running_time)
            .stream_time(times.stream_time)
            .timestamp(times.pts)
            .duration(times.duration);
        self.dropped += 1;
        let [processed, dropped] =
            [self.processed, self.dropped].map(gst::format::Buffers::from_u64);
        Some(report.stats(processed, dropped))
    }

    fn predicted_lateness(&mut self, running_time: ClockTime, overload: Overload) -> Option<i64> {
        let Overload {
            now,
            cost,
            frame_time,
        } = overload;
        // Allow 25% for variation in cost, and half a frame of lateness, since sinks still show
        // such a frame.
        let done = (now.saturating_add(cost + cost / 4)).saturating_sub(frame_time / 2);
        let lateness = nanoseconds_between(running_time, done).saturating_sub(self.deadline?);
        // If skipping does not catch up, upstream is late itself, and a late frame beats none.
        let is_catching_up = now.saturating_sub(*self.skipping_since.get_or_insert(now)) < cost;
        (lateness > 0 && is_catching_up).then_some(lateness)
    }
}
