//! The way of one buffer, from the sink pad to the source pad.
//!
//! The base class negotiates and allocates, but it cannot hold frames. So they are pushed from
//! here, and what it would do on the way is done here too: QoS, DISCONT and the position.

use std::sync::atomic::Ordering::Relaxed;

use gst::prelude::*;
use gst::{ClockTime, FlowError};
use gst_base::prelude::*;
use gst_base::subclass::base_transform::{InputBuffer, PrepareOutputBufferSuccess};
use gst_base::subclass::prelude::*;

use super::fallback::Spare;
use super::{RustPostFx, State};
use crate::element::crop;
use crate::element::cue::Cue;
use crate::element::device::Backend;
use crate::element::error::Error;
use crate::element::flight::Flight;
use crate::element::outlet::{self, Flow};
use crate::element::properties::{Settings, warnings};
use crate::element::timing::{Cost, Moment};

/// A frame that has yet to leave.
pub struct Held {
    result: Pending,
    moment: Moment,
    /// Frames were dropped just before it.
    follows_gap: bool,
    time_to_submit: ClockTime,
}

#[expect(clippy::large_enum_variant, reason = "most frames are the large kind")]
enum Pending {
    Filtered(Flight, Option<Spare>),
    Unfiltered(gst::Buffer),
}

/// Why a buffer gave no output.
enum Failure {
    Error(Error),
    Flow(FlowError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// For measuring durations. The pipeline's clock may be absent, or stand still while it is paused.
fn system_time() -> ClockTime {
    gst::SystemClock::obtain().time()
}

impl RustPostFx {
    pub(super) fn receive(&self, buffer: gst::Buffer) -> Flow {
        let obj = self.obj();
        let (held, depth) = match self.admit(buffer) {
            Ok(Some(admitted)) => admitted,
            Ok(None) => return Ok(()),
            Err(failure) => {
                // The frames before it leave first. If one of them failed, that was the error.
                let earlier = self.outlet.finish(obj.src_pad());
                return match failure {
                    _ if outlet::halts(earlier) => earlier,
                    Failure::Flow(flow) => Err(flow),
                    Failure::Error(error) => Err(self.report(&error)),
                };
            }
        };
        (self.outlet).send(obj.src_pad(), held, depth, |held| self.deliver(held))?;
        // Only a live source leaves time between its frames.
        let is_live = self.timing.lock().is_live == Some(true);
        if is_live
            && let Some(State {
                stream: Some(stream),
                ..
            }) = &mut *self.state.lock()
        {
            stream.use_idle_time();
        }
        Ok(())
    }

    /// The frame and how many may be held with it, unless it is too late.
    fn admit(&self, buffer: gst::Buffer) -> Result<Option<(Held, usize)>, Failure> {
        let moment = Moment::of(&buffer, &self.obj().segment());
        let settings = self.settings_at(moment.stream_time);
        let requested = settings.frames_in_flight;
        // The boxes of a late frame must be held all the same.
        let cue = self.cue(settings, &buffer, moment.stream_time)?;
        let depth = self.keep_time(requested);
        if self.is_too_late(&moment, requested) {
            self.has_dropped.store(true, Relaxed);
            return Ok(None);
        }

        let since = system_time();
        let result = match self.submit(&buffer, &cue) {
            Err(Failure::Error(cause)) => {
                self.fall_back(cause)?;
                self.submit(&buffer, &cue)
            }
            outcome => outcome,
        }?;
        let depth = match result {
            Pending::Filtered(..) => depth as usize,
            Pending::Unfiltered(_) => 1,
        };
        let held = Held {
            result,
            moment,
            follows_gap: self.has_dropped.swap(false, Relaxed),
            time_to_submit: system_time().saturating_sub(since),
        };
        Ok(Some((held, depth)))
    }

    fn settings_at(&self, stream_time: Option<ClockTime>) -> Settings {
        if let Some(time) = stream_time {
            // It fails where a control source has no value yet, and the property keeps its own.
            let _ = self.obj().sync_values(time);
        }
        let settings = self.settings.lock().clone();
        if self.awaits_first_buffer.swap(false, Relaxed) {
            self.warn(warnings::ignored(&settings));
        }
        settings
    }

    fn cue(
        &self,
        mut settings: Settings,
        buffer: &gst::BufferRef,
        stream_time: Option<ClockTime>,
    ) -> Result<Cue, Error> {
        let mut boxes = self.boxes.lock();
        let hold = ClockTime::from_mseconds(settings.roi_hold_ms.into());
        let detected = match settings.wanted() {
            Some(wanted) => boxes.advance(buffer, stream_time, &wanted, hold)?,
            None => Some(Vec::new()),
        };
        let (size, overflow) = (boxes.frame_size(), boxes.take_overflow_warning());
        drop(boxes);
        let shown = crop::shown(buffer, size);
        let warnings = self.warnings.lock().update(&mut settings, shown);
        self.warn(warnings.into_iter().chain(overflow));
        Cue::new(&settings, detected.as_deref(), size, shown)
    }

    /// Keeps the pipeline's latency true, and gives the depth for the next frame.
    fn keep_time(&self, requested: u32) -> u32 {
        self.learn_if_live();
        let mut timing = self.timing.lock();
        let (has_changed, depth) = (timing.revise_latency(requested), timing.depth(requested));
        drop(timing);
        if has_changed {
            self.post_message(gst::message::Latency::builder().src(&*self.obj()).build());
        }
        depth
    }

    pub(super) fn learn_if_live(&self) {
        if self.timing.lock().is_live.is_none() {
            let mut query = gst::query::Latency::new();
            let is_live = !self.obj().sink_pad().peer_query(&mut query) || query.result().0;
            self.timing.lock().is_live = Some(is_live);
        }
    }

    fn is_too_late(&self, moment: &Moment, requested: u32) -> bool {
        if !self.obj().is_qos() {
            return false;
        }
        let now = self.now();
        let report = self.timing.lock().judge(moment, now, requested);
        let report = report.map(|report| report.src(&*self.obj()).build());
        report.map(|report| self.post_message(report)).is_some()
    }

    /// The running time, while it runs.
    fn now(&self) -> Option<ClockTime> {
        let obj = self.obj();
        (obj.current_state() == gst::State::Playing).then(|| obj.current_running_time())?
    }

    /// Passing a buffer through is decided here, from the same settings that would filter it.
    /// The base class's own switch could lag a frame behind, and let that frame out unfiltered.
    fn submit(&self, buffer: &gst::Buffer, cue: &Cue) -> Result<Pending, Failure> {
        let mut state = self.state.lock();
        let Some(State {
            stream: Some(stream),
            allocation,
            choice,
            device,
            ..
        }) = &mut *state
        else {
            return Err(Failure::Flow(FlowError::NotNegotiated));
        };

        let frame = stream.accept(buffer.clone())?;
        if stream.prepare(&frame, cue)? {
            let target = self.output_buffer(buffer)?;
            let may_be_redone = choice.is_automatic() && device.backend() == Backend::Gpu;
            let spare = may_be_redone.then(|| Spare {
                input: buffer.clone(),
                cue: cue.clone(),
            });
            Ok(Pending::Filtered(stream.submit(frame, target, cue)?, spare))
        } else if allocation.lets_buffers_pass()
            && stream.suits_downstream(&frame, allocation.downstream_takes_video_meta)
        {
            Ok(Pending::Unfiltered(buffer.clone()))
        } else {
            let mut output = self.output_buffer(buffer)?;
            stream.convert(&frame, &mut output)?;
            Ok(Pending::Unfiltered(output))
        }
    }

    /// A buffer from the pool, with the times, flags and metas of `input`.
    fn output_buffer(&self, input: &gst::BufferRef) -> Result<gst::Buffer, Failure> {
        match self.parent_prepare_output_buffer(InputBuffer::Readable(input)) {
            Ok(PrepareOutputBufferSuccess::Buffer(buffer)) => Ok(buffer),
            Ok(PrepareOutputBufferSuccess::InputBuffer) => unreachable!("never in place"),
            Err(flow) => Err(Failure::Flow(flow)),
        }
    }

    /// Waits for the frame and pushes it, on upstream's thread or on the source pad's.
    pub(super) fn deliver(&self, held: Held) -> Flow {
        let (mut buffer, cost) = match held.result {
            Pending::Unfiltered(buffer) => (buffer, None),
            Pending::Filtered(flight, spare) => {
                let since = system_time();
                let outcome = match (flight.land(), spare) {
                    (Err(cause), Some(spare)) => self.redo(spare, cause),
                    (outcome, _) => outcome,
                };
                let (buffer, journey) = outcome.map_err(|error| self.report(&error))?;
                self.stats.lock().count(journey);
                let cost = Cost {
                    to_submit: held.time_to_submit,
                    to_land: system_time().saturating_sub(since),
                };
                (buffer, Some(cost))
            }
        };
        if held.follows_gap {
            buffer.make_mut().set_flags(gst::BufferFlags::DISCONT);
        }
        let now = self.now();
        self.timing.lock().note_departure(&held.moment, cost, now);
        self.obj().src_pad().push(buffer).map(drop)
    }
}
