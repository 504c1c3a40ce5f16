//! One value for each sample of a subsampled channel, from the pixels that share it, in fixed point.

use std::array;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::{Ring, Sources, Stage, load};
use crate::cpu::vectors::mean;
use crate::plan::Reduction;

pub struct Subsample {
    pub reduction: Reduction,
    pub subsampling: PerAxis<usize>,
    pub footprint: PerAxis<usize>,
    pub source_size: PerAxis<usize>,
}

impl Subsample {
    /// The pixels of one sample along `axis`. The last sample may have fewer.
    fn pixels(&self, axis: usize, sample: usize) -> Range<usize> {
        let (footprint, length) = (self.footprint[axis], self.source_size[axis]);
        let first = (sample * self.subsampling[axis] / footprint * footprint).min(length - 1);
        first..length.min(first + footprint)
    }

    /// `rows` start at column 0, and `result` at column `first`.
    #[inline(always)]
    fn reduce<S: Simd>(&self, simd: S, rows: [&[i16]; 4], first: usize, result: &mut [i16]) {
        let lanes = S::i16s::LEN;
        let mut done = 0;
        if self.subsampling[0] == 2 && self.footprint[0] == 2 && self.footprint[1] <= 2 {
            for (x, result) in (first..).step_by(lanes).zip(result.chunks_exact_mut(lanes)) {
                let [a, b] = load(simd, &rows[0][2 * x..]);
                let [c, d] = load(simd, &rows[1][2 * x..]);
                let (even, odd) = self.join::<S>(a, c).deinterleave(self.join::<S>(b, d));
                self.join::<S>(even, odd).store_slice(result);
            }
            done = (self.source_size[0] / 2).saturating_sub(first);
        }
        let width = self.source_size[0].div_ceil(self.subsampling[0]);
        for (x, value) in (first..width).zip(result).skip(done) {
            let pixels = rows.iter().flat_map(|row| &row[self.pixels(0, x)]);
            *value = match self.reduction {
                Reduction::Max => pixels.copied().max().unwrap_or(0),
                Reduction::Mean => {
                    let count = rows.len() * self.pixels(0, x).len();
                    (pixels.map(|&pixel| i32::from(pixel)).sum::<i32>() / count as i32) as i16
                }
            };
        }
    }

    #[inline(always)]
    fn join<S: Simd>(&self, a: S::i16s, b: S::i16s) -> S::i16s {
        match self.reduction {
            Reduction::Mean => mean::<S>(a, b),
            Reduction::Max => a.max(b),
        }
    }
}

impl Stage for Subsample {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let first = result.blocks().start;
        let source = sources.fetch(
            0,
            self.pixels(1, rows.start).start..self.pixels(1, rows.end - 1).end,
        );
        dispatch!(level, simd => for y in rows {
            // A footprint has up to four rows. Repeating fewer changes no result.
            let pixels = self.pixels(1, y);
            let mut pixels = pixels.cycle().map(|row| source.tail(row, 0));
            let rows = array::from_fn(|_| pixels.next().unwrap_or_default());
            self.reduce(simd, rows, first, result.row_mut(y));
        });
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        let rows = self.pixels(1, y);
        rows.start as i32..rows.end as i32
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        self.pixels(0, columns.start).start as i32..self.pixels(0, columns.end - 1).end as i32
    }
}
