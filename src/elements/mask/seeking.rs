//! Notices the video's seeks, which the masks must follow.
//!
//! Forwarding the seek event is not enough: each source would land on a key frame of its own, and
//! would continue its running time from its own position. So the masks are seeked afterwards, to
//! the video's new segment.

use gst::{ClockTime, EventView, Seqnum};

use super::pad_state::PadState;

#[derive(Default)]
pub struct Seeking {
    /// The non-flushing seeks whose segments have yet to arrive. Segments have their seek's seqnum.
    pub awaited: Vec<Seqnum>,
    /// After a flush of the video and until its next segment, whether the running time was reset.
    resets_time: Option<bool>,
    /// The seqnum of the video's last flush.
    last_flush: Option<Seqnum>,
    /// The running time at which the video resumed after its last seek.
    base: ClockTime,
    /// Whether the masks have yet to follow the video.
    pub is_pending: bool,
    /// Whether the mask stream has been flushed, or has started again, since the last frame.
    pub masks_have_restarted: bool,
    /// The mask pad's offset after the flush that the element's own seek causes.
    pub offset_after_flush: ClockTime,
}

impl Seeking {
    pub fn handle_video_event(&mut self, event: &gst::Event, video: &PadState) {
        match event.view() {
            EventView::FlushStop(flush) => {
                (self.resets_time, self.last_flush) =
                    (Some(flush.resets_time()), Some(event.seqnum()));
                self.awaited.clear();
            }
            EventView::Segment(_) => {
                let is_awaited = self
                    .awaited
                    .extract_if(.., |seek| *seek == event.seqnum())
                    .count()
                    > 0;
                if let Some(resets_time) = self.resets_time.take().or(is_awaited.then_some(false)) {
                    // After a reset, a base comes only from a pad offset, and the masks have their own.
                    self.base = video
                        .segment
                        .base()
                        .filter(|_| !resets_time)
                        .unwrap_or_default();
                    self.is_pending = true;
                }
            }
            _ => {}
        }
    }

    pub fn handle_mask_event(&mut self, event: &gst::Event) {
        if let EventView::FlushStop(_) = event.view() {
            self.masks_have_restarted = true;
            // The video's seek has reached the masks through another sink, perhaps after ours.
            self.is_pending |= self.last_flush == Some(event.seqnum());
        }
    }

    /// A flushing seek that takes the masks to the video's segment, unless they are there already.
    pub fn seek_for_masks(&mut self, video: &PadState, masks: &PadState) -> Option<gst::Event> {
        let (rate, first) = (video.segment.rate(), video.first_stream_time());
        let is_aligned = (rate, first) == (masks.segment.rate(), masks.first_stream_time());
        if self.masks_have_restarted && is_aligned {
            return None;
        }
        // Forwards there is no stop, since another segment may follow the video's.
        let (start, stop) = match rate > 0.0 {
            true => (first, None),
            false => (video.segment.time(), first),
        };
        self.offset_after_flush = self.base;
        let (flags, set) = (
            gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE,
            gst::SeekType::Set,
        );
        Some(gst::event::Seek::new(rate, flags, set, start, set, stop))
    }
}
