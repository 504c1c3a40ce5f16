//! The chain functions of `rustpostfxmask`, in which each stream may wait for the other.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use gst::prelude::*;
use gst::subclass::prelude::*;
use gst::{ClockTime, FlowError, FlowSuccess};
use parking_lot::MutexGuard;

use super::imp::RustPostFxMask;
use super::state::{Seek, State};
use super::{CAT, image};
use crate::elements::error::Error;
use crate::elements::mask_meta::{self, MaskMeta};

const QUEUE_ADVICE: &str =
    "The video and the masks come on one thread. Put a queue before each pad.";

impl RustPostFxMask {
    pub(super) fn video_chain(&self, mut buffer: gst::Buffer) -> Result<FlowSuccess, FlowError> {
        let mut state = self.state.lock();
        let time = state
            .video
            .running_times((buffer.pts(), buffer.duration()))
            .map(|times| times.start);
        if let Seek::AwaitingFrame { base } = state.seek {
            state.seek = Seek::Done;
            // The first mask shows that its source is ready to seek, or that it is a still image.
            self.wait(&mut state, time, |state| state.masks_received > 0)?;
            MutexGuard::unlocked(&mut state, || self.seek_masks(base));
        }
        state.masks_were_flushed = false;
        self.wait(&mut state, time, |state| state.queue.advance_to_frame(time))?;
        let (image, has_announced) = (
            state.queue.mask_at(time),
            mem::replace(&mut state.has_announced, true),
        );
        drop(state);

        gst::trace!(
            CAT,
            imp = self,
            "The frame at {} gets the mask {image:?}",
            time.display()
        );
        if !has_announced {
            let is_stored = self.src_pad.store_sticky_event(&mask_meta::new_event());
            is_stored.inspect_err(|_| self.state.lock().has_announced = false)?;
        }
        let frame_size = self.video_size();
        MaskMeta { image, frame_size }.attach(buffer.make_mut());
        self.src_pad.push(buffer)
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
            // The queue may now have room for the mask that this frame needs.
            self.changed.notify_all();
            !is_ready && !state.mask.is_eos && !state.has_timed_out && !is_flushing(state)
        };
        let timeout = Duration::from_millis(self.timeout_ms.load(Ordering::Relaxed).into());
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
                MutexGuard::unlocked(state, || {
                    self.warn(&format!(
                        "Frames cannot wait for their masks. {QUEUE_ADVICE}"
                    ))
                });
            }
        } else if let Some(limit) = MutexGuard::unlocked(state, || self.time_until_late(time)) {
            self.changed
                .wait_while_for(state, must_wait, limit.min(timeout));
        } else {
            self.changed.wait_while_for(state, must_wait, timeout);
            if must_wait(state) {
                state.has_timed_out = true;
                let text = format!(
                    "A frame's mask has not come within the timeout of {timeout:?}. Until the next \
                     mask comes, frames keep the last, or are filtered whole if there is none."
                );
                MutexGuard::unlocked(state, || self.warn(&text));
            }
        }
        outcome(state)
    }

    /// How long the frame at this running time can wait, if the video is live.
    fn time_until_late(&self, time: Option<ClockTime>) -> Option<Duration> {
        let mut query = gst::query::Latency::new();
        let (is_live, latency, _) = self.query_latency(&mut query).then(|| query.result())?;
        let obj = self.obj();
        let now = obj
            .current_running_time()
            .filter(|_| obj.current_state() == gst::State::Playing);
        let remaining = time.opt_saturating_add(latency).opt_saturating_sub(now);
        is_live.then(|| remaining.unwrap_or(latency).into())
    }

    pub(super) fn mask_chain(&self, buffer: gst::Buffer) -> Result<FlowSuccess, FlowError> {
        let info = self
            .state
            .lock()
            .mask_info
            .clone()
            .ok_or(FlowError::NotNegotiated)?;
        let image = image::read(&buffer, &info).map_err(|error| self.report(&error))?;
        if self.state.lock().masks_received == 0 && image::looks_limited_range(&image) {
            self.warn(
                "The mask's black is 16 or its white is 235, as in limited-range video, so it \
                 neither hides nor spares anything fully. A mask needs the codes 0 to 255.",
            );
        }
        let mut state = self.state.lock();
        if state.queue.is_full() && state.share_a_thread() && !state.video.is_eos {
            drop(state);
            let text = format!("The masks are too far ahead of the video. {QUEUE_ADVICE}");
            return Err(self.report(&Error::Settings(text)));
        }
        let refusal = |state: &State| match (
            state.mask.is_flushing || state.is_stopping,
            state.video.is_eos,
        ) {
            (true, _) => Some(FlowError::Flushing),
            (_, is_eos) => is_eos.then_some(FlowError::Eos),
        };
        (self.changed).wait_while(&mut state, |state| {
            state.queue.is_full() && refusal(state).is_none()
        });
        refusal(&state).map_or(Ok(()), Err)?;

        let times = state.mask.running_times((buffer.pts(), buffer.duration()));
        gst::trace!(CAT, imp = self, "Received the mask {image:?} for {times:?}");
        state.queue.push(times, Arc::new(image));
        state.masks_received += 1;
        (state.last_mask_times, state.has_timed_out) = (times, false);
        self.changed.notify_all();
        Ok(FlowSuccess::Ok)
    }
}
