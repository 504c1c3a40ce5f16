//! What `rustpostfxmask` knows about its two streams, and how events change that.

use gst::{ClockTime, EventView};
use gst_video::VideoInfo;

use super::pad_state::{PadState, RunningTimes};
use super::queue::MaskQueue;

/// How far the masks have followed a seek of the video.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Seek {
    #[default]
    Done,
    /// Only the video's next segment tells where it has landed, for example after `KEY_UNIT`.
    AwaitingSegment { is_flushing: bool },
    /// The next frame seeks the masks. Their flush restarts their running time at `base`.
    AwaitingFrame { base: ClockTime },
}

#[derive(Default)]
pub struct State {
    pub video: PadState,
    pub mask: PadState,
    pub mask_info: Option<VideoInfo>,
    pub queue: MaskQueue,
    pub masks_received: u64,
    pub last_mask_times: Option<RunningTimes>,
    pub seek: Seek,
    /// The mask pad's offset after the flush that the element's own seek causes.
    pub offset_after_flush: ClockTime,
    /// Whether the mask stream was flushed since the last frame, and so has been seeked already.
    pub masks_were_flushed: bool,
    /// True from a time-out until the mask stream sends something. Frames do not wait meanwhile.
    pub has_timed_out: bool,
    pub has_warned_of_shared_thread: bool,
    /// Whether downstream has been told that this stream's frames have masks.
    pub has_announced: bool,
    pub is_stopping: bool,
}

impl State {
    /// Whether the last mask is for no particular time, and so stays valid after a seek.
    pub fn has_still_mask(&self) -> bool {
        match self.last_mask_times {
            None => self.masks_received > 0,
            Some(RunningTimes { start, end }) => {
                self.masks_received == 1 && start.is_zero() && (end.is_none() || self.mask.is_eos)
            }
        }
    }

    pub fn share_a_thread(&self) -> bool {
        self.video.thread.is_some() && self.video.thread == self.mask.thread
    }

    pub fn handle_video_event(&mut self, event: &gst::Event) {
        self.video.handle_event(event);
        match event.view() {
            EventView::StreamStart(_) => self.has_announced = false,
            EventView::FlushStop(_) => {
                self.seek = Seek::AwaitingSegment { is_flushing: true };
                // The running time starts again, so the masks would go to the wrong frames.
                if !self.masks_were_flushed && !self.has_still_mask() {
                    self.queue = MaskQueue::default();
                }
            }
            EventView::Segment(_) => {
                if let Seek::AwaitingSegment { is_flushing } = self.seek {
                    let base = self.video.segment.base().filter(|_| !is_flushing);
                    self.seek = Seek::AwaitingFrame {
                        base: base.unwrap_or_default(),
                    };
                }
            }
            EventView::Gap(gap) => {
                if let Some(times) = self.video.running_times(gap.get()) {
                    self.queue.advance_to_frame(Some(times.start));
                }
            }
            _ => {}
        }
    }

    pub fn handle_mask_event(&mut self, event: &gst::Event) {
        self.mask.handle_event(event);
        match event.view() {
            EventView::FlushStop(_) => {
                self.queue = MaskQueue::default();
                self.mask.offset = std::mem::take(&mut self.offset_after_flush);
                (self.masks_were_flushed, self.has_timed_out) = (true, false);
            }
            EventView::Segment(_) => {
                let base = self.mask.segment.base().unwrap_or_default();
                self.queue
                    .begin_segment(base.saturating_add(self.mask.offset));
            }
            EventView::SegmentDone(_) => self.queue.mark_complete(RunningTimes::ALWAYS),
            EventView::Gap(gap) => {
                if let Some(times) = self.mask.running_times(gap.get()) {
                    self.queue.mark_complete(times);
                }
                self.has_timed_out = false;
            }
            _ => {}
        }
    }
}
