//! The mean over a window of any width, from a sum that slides along.
//!
//! The sums are in fixed point, and so exact. In floats, samples that have left the window would
//! leave rounding errors, which show as colour where alpha is zero and depend on where a band began.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Ring, Sources, Stage, load, mirror, mirrored, rows_around};
use crate::cpu::ring::View;
use crate::plan::ValueRange;

/// It takes `whole` samples on each side of its centre, and `fraction` of the next.
#[derive(Clone, Copy)]
pub struct MeanWindow {
    whole: i32,
    /// Added to a sample, it leaves the sample in fixed point in the low bits.
    bias: f32,
    /// The weights of the sum, and of a sample at either end.
    of_sum: f32,
    of_end: f32,
}

impl MeanWindow {
    pub fn new(width: f64, range: ValueRange) -> Self {
        let radius = (width - 1.0) / 2.0;
        // The bits of a fixed-point sample: the sum must fit an i32, and the sample a mantissa.
        let bits = (30 - (width as u32 + 2).ilog2()).min(22);
        let limit = (range.max.max(-range.min) as u32 + 1).next_power_of_two();
        let unit = f64::from(limit) / f64::from(1 << bits);
        Self {
            whole: radius as i32,
            bias: (unit * f64::from(3 << 22)) as f32,
            of_sum: (unit / width) as f32,
            of_end: (radius.fract() / width) as f32,
        }
    }

    /// The same window without its partly covered ends, which are added in floating point.
    pub fn without_ends(self) -> Self {
        Self {
            of_end: 0.0,
            ..self
        }
    }

    /// What a sample loses in fixed point.
    #[inline(always)]
    pub fn rounded_off(self, value: f32) -> f32 {
        value - ((value + self.bias) - self.bias)
    }

    /// In fixed point, plus a constant that cancels out when one sample enters and one leaves.
    #[inline(always)]
    fn biased(self, value: f32) -> i32 {
        (value + self.bias).to_bits() as i32
    }

    #[inline(always)]
    fn fixed(self, value: f32) -> i32 {
        self.biased(value).wrapping_sub(self.biased(0.0))
    }
}

/// Both its sources are the same channel: one for the row above the window, one for the row below.
pub struct ColumnMean {
    pub window: MeanWindow,
    pub height: usize,
}

impl ColumnMean {
    /// Adds `sign` times each row at `positions`. However often one is mirrored, it is read once.
    fn add(&self, sources: &mut Sources, positions: Range<i32>, sign: i32, sums: &mut [i32]) {
        let (level, rows) = (sources.level(), mirrored(positions.clone(), self.height));
        let mut counts = vec![0; rows.len()];
        positions.for_each(|y| counts[mirror(y, self.height) - rows.start] += sign);
        for (y, count) in rows.zip(counts) {
            let (row, window) = (sources.row(1, y), self.window);
            dispatch!(level, _ => for (sum, &value) in sums.iter_mut().zip(row) {
                *sum = sum.wrapping_add(window.fixed(value).wrapping_mul(count));
            });
        }
    }
}

impl Stage for ColumnMean {
    fn batch(&self) -> usize {
        1
    }

    /// Before a row is computed, the sums hold all its source rows but the last, plus the
    /// constant offset of one biased sample.
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, window) = (sources.level(), rows.start, self.window);
        let held = |y| self.source_rows(y).start..self.source_rows(y).end - 1;
        let (wanted, mut sums) = (held(y), std::mem::take(&mut result.running_sum.sums));
        match result.running_sum.row.replace(y + 1).map(held) {
            Some(old) if old == wanted => {}
            // A mask has skipped some rows.
            Some(old) if (old.start..old.start + window.whole).contains(&wanted.start) => {
                self.add(sources, old.start..wanted.start, -1, &mut sums);
                self.add(sources, old.end..wanted.end, 1, &mut sums);
            }
            _ => {
                sums = vec![window.biased(0.0); result.blocks().len()];
                self.add(sources, wanted.clone(), 1, &mut sums);
            }
        }
        let ends = sources.rows([wanted.start, wanted.end].map(|y| mirror(y, self.height)));
        dispatch!(level, _ => slide_down(window, ends, &mut sums, result.row_mut(y)));
        result.running_sum.sums = sums;
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, self.window.whole as usize + 1)
    }
}

#[inline(always)]
fn slide_down(
    window: MeanWindow,
    [above, below]: [&[f32]; 2],
    sums: &mut [i32],
    means: &mut [f32],
) {
    for ((mean, sum), (&above, &below)) in means.iter_mut().zip(sums).zip(above.iter().zip(below)) {
        let within = sum.wrapping_sub(window.biased(above));
        *mean = within as f32 * window.of_sum + (above + below) * window.of_end;
        *sum = within.wrapping_add(window.biased(below));
    }
}

pub struct RowMean(pub MeanWindow);

impl Stage for RowMean {
    fn batch(&self) -> usize {
        1
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y) = (sources.level(), rows.start);
        let source = sources.fetch(0, rows);
        dispatch!(level, simd => slide_along(simd, self.0, &source, y, result.row_mut(y)));
    }

    fn margin(&self) -> usize {
        self.0.whole as usize + 1
    }
}

#[inline(always)]
fn slide_along<S: Simd>(simd: S, window: MeanWindow, source: &View, y: usize, means: &mut [f32]) {
    let (whole, lanes) = (window.whole, S::f32s::LEN);
    let vectors = |offset| source.shifted(y, offset).chunks_exact(lanes);
    let ends = vectors(-whole - 1).zip(vectors(whole + 1));

    // Every lane holds the next sample's sources but the last, plus the offset of one biased sample.
    let add = |sum: i32, &value| sum.wrapping_add(window.fixed(value));
    let first = (source.span(y, -whole - 1..whole + 1).iter()).fold(window.biased(0.0), add);
    let mut sum = S::i32s::splat(simd, first);
    for (means, (left, right)) in means.chunks_exact_mut(lanes).zip(ends) {
        let ([left], [right]): ([S::f32s; 1], [S::f32s; 1]) = (load(simd, left), load(simd, right));
        let leaving: S::i32s = (left + window.bias).bitcast();
        let entering: S::i32s = (right + window.bias).bitcast();
        let changes = running_totals::<S>(entering - leaving);
        let within = sum + changes - entering;
        sum += changes[lanes - 1];
        let within: S::f32s = within.to_float();
        within
            .mul_add(window.of_sum, (left + right) * window.of_end)
            .store_slice(means);
    }
}

/// In each lane, the sum of the lanes up to it.
#[inline(always)]
fn running_totals<S: Simd>(mut values: S::i32s) -> S::i32s {
    values += values.shift_elements_right::<1>(0);
    values += values.shift_elements_right::<2>(0);
    if S::i32s::LEN > 4 {
        values += values.shift_elements_right::<4>(0);
    }
    if S::i32s::LEN > 8 {
        values += values.shift_elements_right::<8>(0);
    }
    values
}
