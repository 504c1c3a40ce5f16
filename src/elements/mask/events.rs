//! The events and queries of `rustpostfxmask`. The video's are forwarded, and the mask stream's
//! end here.

use gst::EventView;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::CAT;
use super::imp::RustPostFxMask;
use super::state::Seek;
use crate::elements::error::Error;
use crate::elements::formats;
use crate::frame::check_size;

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
        self.state.lock().mask_info = None;
        let info = formats::video_info(caps)?;
        check_size([info.width(), info.height()])?;
        self.state.lock().mask_info = Some(info);
        Ok(())
    }

    pub(super) fn src_event(&self, event: gst::Event) -> bool {
        // Other seeks show themselves by their flush, or leave the position as it is.
        let silent = gst::SeekFlags::FLUSH | gst::SeekFlags::INSTANT_RATE_CHANGE;
        if matches!(event.view(), EventView::Seek(seek) if !seek.get().1.intersects(silent)) {
            self.state.lock().seek = Seek::AwaitingSegment { is_flushing: false };
        }
        self.video_pad.push_event(event)
    }

    /// Seeks the mask stream to the video's segment, unless that is needless.
    pub(super) fn seek_masks(&self, base: gst::ClockTime) {
        let mut state = self.state.lock();
        let has_same_source =
            state.video.group_id.is_some() && state.video.group_id == state.mask.group_id;
        if state.masks_were_flushed
            || has_same_source
            || state.has_still_mask()
            || !self.mask_pad.is_linked()
        {
            return;
        }
        let seek = state.video.matching_seek();
        state.offset_after_flush = base;
        drop(state);
        gst::debug!(CAT, imp = self, "Seeking the masks with {seek:?}");
        if !seek.is_some_and(|seek| self.mask_pad.push_event(seek)) {
            self.state.lock().offset_after_flush = gst::ClockTime::ZERO;
            self.warn(
                "The video has seeked, but the mask stream cannot. \
                 Its masks now match only if their running times follow the seek.",
            );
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
