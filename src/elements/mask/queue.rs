//! The masks that have arrived, and which of them belongs to a frame. All times are running times.

use std::collections::VecDeque;
use std::sync::Arc;

use gst::ClockTime;

use crate::plan::MaskImage;

/// The limits on masks that are ahead of the video. At either, the mask stream is blocked.
const MAX_MASKS: usize = 64;
const MAX_BYTES: usize = 64 << 20;

/// Containers round timestamps to milliseconds, so a mask may start just before the last has ended.
const ROUNDING: ClockTime = ClockTime::from_mseconds(2);

type Entry = (ClockTime, Arc<MaskImage>);

#[derive(Default)]
pub struct MaskQueue {
    /// The mask of the last frame, with its start.
    current: Option<Entry>,
    upcoming: VecDeque<Entry>,
    /// No mask that is still to come starts at or before this time.
    position: Option<ClockTime>,
    /// The stream's first mask, as long as it is the only one and starts at zero.
    still: Option<Arc<MaskImage>>,
    has_received_any: bool,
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

    /// `times` are the mask's start and end. Without them it applies at once.
    pub fn push(&mut self, times: Option<[ClockTime; 2]>, image: Arc<MaskImage>) {
        let [start, end] = times.unwrap_or([ClockTime::ZERO, ClockTime::MAX]);
        let is_first = !std::mem::replace(&mut self.has_received_any, true);
        self.still = (is_first && start.is_zero()).then(|| Arc::clone(&image));
        // No frame would get a mask that starts with or after a newer one.
        self.upcoming.retain(|&(other, _)| other < start);
        self.upcoming.push_back((start, image));
        self.skip_to([start, end]);
    }

    /// Records that no further mask starts between these times.
    pub fn skip_to(&mut self, [start, end]: [ClockTime; 2]) {
        self.position = Some(start.max(end.saturating_sub(ROUNDING)));
    }

    pub fn end(&mut self) {
        self.position = Some(ClockTime::MAX);
        // After a seek, the source of a still image has nothing more to send.
        if self.current.is_none() && self.upcoming.is_empty() {
            self.current = self.still.clone().map(|image| (ClockTime::ZERO, image));
        }
    }

    pub fn flush(&mut self) {
        (self.current, self.upcoming, self.position) = Default::default();
    }

    /// A new segment may start earlier than the last mask ended, or follow the end of a stream.
    pub fn restart_at(&mut self, start: ClockTime) {
        self.position = start.checked_sub(ClockTime::NSECOND);
    }

    /// Moves on to the frame at `time`, and returns whether its mask can no longer change. A frame
    /// without a time takes the latest mask, once there is one.
    pub fn advance(&mut self, time: Option<ClockTime>) -> bool {
        let is_due = |&(start, _): &Entry| time.is_none_or(|time| start <= time);
        while self.upcoming.front().is_some_and(is_due) {
            self.current = self.upcoming.pop_front();
        }
        self.position >= Some(time.unwrap_or_default())
    }

    /// The latest mask that does not start after `time`, to which the queue must have advanced.
    pub fn mask_at(&self, time: Option<ClockTime>) -> Option<Arc<MaskImage>> {
        let (start, image) = self.current.as_ref()?;
        time.is_none_or(|time| *start <= time)
            .then(|| Arc::clone(image))
    }
}
