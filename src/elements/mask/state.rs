//! What `rustpostfxmask` knows about its two streams, and how events change that.

use std::mem;
use std::sync::Arc;

use gst::EventView;
use gst::prelude::*;

use super::pad_state::{PadState, RunningTimes};
use super::queue::MaskQueue;
use super::seeking::Seeking;
use crate::plan::MaskImage;

#[derive(Default)]
pub struct State {
    pub video: PadState,
    pub mask: PadState,
    pub queue: MaskQueue,
    /// In the current stream of masks.
    pub masks_received: u64,
    pub last_mask_times: Option<RunningTimes>,
    pub seeking: Seeking,
    /// True while the masks' times no longer relate to the video's. Such masks are discarded.
    pub masks_are_stale: bool,
    /// Set by a time-out, a mask error or unlinking, and cleared by the next mask, gap or flush.
    pub skip_waiting: bool,
    /// Whether a frame is in the element, or is being pushed from it.
    pub has_frame: bool,
    /// True once the masks have held up the video's source, until the next frame. The oldest
    /// masks are dropped meanwhile.
    pub is_video_starved: bool,
    pub has_warned_of_shared_thread: bool,
    /// Whether the masks have been said to have stalled or ended, since a frame last had one.
    pub has_warned_of_absence: bool,
    /// Whether downstream has been told that this stream's frames have masks.
    pub has_announced: bool,
    pub is_stopping: bool,
}

impl State {
    /// True if the last mask had no timestamp, or if the only mask starts at zero and either has
    /// no duration or was followed by EOS. Such a mask stays valid after a seek.
    pub fn has_still_mask(&self) -> bool {
        match self.last_mask_times {
            None => self.masks_received > 0,
            Some(RunningTimes { start, end }) => {
                self.masks_received == 1 && start.is_zero() && (end.is_none() || self.mask.is_eos)
            }
        }
    }

    /// Whether the last mask applies to all later frames: it is its stream's only one, or it has no
    /// timestamp and another may replace it.
    pub fn has_lasting_mask(&self) -> bool {
        if self.mask.is_eos {
            self.masks_received == 1
        } else {
            self.masks_received > 0 && self.last_mask_times.is_none()
        }
    }

    pub fn share_a_thread(&self) -> bool {
        self.video.thread.is_some() && self.video.thread == self.mask.thread
    }

    pub fn share_a_source(&self) -> bool {
        self.video.group_id.is_some() && self.video.group_id == self.mask.group_id
    }

    pub fn add_mask(&mut self, times: Option<RunningTimes>, image: MaskImage) {
        // An application that cannot seek may follow a seek by starting its timestamps again.
        if self.masks_received > 0 && times.is_none_or(|times| times.start.is_zero()) {
            (self.seeking.masks_have_restarted, self.masks_are_stale) = (true, false);
        }
        self.masks_received += 1;
        self.last_mask_times = times;
        if !self.masks_are_stale {
            self.queue.push(times, Arc::new(image));
            self.skip_waiting = false;
        }
    }

    pub fn mark_masks_stale(&mut self) {
        (self.queue, self.masks_are_stale) = (MaskQueue::default(), true);
    }

    pub fn handle_video_event(&mut self, event: &gst::Event) {
        self.video.handle_event(event);
        self.seeking.handle_video_event(event, &self.video);
        match event.view() {
            EventView::StreamStart(_) => self.has_announced = false,
            // The video moves, so the masks that have come would go to the wrong frames.
            EventView::FlushStop(_)
                if !self.seeking.masks_have_restarted && !self.has_still_mask() =>
            {
                self.queue = MaskQueue::default();
            }
            EventView::Gap(gap) => {
                if let Some(times) = self.video.running_times(gap.get()) {
                    self.queue.advance_past(times);
                }
            }
            _ => {}
        }
    }

    pub fn handle_mask_event(&mut self, event: &gst::Event) {
        self.mask.handle_event(event);
        self.seeking.handle_mask_event(event);
        let segment = &self.mask.segment;
        match event.view() {
            EventView::StreamStart(_) => self.masks_received = 0,
            EventView::FlushStop(_) => {
                (self.queue, self.skip_waiting, self.masks_are_stale) = Default::default();
                self.mask.offset = mem::take(&mut self.seeking.offset_after_flush);
            }
            EventView::Segment(_) => {
                let base = segment.base().unwrap_or_default();
                self.queue
                    .begin_segment(base.saturating_add(self.mask.offset));
                self.masks_are_stale = false;
            }
            EventView::SegmentDone(_) => {
                let length = segment.stop().opt_saturating_sub(segment.start());
                let times = self.mask.running_times((segment.start(), length));
                self.queue
                    .mark_complete(length.and(times).unwrap_or(RunningTimes::ALL_TIME));
            }
            EventView::Gap(gap) => {
                if let Some(times) = self.mask.running_times(gap.get()) {
                    self.queue.mark_complete(times);
                }
                self.skip_waiting = false;
            }
            _ => {}
        }
    }
}
