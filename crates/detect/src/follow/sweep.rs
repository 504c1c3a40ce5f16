//! Decides when and at which size whole frames are searched while the subject is lost.

use std::mem;
use std::sync::Arc;

use super::pyramid::Pyramid;

/// The sizes that are tried in turn, as factors of the subject's last, between searches at that.
const OTHER_SCALES: [f32; 11] = [
    1.12, 0.89, 1.26, 0.79, 1.41, 0.71, 1.59, 0.63, 1.78, 0.56, 2.0,
];
/// The multiplications that each kind of search may take for each pixel of the video.
const WORK_PER_PIXEL: usize = 5;
/// One in so many frames is searched at the subject's own size, however cheap or costly that is.
const MIN_INTERVAL: usize = 3;
const MAX_INTERVAL: usize = 6;

#[derive(Clone, Default)]
pub struct Sweep {
    /// The frames to leave out before the next search at its own size, and at another.
    own_pause: usize,
    other_pause: usize,
    /// The latest frame that was searched at its own size.
    searched: Option<Arc<Pyramid>>,
    /// Whether the latest frame looked like that one.
    is_still: bool,
    /// How many other scales were tried since then, and in all.
    others_since: usize,
    others: usize,
}

impl Sweep {
    /// The scale at which to search this frame, if any. A still picture gets each only once.
    pub fn next_scale(&mut self, frame: &Arc<Pyramid>) -> Option<f32> {
        let is_new = self
            .searched
            .as_ref()
            .is_none_or(|old| !frame.looks_like(old));
        // After a page has stood still, it may show the subject for just one frame.
        let has_jumped = mem::replace(&mut self.is_still, !is_new) && is_new;
        self.own_pause = self.own_pause.saturating_sub(1);
        self.other_pause = self.other_pause.saturating_sub(1);
        if has_jumped || is_new && self.own_pause == 0 {
            self.searched = Some(frame.clone());
            self.others_since = 0;
            return Some(1.0);
        }
        if self.other_pause > 0 || self.others_since == OTHER_SCALES.len() {
            return None;
        }
        self.others_since += 1;
        self.others += 1;
        Some(OTHER_SCALES[(self.others - 1) % OTHER_SCALES.len()])
    }

    /// Takes the multiplications of a search of `frame` at this `scale`.
    pub fn pay(&mut self, scale: f32, work: usize, frame: &Pyramid) {
        let frames = work.div_ceil(WORK_PER_PIXEL * frame.levels[0].codes.len());
        if scale == 1.0 {
            self.own_pause = frames.clamp(MIN_INTERVAL, MAX_INTERVAL);
        } else {
            self.other_pause = frames.min(MAX_INTERVAL);
        }
    }
}
