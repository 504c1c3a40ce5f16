//! The path of one buffer, from the sink pad to the source pad.
//!
//! The base class negotiates and allocates, but it cannot hold frames. So they are pushed from
//! here, which also takes over its handling of QoS, DISCONT and the position.

use std::mem;

use gst::ClockTime;
use gst::prelude::*;
use gst_base::prelude::*;
use gst_base::subclass::base_transform::{InputBuffer, PrepareOutputBufferSuccess};
use gst_base::subclass::prelude::*;

use super::backend::{Backend, InFlightFrame};
use super::imp::RustPostFx;
use super::negotiation::Formats;
use super::params::FrameParams;
use super::properties::Settings;
use super::regions::FACE;
use super::schedule::{Cost, Depth, Flow, FrameTimes, is_fatal};
use super::{CAT, regions};
use crate::effects::Subjects;
use crate::elements::buffers::crop;
use crate::elements::clock;
use crate::elements::error::Error;

/// For measuring durations. The pipeline's clock may be absent, or stand still while it is paused.
fn system_time() -> ClockTime {
    gst::SystemClock::obtain().time()
}

/// A thread blurs the background of so many pixels in about five milliseconds.
const PIXELS_PER_CALL_THREAD: u32 = 1 << 20;

impl RustPostFx {
    /// Runs the source pad's task while the pad is active.
    pub(super) fn activate_src(
        &self,
        mode: gst::PadMode,
        active: bool,
    ) -> Result<(), glib::BoolError> {
        let element = self.obj().clone();
        let pad = element.src_pad().clone();
        if mode != gst::PadMode::Push {
            return Err(glib::bool_error!("Frames cannot be pulled"));
        }
        if !active {
            self.queue.close();
            return pad.stop_task();
        }
        self.queue.open();
        pad.start_task(move || {
            let imp = element.imp();
            let panicked = || Err(gst::FlowError::Error);
            (imp.queue).push_next(element.src_pad(), |frame| {
                imp.catch_panic(panicked, |imp| imp.push(frame))
            });
        })
    }

    /// Posts a flow error that is still unreported at EOS, since upstream can no longer receive it.
    pub(super) fn finish_stream(&self) {
        use gst::FlowError::{Eos, Error as Posted, Flushing, NotLinked};
        match self.queue.finish(self.obj().src_pad()) {
            Ok(()) | Err(Eos | Posted | Flushing | NotLinked) => {}
            Err(flow) => self.post_error_message(Error::Flow(flow).to_message()),
        }
        let state = self.state.lock();
        let is_explained = state.upstream.has_ever_lost_faces();
        let warning = state.boxes.none_found_warning().filter(|_| !is_explained);
        drop(state);
        self.warn(warning);
    }

    pub(super) fn chain(&self, buffer: gst::Buffer) -> Flow {
        let obj = self.obj();
        let (frame, depth) = match self.submit(buffer) {
            Ok(Some(submitted)) => submitted,
            Ok(None) => return Ok(()),
            Err(error) => {
                // Earlier frames are pushed first. If one of them failed, that error is the cause.
                let earlier = self.queue.finish(obj.src_pad());
                return if is_fatal(earlier) {
                    earlier
                } else {
                    Err(error.report(self))
                };
            }
        };
        (self.queue).enqueue(obj.src_pad(), frame, depth, |frame| self.push(frame))?;
        // Only a live source leaves time between its frames.
        let is_live = self.state.lock().timing.is_live == Some(true);
        if is_live && let Some(backend) = &mut *self.backend.lock() {
            backend.record_ahead();
        }
        Ok(())
    }

    /// Returns the frame and how many may be in flight with it, or `None` if QoS drops it.
    fn submit(&self, mut buffer: gst::Buffer) -> Result<Option<(InFlightFrame, Depth)>, Error> {
        let times = FrameTimes::of(&buffer, &self.obj().segment());
        if let Some(time) = times.stream_time {
            // It fails where a control source has no value yet, and the property keeps its own.
            let _ = self.obj().sync_values(time);
        }
        let mut settings = self.settings.lock().clone();
        // This comes before QoS, because the boxes of a dropped frame must still be held.
        let mut params = self.frame_params(&mut settings, &buffer, times)?;
        let mut depth = self.update_latency(settings.frames_in_flight);
        params.may_overlap = depth.frames > 1;
        if self.is_dropped_by_qos(&times, settings.frames_in_flight) {
            return Ok(None);
        }
        gst::trace!(
            CAT,
            imp = self,
            "Submitting {buffer:?} with mask {:?}",
            params.mask
        );

        let (allocation, since) = (self.state.lock().allocation, system_time());
        self.choose_device(Some((&buffer, &params)))?;
        let in_place =
            self.with_backend(|backend| backend.filter_in_place(&mut buffer, &params, allocation))?;
        let from_pool = |_: &Formats| match self
            .parent_prepare_output_buffer(InputBuffer::Readable(&buffer))?
        {
            PrepareOutputBufferSuccess::Buffer(output) => Ok(output),
            PrepareOutputBufferSuccess::InputBuffer => unreachable!("never in place"),
        };
        let submit =
            |backend: &mut Backend| backend.submit(&buffer, &params, allocation, from_pool);
        let mut frame = in_place.map_or_else(|| self.with_backend(submit), Ok)?;
        frame.submit_duration = system_time().saturating_sub(since);
        frame.is_discont = mem::take(&mut self.state.lock().has_dropped);
        if !frame.is_filtered() {
            depth.frames = 1;
        }
        Ok(Some((frame, depth)))
    }

    fn frame_params(
        &self,
        settings: &mut Settings,
        buffer: &gst::BufferRef,
        times: FrameTimes,
    ) -> Result<FrameParams, Error> {
        let mut state = self.state.lock();
        let mut detected = state.boxes.advance(buffer, times.stream_time, settings)?;
        let size = state.boxes.frame_size();
        let visible = crop::visible(buffer, size);
        let mut warnings = state.warnings.update(settings, visible);
        warnings.extend(state.boxes.take_overflow_warning());
        let image = state.upstream.mask(buffer, size, &mut warnings);
        let takes_faces = settings
            .roi_types()
            .is_some_and(|types| types.includes(FACE));
        if takes_faces && state.upstream.has_lost_faces(buffer, size, &mut warnings) {
            detected = None;
        }
        let mask = regions::mask(settings, detected.as_deref(), image, size, visible)?;
        state.subjects = Subjects::default();
        if let Some(mask) = mask.as_ref().filter(|_| !settings.style.invert) {
            let in_boxes = state.boxes.subjects;
            let listed = settings.listed_regions(visible)?;
            state.subjects = Subjects::under(mask, &listed, size).max(in_boxes);
            settings.choose_strength(state.subjects);
            warnings.extend(state.warnings.weak_for_faces(settings, in_boxes.face_width));
        } else if state.upstream.masks_people() {
            state.subjects = Subjects::background(size);
            settings.choose_strength(state.subjects);
            settings.isolate_unless_given();
        }
        let is_video_call = state.upstream.masks_people() && state.timing.is_live == Some(true);
        drop(state);
        self.warn(warnings);
        let mut params = FrameParams::new(settings, times, mask)?;
        // A call needs the cores too. All threads would save a few milliseconds, at twice the CPU time.
        if is_video_call && settings.threads == 0 && settings.effect.hiding_strength().is_some() {
            params.max_threads = (size[0] * size[1]).div_ceil(PIXELS_PER_CALL_THREAD) as usize;
        }
        Ok(params)
    }

    /// Posts a latency message if the latency has changed. Returns the depth for the next frame.
    fn update_latency(&self, frames_in_flight: u32) -> Depth {
        self.query_liveness();
        let mut state = self.state.lock();
        let has_changed = state.timing.update_latency(frames_in_flight);
        let depth = state.timing.depth(frames_in_flight);
        drop(state);
        if has_changed {
            self.post_message(gst::message::Latency::builder().src(&*self.obj()).build());
        }
        depth
    }

    pub(super) fn query_liveness(&self) {
        if self.state.lock().timing.is_live.is_none() {
            let mut query = gst::query::Latency::new();
            let is_answered = self.obj().sink_pad().peer_query(&mut query);
            let is_live = !is_answered || query.result().0;
            gst::debug!(CAT, imp = self, "Upstream is live: {is_live}");
            let timing = &mut self.state.lock().timing;
            (timing.is_live, timing.is_live_for_certain) = (Some(is_live), is_live && is_answered);
        }
    }

    fn is_dropped_by_qos(&self, times: &FrameTimes, frames_in_flight: u32) -> bool {
        if !self.obj().is_qos() {
            return false;
        }
        let now = clock::running_time(&*self.obj());
        let Some(message) = self
            .state
            .lock()
            .timing
            .check_lateness(times, now, frames_in_flight)
        else {
            return false;
        };
        gst::debug!(
            CAT,
            imp = self,
            "Dropping the late frame at {}",
            times.pts.display()
        );
        self.state.lock().has_dropped = true;
        self.post_message(message.src(&*self.obj()).build());
        true
    }

    /// Waits for the frame and pushes it, on upstream's thread or on the source pad's.
    pub(super) fn push(&self, mut frame: InFlightFrame) -> Flow {
        let InFlightFrame {
            times,
            is_discont,
            submit_duration,
            ..
        } = frame;
        let (retry, since) = (frame.retry.take(), system_time());
        let (mut buffer, transfer) = match (frame.wait(), retry) {
            (Err(cause), Some((input, params))) => self.retry_on_cpu(cause, &input, params),
            (outcome, _) => outcome,
        }
        .map_err(|error| error.report(self))?;
        if is_discont {
            buffer.make_mut().set_flags(gst::BufferFlags::DISCONT);
        }
        let cost = Cost {
            submit: submit_duration,
            wait: system_time().saturating_sub(since),
        };
        gst::trace!(
            CAT,
            imp = self,
            "Pushing {} after {cost:?}, {transfer:?}",
            times.pts.display()
        );

        let (now, mut state) = (clock::running_time(&*self.obj()), self.state.lock());
        if let Some(transfer) = transfer {
            state.stats.count(transfer);
            state.timing.shared_frame_bytes = transfer.is_gl_shared().then(|| buffer.size());
        }
        state
            .timing
            .record_push(&times, transfer.and(Some(cost)), now);
        drop(state);
        self.obj().src_pad().push(buffer).map(drop)
    }
}
