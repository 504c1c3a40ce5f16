//! The chain functions of `rustpostfxmask`, in which each stream may wait for the other.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use gst::prelude::*;
use gst::subclass::prelude::*;
use gst::{ClockTime, FlowError, FlowSuccess};
use parking_lot::MutexGuard;

use super::imp::{RustPostFxMask, State};
use super::queue::MaskQueue;
use super::{CAT, image};
use crate::elements::error::Error;
use crate::elements::mask_meta::MaskMeta;
use crate::plan::MaskImage;

impl RustPostFxMask {
    pub(super) fn video_chain(&self, mut buffer: gst::Buffer) -> Result<FlowSuccess, FlowError> {
        let times = (self.state.lock().video).running_times(buffer.pts(), buffer.duration());
        let time = times.map(|[start, _]| start);
        let mask = self.wait_for_mask(time)?;
        gst::trace!(
            CAT,
            imp = self,
            "The frame at {} gets the mask {mask:?}",
            time.display()
        );
        MaskMeta(mask).attach(buffer.make_mut());
        self.src_pad.push(buffer)
    }

    fn wait_for_mask(&self, time: Option<ClockTime>) -> Result<Option<Arc<MaskImage>>, FlowError> {
        let (is_linked, thread) = (self.mask_pad.is_linked(), thread::current().id());
        let must_wait = |state: &mut State| {
            let is_final = state.queue.advance(time);
            // Advancing may have made room for the mask that this frame needs.
            self.changed.notify_all();
            let may_come = is_linked && !state.has_timed_out && state.mask_thread != Some(thread);
            !state.video.is_flushing && (state.is_seeking || !is_final && may_come)
        };
        let (mut state, mut has_timed_out) = (self.state.lock(), false);
        let timeout = Duration::from_millis(self.timeout_ms.load(Ordering::Relaxed).into());
        if must_wait(&mut state) && !timeout.is_zero() {
            let live_limit = MutexGuard::unlocked(&mut state, || self.time_until_due(time));
            let limit = live_limit.map_or(timeout, |limit| limit.min(timeout));
            self.changed.wait_while_for(&mut state, must_wait, limit);
            has_timed_out = live_limit.is_none() && must_wait(&mut state);
            state.has_timed_out |= has_timed_out;
        }
        if state.video.is_flushing {
            return Err(FlowError::Flushing);
        }
        let mask = state.queue.mask_at(time).filter(|_| !state.is_seeking);
        drop(state);
        if has_timed_out {
            gst::element_imp_warning!(
                self,
                gst::StreamError::Failed,
                ("No mask has come for {timeout:?}. Until one does, frames keep the last mask, \
                  or are filtered whole if there is none. Raise timeout to wait longer.")
            );
        }
        Ok(mask)
    }

    /// In a live pipeline, how long the frame at this running time can wait without being late.
    fn time_until_due(&self, time: Option<ClockTime>) -> Option<Duration> {
        let mut query = gst::query::Latency::new();
        let (is_live, latency, _) = self.query_latency(&mut query).then(|| query.result())?;
        let obj = self.obj();
        let now = obj
            .current_running_time()
            .filter(|_| obj.current_state() == gst::State::Playing);
        let remaining = time.opt_saturating_add(latency).opt_saturating_sub(now);
        is_live.then(|| remaining.unwrap_or_default().into())
    }

    /// The video's latency, raised to that of a live mask stream, since frames wait that long.
    pub(super) fn query_latency(&self, query: &mut gst::query::Latency) -> bool {
        if !self.video_pad.peer_query(query) {
            return false;
        }
        let mut of_mask = gst::query::Latency::new();
        if self.mask_pad.peer_query(&mut of_mask)
            && let (true, mask_min, _) = of_mask.result()
        {
            let (is_live, min, max) = query.result();
            query.set(true, min.max(mask_min), max.filter(|_| is_live));
        }
        true
    }

    pub(super) fn mask_chain(&self, buffer: gst::Buffer) -> Result<FlowSuccess, FlowError> {
        let info = self
            .state
            .lock()
            .mask_info
            .clone()
            .ok_or(FlowError::NotNegotiated)?;
        let image = image::read(&buffer, &info).map_err(|error| self.report(&error))?;
        let mut state = self.state.lock();
        state.mask_thread = Some(thread::current().id());
        self.changed.wait_while(&mut state, |state| {
            state.queue.is_full() && !state.mask.is_flushing && !state.video.is_eos
        });
        if state.mask.is_flushing {
            return Err(FlowError::Flushing);
        }
        if state.video.is_eos {
            return Err(FlowError::Eos);
        }
        let times = state.mask.running_times(buffer.pts(), buffer.duration());
        gst::trace!(CAT, imp = self, "Received the mask {image:?} for {times:?}");
        state.queue.push(times, Arc::new(image));
        state.has_timed_out = false;
        self.changed.notify_all();
        Ok(FlowSuccess::Ok)
    }

    /// Posts an error about the mask stream. Frames have no mask until a usable one comes.
    pub(super) fn report(&self, error: &Error) -> FlowError {
        self.post_error_message(error.to_message());
        self.update(|state| {
            state.queue = MaskQueue::default();
            state.queue.end();
        });
        FlowError::Error
    }
}
