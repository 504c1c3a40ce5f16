//! Decides when and at which size whole frames are searched while the subject is lost.

use std::mem;
use std::sync::Arc;

use super::pyramid::Pyramid;

/// The sizes that are tried in turn, as factors of the subject's last, between searches at that.
const OTHER_SCALES: [f32; 6] = [1.2, 0.83, 1.45, 0.7, 1.8, 0.55];
/// The multiplications that the searches may take for each pixel of the video.
const WORK_PER_PIXEL: usize = 5;
/// However costly they are, one in so many frames is searched.
const MAX_INTERVAL: usize = 6;

#[derive(Clone, Default)]
pub struct Sweep {
    /// The frames to leave out before the next search.
    pause: usize,
    /// The latest frame that was searched at the subject's own size.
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
        if self.pause > 0 && !has_jumped {
            self.pause -= 1;
            return None;
        }
        if is_new && (has_jumped || self.searched.is_none() || self.others_since > 0) {
            self.searched = Some(frame.clone());
            self.others_since = 0;
            return Some(1.0);
        }
        if self.others_since == OTHER_SCALES.len() {
            return None;
        }
        self.others_since += 1;
        self.others += 1;
        Some(OTHER_SCALES[(self.others - 1) % OTHER_SCALES.len()])
    }

    /// Takes the multiplications of a search of `frame`.
    pub fn pay(&mut self, work: usize, frame: &Pyramid) {
        let allowance = WORK_PER_PIXEL * frame.levels[0].codes.len();
        self.pause = (work / allowance).min(MAX_INTERVAL - 1);
    }
}
