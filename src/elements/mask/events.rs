//! The events and queries of `rustpostfxmask`. The video's are forwarded, and the mask stream's
//! end here.

use gst::EventView;
use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::MutexGuard;

use super::CAT;
use super::image::MaskReader;
use super::imp::RustPostFxMask;
use super::state::State;
use crate::elements::error::Error;

impl RustPostFxMask {
    pub(super) fn video_event(&self, event: gst::Event) -> bool {
        self.update(|state| state.handle_video_event(&event));
        gst::Pad::event_default(&self.video_pad, Some(&*self.obj()), event)
    }

    pub(super) fn mask_event(&self, event: gst::Event) -> bool {
        self.update(|state| state.handle_mask_event(&event));
        let EventView::Caps(event) = event.view() else {
            return true;
        };
        self.set_mask_caps(event.caps())
            .map_err(|error| self.report(&error))
            .is_ok()
    }

    fn set_mask_caps(&self, caps: &gst::CapsRef) -> Result<(), Error> {
        gst::info!(CAT, imp = self, "The masks are {caps}");
        // Masks must not be read with the old caps if the new ones are refused.
        *self.reader.lock() = None;
        *self.reader.lock() = Some(MaskReader::new(caps)?);
        Ok(())
    }

    pub(super) fn src_event(&self, event: gst::Event) -> bool {
        // A flushing seek is noticed at its flush, and an instant rate change does not move.
        let untracked = gst::SeekFlags::FLUSH | gst::SeekFlags::INSTANT_RATE_CHANGE;
        if !matches!(event.view(), EventView::Seek(seek) if !seek.get().1.intersects(untracked)) {
            return self.video_pad.push_event(event);
        }
        let seqnum = event.seqnum();
        self.state.lock().seeking.awaited.push(seqnum);
        let has_succeeded = self.video_pad.push_event(event);
        (self.state.lock().seeking.awaited).retain(|&seek| has_succeeded || seek != seqnum);
        has_succeeded
    }

    /// Seeks the masks to where the video has landed, if they need it.
    pub(super) fn seek_masks(&self, guard: &mut MutexGuard<State>) {
        let state = &mut **guard;
        state.seeking.is_pending = false;
        if state.share_a_source() || state.has_still_mask() {
            return;
        }
        let Some(seek) = state.seeking.seek_for_masks(&state.video, &state.mask) else {
            return;
        };
        gst::debug!(CAT, imp = self, "Seeking the masks with {seek:?}");
        let masks_follow = MutexGuard::unlocked(guard, || {
            // A live source's timestamps follow the pipeline's running time without a seek.
            let mut query = gst::query::Latency::new();
            self.mask_pad.push_event(seek)
                || self.mask_pad.peer_query(&mut query) && query.result().0
        });
        if !masks_follow && !guard.seeking.masks_have_restarted {
            guard.seeking.offset_after_flush = gst::ClockTime::ZERO;
            guard.mark_masks_stale();
            self.changed.notify_all();
            let text = "The video has seeked, but the mask stream cannot. Frames are filtered \
                        whole until it starts a new segment.";
            MutexGuard::unlocked(guard, || self.warn(text));
        }
    }

    pub(super) fn src_query(&self, query: &mut gst::QueryRef) -> bool {
        match query.view_mut() {
            gst::QueryViewMut::Latency(query) => self.query_latency(query),
            _ => gst::Pad::query_default(&self.src_pad, Some(&*self.obj()), query),
        }
    }

    /// The video's latency. If both streams are live, frames wait for the masks' latency too.
    pub(super) fn query_latency(&self, query: &mut gst::query::Latency) -> bool {
        let mut of_masks = gst::query::Latency::new();
        let is_answered = self.video_pad.peer_query(query);
        if is_answered
            && self.mask_pad.peer_query(&mut of_masks)
            && let ((true, min, max), (true, mask_min, _)) = (query.result(), of_masks.result())
        {
            query.set(true, min.max(mask_min), max);
        }
        is_answered
    }
}
