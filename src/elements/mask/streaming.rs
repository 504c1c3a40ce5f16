//! The chain functions of `rustpostfxmask`, in which each stream may wait for the other.

use std::mem;
use std::sync::atomic::Ordering;
use std::time::Duration;

use gst::prelude::*;
use gst::subclass::prelude::*;
use gst::{ClockTime, FlowError, FlowSuccess};
use parking_lot::MutexGuard;

use super::CAT;
use super::imp::RustPostFxMask;
use super::state::State;
use crate::elements::clock;
use crate::elements::metas::{FrameMeta, MaskMeta};

/// However short `timeout` is, masks are dropped only after this long without a frame.
const MIN_STARVATION_TIME: Duration = Duration::from_millis(500);

/// Why the latest mask is not a frame's own.
enum Absence {
    Ended,
    Stalled,
    /// The frame could not wait, which is reported where that is found.
    NotAwaited,
}

impl Absence {
    fn warning(self, timeout: Duration) -> Option<String> {
        match self {
            Self::Ended => {
                Some("The masks have ended before the video, so frames are filtered whole.".into())
            }
            Self::Stalled => Some(format!(
                "A frame's mask has not come within the timeout of {timeout:?}. Frames are \
                 filtered whole until the masks catch up."
            )),
            Self::NotAwaited => None,
        }
    }
}

impl RustPostFxMask {
    pub(super) fn video_chain(&self, buffer: gst::Buffer) -> Result<FlowSuccess, FlowError> {
        self.update(|state| (state.has_frame, state.is_video_starved) = (true, false));
        let flow = self
            .attach_mask(buffer)
            .and_then(|buffer| self.src_pad.push(buffer));
        self.state.lock().has_frame = false;
        flow
    }

    fn attach_mask(&self, mut buffer: gst::Buffer) -> Result<gst::Buffer, FlowError> {
        let (is_linked, mut state) = (self.mask_pad.is_linked(), self.state.lock());
        let times = state.video.running_times((buffer.pts(), buffer.duration()));
        let time = times.map(|times| times.start);
        if state.seeking.is_pending && is_linked {
            // The first mask shows that its source is ready to seek, and whether it is a still.
            // `thread` is set by a segment event, which tells where the masks now are.
            let has_started =
                |state: &mut State| state.masks_received > 0 && state.mask.thread.is_some();
            self.wait(&mut state, time, has_started)?;
            if state.masks_received > 0 {
                self.seek_masks(&mut state);
            }
        }
        state.seeking.masks_have_restarted = false;
        self.wait(&mut state, time, |state| state.queue.advance_to_frame(time))?;

        let absence = self.absence(&mut state, time);
        let is_valid = absence.is_none() && (!state.seeking.is_pending || state.has_still_mask());
        let image = state.queue.mask_at(time).filter(|_| is_valid);
        let warning = absence.and_then(|absence| absence.warning(self.timeout()));
        let has_warned = mem::replace(&mut state.has_warned_of_absence, warning.is_some());
        times.inspect(|&times| state.queue.advance_past(times));
        let has_announced = mem::replace(&mut state.has_announced, true);
        drop(state);
        self.changed.notify_all();
        if let Some(text) = warning.filter(|_| !has_warned) {
            self.warn(&text);
        }

        gst::trace!(
            CAT,
            imp = self,
            "The frame at {} gets the mask {image:?}",
            time.display()
        );
        if !has_announced {
            let stored = self.src_pad.store_sticky_event(&MaskMeta::announcement());
            stored.inspect_err(|_| self.state.lock().has_announced = false)?;
        }
        let frame_size = self.video_size();
        MaskMeta { image, frame_size }.attach(buffer.make_mut());
        Ok(buffer)
    }

    /// `None` if the frame at `time`, which waits no longer, may take the latest mask.
    fn absence(&self, state: &mut MutexGuard<State>, time: Option<ClockTime>) -> Option<Absence> {
        let is_complete = state.queue.advance_to_frame(time);
        let has_times = time.is_some() && state.last_mask_times.is_some();
        if state.has_lasting_mask() || is_complete && (has_times || !state.mask.is_eos) {
            return None;
        }
        if state.masks_are_stale || !self.mask_pad.is_linked() {
            return Some(Absence::NotAwaited);
        }
        if state.mask.is_eos {
            return Some(Absence::Ended);
        }
        let is_live = MutexGuard::unlocked(state, || self.time_until_late(time)).is_some();
        if is_live && Duration::from(state.queue.lag(time)) <= self.timeout() {
            None
        } else if state.share_a_thread() {
            Some(Absence::NotAwaited)
        } else {
            Some(Absence::Stalled)
        }
    }

    fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.load(Ordering::Relaxed).into())
    }

    fn video_size(&self) -> Option<[u32; 2]> {
        let caps = self.video_pad.current_caps()?;
        let side = |name| {
            caps.structure(0)?
                .get::<i32>(name)
                .ok()
                .map(i32::cast_unsigned)
        };
        Some([side("width")?, side("height")?])
    }

    /// Holds the frame at `time` until the masks are ready for it, or it may wait no longer.
    fn wait(
        &self,
        state: &mut MutexGuard<State>,
        time: Option<ClockTime>,
        is_ready: impl Fn(&mut State) -> bool,
    ) -> Result<(), FlowError> {
        let is_flushing = |state: &State| state.video.is_flushing || state.is_stopping;
        let must_wait = |state: &mut State| {
            let is_ready = is_ready(state);
            // `is_ready` may have advanced the queue, and made room for a mask that is blocked.
            self.changed.notify_all();
            let may_come = !(state.mask.is_eos || state.skip_waiting || state.masks_are_stale);
            !is_ready && may_come && !is_flushing(state)
        };
        let timeout = self.timeout();
        let outcome = |state: &State| {
            if is_flushing(state) {
                Err(FlowError::Flushing)
            } else {
                Ok(())
            }
        };
        if !must_wait(state) || timeout.is_zero() || !self.mask_pad.is_linked() {
            return outcome(state);
        }
        if state.share_a_thread() {
            if !mem::replace(&mut state.has_warned_of_shared_thread, true) {
                let text = "Frames cannot wait for their masks, because both come on one thread, \
                            and may be filtered whole. Put a queue before each pad.";
                MutexGuard::unlocked(state, || self.warn(text));
            }
        } else if let Some(limit) = MutexGuard::unlocked(state, || self.time_until_late(time)) {
            self.changed
                .wait_while_for(state, must_wait, limit.min(timeout));
        } else {
            self.changed.wait_while_for(state, must_wait, timeout);
            state.skip_waiting |= must_wait(state);
        }
        outcome(state)
    }

    /// How long the frame at this running time can wait, if the video is live.
    fn time_until_late(&self, time: Option<ClockTime>) -> Option<Duration> {
        let mut query = gst::query::Latency::new();
        let (is_live, latency, _) = self.query_latency(&mut query).then(|| query.result())?;
        let now = clock::running_time(&*self.obj());
        let remaining = time.opt_saturating_add(latency).opt_saturating_sub(now);
        is_live.then(|| remaining.unwrap_or(latency).into())
    }

    pub(super) fn mask_chain(&self, buffer: gst::Buffer) -> Result<FlowSuccess, FlowError> {
        let is_first = self.state.lock().masks_received == 0;
        let mut guard = self.reader.lock();
        let reader = guard.as_mut().ok_or(FlowError::NotNegotiated)?;
        let image = reader.read(&buffer);
        let is_doubtful = is_first
            && image
                .as_ref()
                .is_ok_and(|image| reader.may_misread_range(image));
        drop(guard);
        let image = image.map_err(|error| self.report(&error))?;
        if is_doubtful {
            self.warn(
                "The mask's black is 16 or its white is 235, as in limited-range video, but its \
                 caps do not say so. Link the video without converting it to grey, or add \
                 colorimetry=2:0:0:0 to the caps.",
            );
        }
        let mut state = self.state.lock();
        self.wait_for_room(&mut state)?;
        let times = state.mask.running_times((buffer.pts(), buffer.duration()));
        gst::trace!(CAT, imp = self, "Received the mask {image:?} for {times:?}");
        state.add_mask(times, image);
        self.changed.notify_all();
        Ok(FlowSuccess::Ok)
    }

    /// Blocks while the queue is full, unless that would keep the next frame from coming.
    fn wait_for_room(&self, state: &mut MutexGuard<State>) -> Result<(), FlowError> {
        let mut is_overdue = state.share_a_thread();
        loop {
            if state.mask.is_flushing || state.is_stopping {
                return Err(FlowError::Flushing);
            }
            if state.video.is_eos {
                // This ends the mask stream early, so its last mask must not serve a later video.
                state.mark_masks_stale();
                return Err(FlowError::Eos);
            }
            if !state.queue.is_full() || state.is_video_starved {
                return Ok(());
            }
            if is_overdue && !state.has_frame && (state.share_a_source() || state.share_a_thread())
            {
                state.is_video_starved = true;
                let text = "The masks are too far ahead of the video, and hold up its source. The \
                            oldest are dropped, and any frames for them are filtered whole.";
                MutexGuard::unlocked(state, || self.warn(text));
            } else {
                let timeout = self.timeout().max(MIN_STARVATION_TIME);
                is_overdue = self.changed.wait_for(state, timeout).timed_out();
            }
        }
    }
}
