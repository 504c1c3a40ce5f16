//! The masks that have arrived, and which of them belongs to a frame. All times are running times.

use std::collections::VecDeque;
use std::sync::Arc;

use gst::ClockTime;

use super::pad_state::RunningTimes;
use crate::plan::MaskImage;

/// The limits on masks that are ahead of the video. At either, the mask stream is blocked.
const MAX_MASKS: usize = 64;
const MAX_BYTES: usize = 64 << 20;

/// Times that differ by no more count as equal, because Matroska rounds them to milliseconds.
const TOLERANCE: ClockTime = ClockTime::from_useconds(999);

type Entry = (ClockTime, Arc<MaskImage>);

/// The latest time that a buffer with this `end` surely covers, or zero without one. The next may
/// start one tolerance early, and `MaskQueue::push` subtracts another.
fn just_before(end: Option<ClockTime>) -> ClockTime {
    end.unwrap_or_default().saturating_sub(2 * TOLERANCE)
}

#[derive(Default)]
pub struct MaskQueue {
    /// The mask of the last frame, with its start.
    current: Option<Entry>,
    upcoming: VecDeque<Entry>,
    /// No mask that is still to come is for a frame at or before this time.
    complete_until: Option<ClockTime>,
}

impl MaskQueue {
    pub fn is_full(&self) -> bool {
        let bytes: usize = self
            .upcoming
            .iter()
            .map(|(_, image)| image.codes.len())
            .sum();
        self.upcoming.len() >= MAX_MASKS || bytes >= MAX_BYTES
    }

    /// A mask without `times` applies at once, and no frame waits for the next. If the queue is
    /// full, its oldest mask is dropped.
    pub fn push(&mut self, times: Option<RunningTimes>, image: Arc<MaskImage>) {
        let times = times.unwrap_or(RunningTimes::ALL_TIME);
        let start = times.start.saturating_sub(TOLERANCE);
        if self.is_full() {
            // The frames that this mask was for must not get an earlier one.
            (self.current, _) = (None, self.upcoming.pop_front());
        }
        // No frame would get a mask that starts with or after a newer one.
        self.upcoming.retain(|&(other, _)| other < start);
        self.upcoming.push_back((start, image));
        self.mark_complete(times);
    }

    /// Records that no further mask starts within `times`.
    pub fn mark_complete(&mut self, RunningTimes { start, end }: RunningTimes) {
        // A buffer that ends before its segment says nothing about the segment's first frame.
        if end != Some(ClockTime::ZERO) {
            self.complete_until = Some(just_before(end).max(start.saturating_add(TOLERANCE)));
        }
    }

    /// Makes frames from `start` on wait again, as a new segment may have masks for them.
    pub fn begin_segment(&mut self, start: ClockTime) {
        self.complete_until = start.checked_sub(2 * TOLERANCE);
    }

    /// Returns whether the frame's mask can no longer change. A frame without a `time` takes the
    /// latest mask, once there is one.
    pub fn advance_to_frame(&mut self, time: Option<ClockTime>) -> bool {
        let is_due = |&(start, _): &Entry| time.is_none_or(|time| start <= time);
        while self.upcoming.front().is_some_and(is_due) {
            self.current = self.upcoming.pop_front();
        }
        self.complete_until >= Some(time.unwrap_or_default())
    }

    /// How far the masks are behind the frame at `time`.
    pub fn lag(&self, time: Option<ClockTime>) -> ClockTime {
        let complete_until = self.complete_until.unwrap_or_default();
        time.unwrap_or_default().saturating_sub(complete_until)
    }

    /// Makes room for further masks while a long frame or a gap lasts.
    pub fn advance_past(&mut self, RunningTimes { start, end }: RunningTimes) {
        self.advance_to_frame(Some(just_before(end).max(start)));
    }

    /// The latest mask that does not start after `time`, to which the queue must have advanced.
    pub fn mask_at(&self, time: Option<ClockTime>) -> Option<Arc<MaskImage>> {
        let (start, image) = self.current.as_ref()?;
        time.is_none_or(|time| *start <= time)
            .then(|| Arc::clone(image))
    }
}
