//! Notices the hard cuts of a video.

use frame::{Edges, PerAxis};

use crate::picture::Picture;
use crate::sample::SearchedFrame;

const THUMBNAIL: PerAxis<usize> = [48, 32];
/// The side of the blocks of a thumbnail that are looked for in the one before.
const BLOCK: usize = 4;
/// How far a block may have moved, in the thumbnail's pixels.
const REACH: isize = 2;
/// The mean change at a cut, in units of the contrast. Fast motion reaches 0.4, and cuts start at 0.6.
const CUT_CHANGE: f32 = 0.45;
/// This share of the blocks must change by this much, so that something which enters is no cut.
const CHANGED_SHARE: f32 = 0.6;
const BLOCK_CHANGE: f32 = 0.15;
/// A cut changes this many times as much as the frames before it, which a fast pan does not.
const SUDDENNESS: f32 = 2.0;

#[derive(Default)]
pub struct Cuts {
    previous: Option<Picture>,
    /// There are two, since one may have been a cut itself.
    recent_changes: [f32; 2],
}

impl Cuts {
    /// Whether the next frame starts a shot, as the first does.
    pub fn starts_shot(&mut self, frame: &SearchedFrame) -> bool {
        let current = frame.sample(Edges::of_frame(frame.layout.size), THUMBNAIL);
        let Some(previous) = self.previous.replace(current.clone()) else {
            return true;
        };
        let changes = block_changes(&exposed_like(previous, &current), &current);
        let change = changes.iter().sum::<f32>() / changes.len() as f32;
        let changed = changes.iter().filter(|&&change| change >= BLOCK_CHANGE);
        let [earlier, last] = self.recent_changes;
        self.recent_changes = [last, change];
        change >= CUT_CHANGE.max(SUDDENNESS * earlier.min(last))
            && changed.count() as f32 >= CHANGED_SHARE * changes.len() as f32
    }
}

fn median(values: &mut [f32]) -> f32 {
    let (_, median, _) = values.select_nth_unstable_by(values.len() / 2, f32::total_cmp);
    *median
}

/// Gives `picture` the brightness of `other`, so that a flash or a fade is no cut.
fn exposed_like(mut picture: Picture, other: &Picture) -> Picture {
    // Keeps the ratios of dark values from being mere noise.
    const BLACK: f32 = 8.0;
    const MAX_GAIN: f32 = 3.0;
    let lifted = |value: u8| f32::from(value) + BLACK;
    let ratios = picture.pairs(other).map(|(a, b)| lifted(b) / lifted(a));
    let gain = median(&mut Vec::from_iter(ratios)).clamp(1.0 / MAX_GAIN, MAX_GAIN);
    for value in picture.planes.iter_mut().flatten() {
        *value = (lifted(*value) * gain - BLACK).round() as u8;
    }
    picture
}

/// For each block, its mean difference from its best match, in units of the contrast.
fn block_changes(previous: &Picture, current: &Picture) -> Vec<f32> {
    let [width, height] = THUMBNAIL;
    let difference = |corner: PerAxis<usize>, shift: PerAxis<isize>| {
        let [left, top] = [0, 1].map(|axis| {
            let moved = corner[axis].saturating_add_signed(shift[axis]);
            moved.min(THUMBNAIL[axis] - BLOCK)
        });
        let mut sum = 0;
        for (old, new) in previous.planes.iter().zip(&current.planes) {
            for y in 0..BLOCK {
                let old = &old[(top + y) * width + left..][..BLOCK];
                let new = &new[(corner[1] + y) * width + corner[0]..][..BLOCK];
                let distances = old.iter().zip(new).map(|(a, b)| u32::from(a.abs_diff(*b)));
                sum += distances.sum::<u32>();
            }
        }
        sum
    };
    let shifts = (-REACH..=REACH).flat_map(|y| (-REACH..=REACH).map(move |x| [x, y]));
    let unit = (3 * BLOCK * BLOCK) as f32 * (previous.contrast() + current.contrast()) / 2.0;
    let mut changes = Vec::new();
    for y in (0..height).step_by(BLOCK) {
        for x in (0..width).step_by(BLOCK) {
            let best = shifts.clone().map(|shift| difference([x, y], shift)).min();
            changes.push(best.unwrap_or(0) as f32 / unit);
        }
    }
    changes
}
