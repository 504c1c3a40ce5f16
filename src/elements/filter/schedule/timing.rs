//! How many frames are in flight, the latency that this adds, and which frames are dropped.

use gst::ClockTime;

use super::costs::{Cost, Costs};
use super::frame_times::FrameTimes;
use super::output_queue::Depth;
use super::qos::{Overload, Qos};

/// Outside batches, more gains nothing: one frame is being submitted, one filtered, and one pushed.
const AUTOMATIC_DEPTH: u32 = 3;

/// A batch has as many frames as fit in these bytes, up to this number. Larger frames gain little.
const BATCH_BYTES: usize = 64 << 20;
const MAX_BATCH_DEPTH: u32 = 8;

/// The depth is the number of frames in flight. `frames_in_flight` is the property of that name.
#[derive(Default)]
pub struct Timing {
    /// `None` until upstream has answered a latency query.
    pub is_live: Option<bool>,
    /// `is_live` also counts a query that upstream did not answer; this does not.
    pub is_live_for_certain: bool,
    /// The end of the last frame that was pushed, in stream time.
    pub position: Option<ClockTime>,
    /// The size of the last filtered frame, if GL shared it with Vulkan.
    pub shared_frame_bytes: Option<usize>,
    frame_time: ClockTime,
    rate: Option<f64>,
    costs: Costs,
    qos: Qos,
    /// Downstream has sent a QoS event, as only a sink that syncs to the clock does.
    sink_follows_clock: bool,
    /// Such an event has come while the element's `qos` was on, so late frames are dropped.
    follows_qos: bool,
    /// The last frame was passed through, so the next will probably cost nothing either.
    is_passthrough: bool,
    /// Extra latency while frames take longer to filter than to play.
    overload_latency: ClockTime,
    /// The latency in the last answer to a query, or at the last latency message.
    reported_latency: Option<ClockTime>,
}

impl Timing {
    /// What is known about the frames of the old caps no longer holds.
    pub fn reset_for_caps(&mut self, frame_time: ClockTime) {
        (self.frame_time, self.shared_frame_bytes) = (frame_time, None);
        self.forget_costs();
    }

    pub fn forget_costs(&mut self) {
        self.costs = Costs::default();
    }

    /// The time that a frame takes, if most of the recent ones took longer than their duration.
    pub fn steady_overload(&self) -> Option<ClockTime> {
        (self.costs.per_frame(1))
            .filter(|&cost| self.costs.is_full() && cost > self.running_frame_time())
    }

    /// A new segment may come from another source.
    pub fn start_segment(&mut self, rate: f64) {
        (self.rate, self.is_live, self.position) = (Some(rate.abs()), None, None);
    }

    pub fn flush(&mut self) {
        (self.qos, self.position) = Default::default();
    }

    pub fn handle_qos_event(&mut self, event: &gst::event::Qos, is_qos_enabled: bool) {
        self.sink_follows_clock = true;
        if is_qos_enabled {
            self.follows_qos = true;
            self.qos.handle_qos_event(event);
        }
    }

    /// `cost` is `None` for a frame that was passed through.
    pub fn record_push(&mut self, times: &FrameTimes, cost: Option<Cost>, now: Option<ClockTime>) {
        self.qos.record_push(times, now);
        self.position = times.stream_time_at_end.or(self.position);
        self.is_passthrough = cost.is_none();
        if let Some(cost) = cost {
            self.costs.record(cost);
        }
    }

    /// The QoS message, if the frame is too late to be filtered.
    pub fn check_lateness(
        &mut self,
        times: &FrameTimes,
        now: Option<ClockTime>,
        frames_in_flight: u32,
    ) -> Option<gst::message::QosBuilder<'static>> {
        let cost = self
            .overload_cost(frames_in_flight)
            .filter(|_| !self.is_passthrough);
        let overload = now.zip(cost).map(|(now, cost)| Overload {
            now,
            cost,
            frame_time: self.running_frame_time(),
        });
        self.qos
            .check_lateness(times, overload, self.is_live == Some(true))
    }

    /// The frames that may be in flight now. A filter that cannot keep up takes them singly,
    /// because a frame that waits its turn would be later still.
    pub fn depth(&self, frames_in_flight: u32) -> Depth {
        Depth {
            frames: match self.overload_cost(frames_in_flight) {
                Some(_) => 1,
                None => self.max_depth(frames_in_flight) as usize,
            },
            is_batched: self.batch_depth().is_some(),
        }
    }

    /// A live source gains nothing from several frames in flight. A source that has not answered
    /// the latency query counts as live.
    pub fn max_depth(&self, frames_in_flight: u32) -> u32 {
        match (frames_in_flight, self.is_live) {
            (0, Some(false)) => self.batch_depth().unwrap_or(AUTOMATIC_DEPTH),
            _ => frames_in_flight.max(1),
        }
    }

    /// Frames that GL shares go in batches, unless a clock paces them.
    fn batch_depth(&self) -> Option<u32> {
        let is_paced = self.is_live != Some(false) || self.sink_follows_clock;
        let bytes = self.shared_frame_bytes.filter(|_| !is_paced)?;
        Some(((BATCH_BYTES / bytes) as u32).clamp(AUTOMATIC_DEPTH, MAX_BATCH_DEPTH))
    }

    /// The answer to a latency query.
    pub fn report_latency(&mut self, frames_in_flight: u32) -> ClockTime {
        *self.reported_latency.insert(self.latency(frames_in_flight))
    }

    /// Whether the pipeline should ask for the latency again. It is true once for each change.
    pub fn update_latency(&mut self, frames_in_flight: u32) -> bool {
        // Each change makes the pipeline's sinks jump, so small ones are not made.
        let is_mismatch =
            |cost: &ClockTime| !(self.overload_latency / 3..=self.overload_latency).contains(cost);
        if self.costs.per_frame(1).as_ref().is_some_and(is_mismatch) {
            self.overload_latency =
                self.overload_cost(frames_in_flight).unwrap_or_default() * 3 / 2;
        }
        let known = self.reported_latency.filter(|_| self.is_live == Some(true));
        known.is_some_and(|known| known != self.report_latency(frames_in_flight))
    }

    fn latency(&self, frames_in_flight: u32) -> ClockTime {
        self.frame_time * u64::from(self.max_depth(frames_in_flight) - 1) + self.overload_latency
    }

    /// The time that a frame takes, if frames come faster than that and downstream sends QoS events.
    fn overload_cost(&self, frames_in_flight: u32) -> Option<ClockTime> {
        if !self.follows_qos {
            return None;
        }
        let at_best = self.costs.per_frame(self.max_depth(frames_in_flight))?;
        (at_best > self.running_frame_time()).then(|| self.costs.per_frame(1))?
    }

    fn running_frame_time(&self) -> ClockTime {
        let seconds = self.frame_time.seconds_f64() / self.rate.unwrap_or(1.0);
        ClockTime::try_from_seconds_f64(seconds).unwrap_or(ClockTime::MAX)
    }
}
