//! Turns a network's confidence into a share of person for each cell, which noise does not change.
//!
//! A mean over frames stops flicker, but trails behind whatever moves. So a cell follows the
//! network only as fast as the picture changes around it.

use std::ops::Range;

use frame::PerAxis;

use crate::picture::{Picture, unit};

/// The cells on each side of one that make its window.
pub const RADIUS: usize = 2;
/// The mean changes of a window's colours from which the rate rises, and at which it is 1.
const CHANGES: Range<f32> = 0.01..0.08;
const MIN_RATE: f32 = 0.05;
/// A frame is calm if less than this share of its cells has the full rate.
const CALM_SHARE: f32 = 0.004;
/// A cell inside a person counts for this much, so that a moving mouth is calm and a cut is not.
const INSIDE_WEIGHT: f32 = 0.125;
/// So many calm frames in a row do without the network.
const MAX_REST: usize = 2;
/// The confidences from which a cell has a share of person, and at which it is all person.
const CONFIDENCES: Range<f32> = 0.43..0.77;
/// How far the mean may lie above the latest confidence.
const MAX_EXCESS: f32 = 0.2;
/// A patch is a person if this share of it has this confidence. People reach 0.5 to 0.95, while
/// the furniture that the network takes for one mostly stays below 0.3.
const MIN_SURE_SHARE: f32 = 0.4;
const SURE: f32 = 0.9;

/// Each list has a value for every cell, row by row.
#[derive(Default)]
pub struct Grid {
    pub size: PerAxis<usize>,
    /// The running mean of red, green and blue, from 0 to 1.
    pub colors: [Vec<f32>; 3],
    pub shares: Vec<f32>,
    /// The mean share of each cell's window.
    pub mean_shares: Vec<f32>,
    /// How much the latest frame counts, from near 0 where nothing moves to 1.
    pub rates: Vec<f32>,
}

#[derive(Default)]
pub struct Steadier {
    pub grid: Grid,
    /// The running mean.
    confidence: Vec<f32>,
    /// How many more frames may do without the network.
    rest: usize,
}

impl Steadier {
    /// Measures how the next frame has changed. If little has moved, the grid serves as it is,
    /// since the outline follows the frame's own pixels.
    #[inline(always)]
    pub fn needs_network(&mut self, picture: &Picture) -> bool {
        let grid = &mut self.grid;
        let count = picture.planes[0].len();
        if grid.size != picture.size {
            // No colour is near -1, so the first frame replaces everything.
            grid.colors = [(); 3].map(|()| vec![-1.0; count]);
            grid.size = picture.size;
            grid.mean_shares = vec![0.0; count];
            self.confidence = vec![0.0; count];
        }
        let mut changes = vec![0.0; count];
        for (means, plane) in grid.colors.iter().zip(&picture.planes) {
            for ((change, mean), &code) in changes.iter_mut().zip(means).zip(plane) {
                *change += (unit(code) - mean).abs() * (1.0 / 3.0);
            }
        }
        grid.rates = window_means(&changes, grid.size);
        for rate in &mut grid.rates {
            *rate = ramp(*rate, CHANGES).max(MIN_RATE);
        }
        let cells = grid.rates.iter().zip(&grid.mean_shares);
        let mut moved_outside = 0;
        let mut moved_inside = 0;
        for (&rate, &share) in cells {
            moved_outside += u32::from((rate == 1.0) & (share < 1.0));
            moved_inside += u32::from((rate == 1.0) & (share == 1.0));
        }
        let moved = moved_outside as f32 + INSIDE_WEIGHT * moved_inside as f32;
        let is_needed = self.rest == 0 || moved >= CALM_SHARE * count as f32;
        self.rest = if is_needed { MAX_REST } else { self.rest - 1 };
        is_needed
    }

    /// Takes the same frame, with the network's result.
    #[inline(always)]
    pub fn advance(&mut self, picture: &Picture, confidence: &[f32]) {
        let grid = &mut self.grid;
        for (means, plane) in grid.colors.iter_mut().zip(&picture.planes) {
            for ((mean, rate), &code) in means.iter_mut().zip(&grid.rates).zip(plane) {
                *mean += rate * (unit(code) - *mean);
            }
        }
        for ((mean, rate), now) in self.confidence.iter_mut().zip(&grid.rates).zip(confidence) {
            // Where the network sees nobody, the past must not keep the background sharp.
            *mean = (*mean + rate * (now - *mean)).min(now + MAX_EXCESS);
        }
        let shares = self.confidence.iter().map(|&each| ramp(each, CONFIDENCES));
        grid.shares = shares.collect();
        drop_doubtful_patches(&mut grid.shares, &self.confidence, grid.size[0]);
        grid.mean_shares = window_means(&grid.shares, grid.size);
    }
}

fn ramp(value: f32, range: Range<f32>) -> f32 {
    ((value - range.start) * (1.0 / (range.end - range.start))).clamp(0.0, 1.0)
}

/// The mean of each cell's window. Past the grid's edges, its last cells repeat.
#[inline(always)]
fn window_means(values: &[f32], [width, height]: PerAxis<usize>) -> Vec<f32> {
    const SIDE: usize = 2 * RADIUS + 1;
    let mut means = vec![0.0; values.len()];
    let mut sums = vec![0.0; width + 2 * RADIUS];
    for y in 0..height {
        sums.fill(0.0);
        for row in (y..y + SIDE).map(|row| row.saturating_sub(RADIUS).min(height - 1)) {
            for (sum, value) in sums[RADIUS..]
                .iter_mut()
                .zip(&values[row * width..][..width])
            {
                *sum += value;
            }
        }
        for beyond in 0..RADIUS {
            sums[beyond] = sums[RADIUS];
            sums[RADIUS + width + beyond] = sums[RADIUS + width - 1];
        }
        for (x, mean) in means[y * width..][..width].iter_mut().enumerate() {
            *mean = sums[x..][..SIDE].iter().sum::<f32>() / (SIDE * SIDE) as f32;
        }
    }
    means
}

/// Clears each connected patch of which the network is sure in too small a part.
fn drop_doubtful_patches(shares: &mut [f32], confidence: &[f32], width: usize) {
    let mut is_waiting = Vec::from_iter(shares.iter().map(|&share| share > 0.0));
    // A patch as runs of cells, each within a row.
    let mut runs = Vec::<Range<usize>>::new();
    let mut seeds = Vec::new();
    let mut next = 0;
    while let Some(distance) = is_waiting[next..].iter().position(|&waits| waits) {
        next += distance;
        seeds.push(next..next + 1);
        while let Some(cells) = seeds.pop() {
            for cell in cells {
                if !is_waiting[cell] {
                    continue;
                }
                let row = cell - cell % width;
                let before = is_waiting[row..cell].iter().rposition(|&waits| !waits);
                let after = is_waiting[cell..row + width]
                    .iter()
                    .position(|&waits| !waits);
                let start = before.map_or(row, |gap| row + gap + 1);
                let end = after.map_or(row + width, |gap| cell + gap);
                is_waiting[start..end].fill(false);
                seeds.push(start.saturating_sub(width)..end.saturating_sub(width));
                seeds.push(start + width..shares.len().min(end + width));
                runs.push(start..end);
            }
        }
        let area: usize = runs.iter().map(Range::len).sum();
        let confidences = runs.iter().flat_map(|run| &confidence[run.clone()]);
        let sure = confidences.filter(|&&each| each >= SURE).count();
        for run in runs.drain(..) {
            if (sure as f32) < MIN_SURE_SHARE * area as f32 {
                shares[run].fill(0.0);
            }
        }
    }
}
