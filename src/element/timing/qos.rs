//! Which frames are too late to be worth filtering.
//!
//! The usual rule drops the frames that are late already. A filter that is slower than its stream
//! then starts on one that is only just in time, so every result is late and the sink shows next
//! to none. Such a filter must also drop the frames that will be late when it is done.

use std::collections::VecDeque;

use gst::ClockTime;

use super::Moment;

/// A slow filter is never this far ahead of its sink.
const REMEMBERED: usize = 16;

/// All times are running times.
#[derive(Default)]
pub struct Qos {
    /// Frames up to here are late already.
    late_until: Option<ClockTime>,
    proportion: f64,
    /// The time of each recent frame and the time at which it left, newest first.
    departures: VecDeque<[ClockTime; 2]>,
    /// Nanoseconds after its own time by which a frame has to leave. It takes in the pipeline's
    /// latency, and whatever lies between here and the sink.
    leeway: Option<i64>,
    skipping_since: Option<ClockTime>,
    processed: u64,
    dropped: u64,
}

/// A filter that cannot keep up, at this instant.
pub struct Strain {
    pub now: ClockTime,
    pub cost: ClockTime,
    pub frame_time: ClockTime,
}

fn nanoseconds_between(earlier: ClockTime, later: ClockTime) -> i64 {
    later.nseconds().wrapping_sub(*earlier).cast_signed()
}

impl Qos {
    pub fn hear(&mut self, event: &gst::event::Qos) {
        let (kind, proportion, lateness, Some(time)) = event.get() else {
            return;
        };
        self.proportion = proportion;
        self.late_until = ClockTime::try_from(time.saturating_add_signed(lateness)).ok();
        // Sinks that upload ahead, such as `glimagesink`, repeat their last report while frames
        // are late. The leeway that follows from it still holds.
        let departure = self.departures.iter().find(|[own, _]| *own <= time);
        if let Some(&[own, left]) = departure.filter(|_| kind != gst::QOSType::Throttle) {
            self.leeway = Some(nanoseconds_between(own, left).saturating_sub(lateness));
        }
    }

    /// `now` is `None` unless the clock runs: a frame that prerolls counts as just in time.
    pub fn note_departure(&mut self, moment: &Moment, now: Option<ClockTime>) {
        self.processed += 1;
        if let Some(own) = moment.running_time {
            self.departures.truncate(REMEMBERED - 1);
            self.departures.push_front([own, now.unwrap_or(own)]);
        }
    }

    /// The report for the bus, if the frame is to be dropped.
    pub fn judge(
        &mut self,
        moment: &Moment,
        strain: Option<Strain>,
        is_live: bool,
    ) -> Option<gst::message::QosBuilder<'static>> {
        let own = moment.running_time?;
        let already = (self.late_until).map(|limit| nanoseconds_between(own, limit));
        let lateness = (already.filter(|&lateness| lateness >= 0))
            .or_else(|| self.foreseen_lateness(own, strain?));
        if lateness.is_none() {
            self.skipping_since = None;
        }
        let report = gst::message::Qos::builder(is_live)
            .values(lateness?, self.proportion, 1_000_000)
            .running_time(own)
            .stream_time(moment.stream_time)
            .timestamp(moment.pts)
            .duration(moment.duration);
        self.dropped += 1;
        let [processed, dropped] =
            [self.processed, self.dropped].map(gst::format::Buffers::from_u64);
        Some(report.stats(processed, dropped))
    }

    fn foreseen_lateness(&mut self, own: ClockTime, strain: Strain) -> Option<i64> {
        let Strain {
            now,
            cost,
            frame_time,
        } = strain;
        // Costs vary, so it reckons with a quarter more. Sinks forgive a whole frame's time.
        let done = (now.saturating_add(cost + cost / 4)).saturating_sub(frame_time / 2);
        let lateness = nanoseconds_between(own, done).saturating_sub(self.leeway?);
        // If skipping does not catch up, upstream is late itself, and a late frame beats none.
        let is_catching_up = now.saturating_sub(*self.skipping_since.get_or_insert(now)) < cost;
        (lateness > 0 && is_catching_up).then_some(lateness)
    }
}
