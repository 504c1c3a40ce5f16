//! Finds the places of a plane that correlate best with a small picture.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use frame::PerAxis;

use super::pyramid::Plane;

const LANES: usize = 16;
/// The places that are summed at once.
const RUN: usize = 4 * LANES;
const MIN_CORRELATION: f32 = 0.4;
/// An offset of half a pixel costs up to this much, so a place that lacks more cannot be the best.
const MAX_DEFICIT: f32 = 0.3;
/// Keeps plain places from correlating by their noise.
const NOISE_VARIANCE: f32 = 4.0;

pub struct Stencil {
    pub size: PerAxis<usize>,
    /// Their sum is 0, and that of their squares 1.
    weights: Vec<f32>,
}

impl Stencil {
    pub fn new(size: PerAxis<usize>, mut values: Vec<f32>) -> Self {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        let squares: f32 = values.iter().map(|value| (value - mean).powi(2)).sum();
        for value in &mut values {
            *value = (*value - mean) / (squares + f32::EPSILON).sqrt();
        }
        let weights = values;
        Self { size, weights }
    }

    /// The top left corners of the `count` best places that lie within a `window` of the plane.
    /// Up to half of a place may lie above or below the plane, where a scrolled page often puts it.
    pub fn best_places(
        &self,
        plane: &Plane,
        window: PerAxis<Range<usize>>,
        count: usize,
    ) -> Vec<PerAxis<isize>> {
        if (0..2).any(|axis| window[axis].len() < self.size[axis]) {
            return Vec::new();
        }
        let mut peaks = dispatch!(Level::new(), simd => self.peaks(simd, plane, window));
        let best = peaks.iter().map(|peak| peak.0.min(1.0)).fold(0.0, f32::max);
        peaks.retain(|peak| peak.0 >= best - MAX_DEFICIT);
        if peaks.len() > count {
            peaks.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
            peaks.truncate(count);
        }
        peaks.into_iter().map(|(_, corner)| corner).collect()
    }

    /// The places that correlate better than their eight neighbours.
    #[inline(always)]
    fn peaks<S: Simd>(
        &self,
        simd: S,
        plane: &Plane,
        [xs, ys]: PerAxis<Range<usize>>,
    ) -> Vec<(f32, PerAxis<isize>)> {
        let [wide, tall] = self.size;
        let height = plane.size[1];
        let beyond = tall / 2;
        // From here on, rows count from that far above the plane.
        let start = if ys.start == 0 { 0 } else { ys.start + beyond };
        let end = ys.end + if ys.end == height { 2 * beyond } else { beyond };
        let ys = start..end;
        let places = xs.len() + 1 - wide;
        let pitch = places.next_multiple_of(RUN) + wide;
        // The latest rows as floats, and the sums of their columns. Whole numbers keep those exact.
        let mut rows = vec![0.0f32; tall * pitch];
        let mut columns = vec![0.0f32; pitch];
        let mut column_squares = vec![0.0f32; pitch];
        // The latest three rows of correlations, with a place of zero on the left.
        let mut scores = [(); 3].map(|()| vec![0.0f32; pitch + 2]);
        let mut peaks = Vec::new();
        for y in ys.start..=ys.end {
            scores.rotate_left(1);
            scores[2].fill(0.0);
            if y < ys.end {
                let codes = &plane.codes
                    [y.saturating_sub(beyond).min(height - 1) * plane.size[0]..][xs.clone()];
                let sums = columns.iter_mut().zip(&mut column_squares);
                let row = rows[y % tall * pitch..].iter_mut().zip(codes);
                for ((old, &code), (sum, squares)) in row.zip(sums) {
                    let new = f32::from(code) - 128.0;
                    *sum += new - *old;
                    *squares += new * new - *old * *old;
                    *old = new;
                }
            }
            if y + 1 < ys.start + tall {
                continue;
            }
            let top = y + 1 - tall;
            let inside = (y + 1).min(beyond + height).saturating_sub(top.max(beyond));
            let gain = (tall as f32 / inside.max(1) as f32).sqrt();
            for x in (0..places).step_by(RUN).filter(|_| y < ys.end) {
                let mut products = [f32x16::splat(simd, 0.0); RUN / LANES];
                for (down, weights) in self.weights.chunks(wide).enumerate() {
                    let row = &rows[(top + down) % tall * pitch + x..];
                    add_products(simd, row, weights, &mut products);
                }
                let sums = window_sums(simd, &columns[x..], wide);
                let squares = window_sums(simd, &column_squares[x..], wide);
                let count = self.weights.len() as f32;
                let results = scores[2][1 + x..][..RUN].as_chunks_mut().0;
                for (at, results) in results.iter_mut().enumerate() {
                    let energy = squares[at] - sums[at] * sums[at] * (1.0 / count);
                    (products[at] * gain / (energy + NOISE_VARIANCE * count).sqrt())
                        .store_array(results);
                }
            }
            scores[2][1 + places..].fill(0.0);
            let [above, own, below] = &scores;
            for (run, scores) in own[1..].chunks(LANES).enumerate() {
                // Most runs have no peak, and this test of them is vectorized.
                if !scores
                    .iter()
                    .fold(false, |any, &score| any | (score > MIN_CORRELATION))
                {
                    continue;
                }
                for (x, &score) in (run * LANES..places).zip(scores) {
                    // Of equal neighbours, the first counts.
                    let earlier = above[x].max(above[x + 1]).max(above[x + 2]).max(own[x]);
                    let later = below[x].max(below[x + 1]).max(below[x + 2]).max(own[x + 2]);
                    if score > earlier.max(MIN_CORRELATION) && score >= later {
                        peaks.push((
                            score,
                            [(xs.start + x) as isize, top as isize - 1 - beyond as isize],
                        ));
                    }
                }
            }
        }
        peaks
    }
}

#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    row: &[f32],
    weights: &[f32],
    sums: &mut [f32x16<S>; RUN / LANES],
) {
    for (values, &weight) in row.windows(RUN).zip(weights) {
        for (sum, values) in sums.iter_mut().zip(values.as_chunks().0) {
            *sum = f32x16::load_array_ref(simd, values).mul_add(weight, *sum);
        }
    }
}

#[inline(always)]
fn window_sums<S: Simd>(simd: S, row: &[f32], width: usize) -> [f32x16<S>; RUN / LANES] {
    let mut sums = [f32x16::splat(simd, 0.0); RUN / LANES];
    for values in row.windows(RUN).take(width) {
        for (sum, values) in sums.iter_mut().zip(values.as_chunks().0) {
            *sum += f32x16::load_array_ref(simd, values);
        }
    }
    sums
}
