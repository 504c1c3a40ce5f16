//! The events and queries of `rustpostfxmask`. Only those of the video go through it.

use gst::EventView;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::CAT;
use super::imp::RustPostFxMask;
use crate::elements::error::Error;
use crate::elements::formats;
use crate::frame::check_size;

impl RustPostFxMask {
    pub(super) fn video_event(&self, event: gst::Event) -> bool {
        self.update(|state| {
            state.video.handle_event(&event);
            if let EventView::Gap(gap) = event.view()
                && let Some([start, _]) = state.video.running_times(Some(gap.get().0), gap.get().1)
            {
                state.queue.advance(Some(start));
            }
        });
        gst::Pad::event_default(&self.video_pad, Some(&*self.obj()), event)
    }

    pub(super) fn mask_event(&self, event: gst::Event) -> bool {
        if let EventView::Caps(event) = event.view() {
            return self
                .set_mask_caps(event.caps())
                .map_err(|error| self.report(&error))
                .is_ok();
        }
        self.update(|state| {
            state.mask.handle_event(&event);
            match event.view() {
                EventView::Segment(event) => {
                    let base = event
                        .segment()
                        .downcast_ref::<gst::ClockTime>()
                        .and_then(|segment| segment.base());
                    state.queue.restart_at(base.unwrap_or_default());
                }
                EventView::Gap(gap) => {
                    let times = state.mask.running_times(Some(gap.get().0), gap.get().1);
                    times.inspect(|&times| state.queue.skip_to(times));
                    state.has_timed_out = false;
                }
                EventView::FlushStop(_) => {
                    state.queue.flush();
                    (state.mask_thread, state.has_timed_out, state.is_seeking) =
                        (None, false, false);
                }
                EventView::Eos(_) => state.queue.end(),
                _ => {}
            }
        });
        true
    }

    fn set_mask_caps(&self, caps: &gst::CapsRef) -> Result<(), Error> {
        gst::info!(CAT, imp = self, "The masks are {caps}");
        self.state.lock().mask_info = None;
        let info = formats::video_info(caps)?;
        check_size([info.width(), info.height()])?;
        self.state.lock().mask_info = Some(info);
        Ok(())
    }

    /// Both streams must seek, or their running times would no longer match.
    pub(super) fn src_event(&self, event: gst::Event) -> bool {
        let EventView::Seek(seek) = event.view() else {
            return self.video_pad.push_event(event);
        };
        let is_flushing = seek.get().1.contains(gst::SeekFlags::FLUSH);
        self.state.lock().is_seeking = is_flushing;
        let has_seeked = self.video_pad.push_event(event.clone());
        // If both streams have one source, it has already flushed the masks too.
        let has_masks_seeked = is_flushing && !self.state.lock().is_seeking;
        if has_seeked && !has_masks_seeked && !self.mask_pad.push_event(event) {
            gst::debug!(CAT, imp = self, "The mask stream cannot seek");
        }
        self.update(|state| state.is_seeking = false);
        has_seeked
    }

    pub(super) fn src_query(&self, query: &mut gst::QueryRef) -> bool {
        match query.view_mut() {
            gst::QueryViewMut::Latency(query) => self.query_latency(query),
            _ => gst::Pad::query_default(&self.src_pad, Some(&*self.obj()), query),
        }
    }
}
