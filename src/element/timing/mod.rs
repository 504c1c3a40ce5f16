//! How many frames are in flight, the latency that this adds, and which frames are dropped.

mod costs;
mod moment;
mod qos;

use gst::ClockTime;

pub use costs::Cost;
pub use moment::Moment;

use costs::Costs;
use qos::{Qos, Strain};

/// More gains nothing: one frame is being submitted, one filtered, and one delivered.
const AUTOMATIC_DEPTH: u32 = 3;

/// `requested` is always the `frames-in-flight` property.
#[derive(Default)]
pub struct Timing {
    /// `None` until upstream has said.
    pub is_live: Option<bool>,
    /// The end of the last frame that left, in stream time.
    pub position: Option<ClockTime>,
    frame_time: ClockTime,
    speed: Option<f64>,
    costs: Costs,
    qos: Qos,
    /// Downstream has sent a QoS event, so it minds late frames.
    is_watched: bool,
    /// The last frame was passed through, so the next will probably cost nothing either.
    is_idle: bool,
    /// The latency of a filter that cannot keep up.
    allowance: ClockTime,
    /// The latency that the pipeline knows of, or has been asked to learn.
    announced: Option<ClockTime>,
}

impl Timing {
    pub fn set_frame_time(&mut self, frame_time: ClockTime) {
        self.frame_time = frame_time;
        self.costs = Costs::default();
    }

    /// A new segment may come from another source.
    pub fn start_segment(&mut self, rate: f64) {
        (self.speed, self.is_live, self.position) = (Some(rate.abs()), None, None);
    }

    pub fn flush(&mut self) {
        (self.qos, self.position) = Default::default();
    }

    pub fn hear(&mut self, event: &gst::event::Qos) {
        self.is_watched = true;
        self.qos.hear(event);
    }

    /// `cost` is `None` for a frame that was passed through.
    pub fn note_departure(&mut self, moment: &Moment, cost: Option<Cost>, now: Option<ClockTime>) {
        self.qos.note_departure(moment, now);
        self.position = moment.stream_time_at_end.or(self.position);
        self.is_idle = cost.is_none();
        if let Some(cost) = cost {
            self.costs.record(cost);
        }
    }

    /// The report for the bus, if the frame is too late to be filtered.
    pub fn judge(
        &mut self,
        moment: &Moment,
        now: Option<ClockTime>,
        requested: u32,
    ) -> Option<gst::message::QosBuilder<'static>> {
        let cost = self.excessive_cost(requested).filter(|_| !self.is_idle);
        let strain = now.zip(cost).map(|(now, cost)| Strain {
            now,
            cost,
            frame_time: self.running_frame_time(),
        });
        self.qos.judge(moment, strain, self.is_live == Some(true))
    }

    /// The frames that may be in flight now. A filter that cannot keep up takes them singly,
    /// because a frame that waits its turn would be later still.
    pub fn depth(&self, requested: u32) -> u32 {
        match self.excessive_cost(requested) {
            Some(_) => 1,
            None => self.greatest_depth(requested),
        }
    }

    /// A live source gains nothing from overlap. One that has not said may be live.
    pub fn greatest_depth(&self, requested: u32) -> u32 {
        match (requested, self.is_live) {
            (0, Some(false)) => AUTOMATIC_DEPTH,
            _ => requested.max(1),
        }
    }

    /// The answer to a latency query.
    pub fn announce_latency(&mut self, requested: u32) -> ClockTime {
        *self.announced.insert(self.latency(requested))
    }

    /// Whether the pipeline should ask for the latency again. It is true once for each change.
    pub fn revise_latency(&mut self, requested: u32) -> bool {
        // Each change makes the pipeline's sinks jump, so small ones are not made.
        let is_amiss = |cost: &ClockTime| !(self.allowance / 3..=self.allowance).contains(cost);
        if self.costs.per_frame(1).as_ref().is_some_and(is_amiss) {
            self.allowance = self.excessive_cost(requested).unwrap_or_default() * 3 / 2;
        }
        let known = self.announced.filter(|_| self.is_live == Some(true));
        known.is_some_and(|known| known != self.announce_latency(requested))
    }

    fn latency(&self, requested: u32) -> ClockTime {
        self.frame_time * u64::from(self.greatest_depth(requested) - 1) + self.allowance
    }

    /// The time that a frame takes, if frames come faster than that and downstream minds.
    fn excessive_cost(&self, requested: u32) -> Option<ClockTime> {
        if !self.is_watched {
            return None;
        }
        let at_best = self.costs.per_frame(self.greatest_depth(requested))?;
        (at_best > self.running_frame_time()).then(|| self.costs.per_frame(1))?
    }

    fn running_frame_time(&self) -> ClockTime {
        let seconds = self.frame_time.seconds_f64() / self.speed.unwrap_or(1.0);
        ClockTime::try_from_seconds_f64(seconds).unwrap_or(ClockTime::MAX)
    }
}
