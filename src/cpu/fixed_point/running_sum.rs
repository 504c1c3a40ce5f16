//! The mean down the columns, from exact sums that slide from one row to the next.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x32};

use super::convolve::{FRACTION_BITS, LANES, Values, chunk, weighted};
use super::rows::{CHUNK, overlapping_starts};
use crate::plan::Window;

/// A window whose weights are equal, except at its two ends.
pub struct RunningSum {
    /// The distance of the ends from the centre.
    pub reach: i32,
    /// Makes a sum fill 16 bits, so that its weight is below one.
    shift: u32,
    /// In 65536ths.
    of_sum: u16,
    of_end: u16,
}

impl RunningSum {
    /// `None` for other windows, and for those that are faster to add up whole.
    pub fn new(window: &Window) -> Option<Self> {
        let [end, ref inner @ .., _] = window.weights[..] else {
            return None;
        };
        (inner.len() > 3 && inner.iter().all(|&weight| weight == inner[0])).then(|| {
            let shift = (u16::MAX / (255 * inner.len() as u16)).ilog2();
            let of_sum =
                (inner[0] * 2_f32.powi((16 + FRACTION_BITS - shift) as i32)).round() as u16;
            Self {
                reach: -window.first,
                shift,
                of_sum,
                of_end: (end * 65536.0).round() as u16,
            }
        })
    }

    /// The sums of `rows`, for each chunk.
    #[inline(always)]
    pub fn start<S: Simd>(simd: S, rows: &[&[u8]]) -> Vec<Values<S>> {
        let mut all = Vec::new();
        for start in overlapping_starts(rows[0].len(), CHUNK) {
            let mut sums = [u16x32::splat(simd, 0); _];
            for row in rows {
                for (sum, codes) in sums.iter_mut().zip(widened(simd, row, start)) {
                    *sum += codes;
                }
            }
            all.push(sums);
        }
        all
    }

    /// `sums` hold the window's rows but the last, and afterwards those of the next window.
    #[inline(always)]
    pub fn slide<S: Simd>(
        &self,
        simd: S,
        [first, last]: [&[u8]; 2],
        sums: &mut [Values<S>],
        means: &mut [u16],
    ) {
        for (start, sums) in overlapping_starts(means.len(), CHUNK).zip(sums) {
            let (first, last) = (widened(simd, first, start), widened(simd, last, start));
            let means = means[start..start + CHUNK].as_chunks_mut::<LANES>().0;
            for (index, sum) in sums.iter_mut().enumerate() {
                let (inner, ends) = (*sum - first[index], first[index] + last[index]);
                let mean = weighted(inner << self.shift, &[self.of_sum; 4])
                    + weighted(ends << FRACTION_BITS, &[self.of_end; 4]);
                // One is what the two products lose on average.
                (mean + 1).store_array(&mut means[index]);
                *sum = inner + last[index];
            }
        }
    }
}

#[inline(always)]
fn widened<S: Simd>(simd: S, row: &[u8], start: usize) -> Values<S> {
    let (first, second) = chunk(row, start).split_at(CHUNK / 2);
    let ((a, b), (c, d)) = (
        u8x64::from_slice(simd, first).widen(),
        u8x64::from_slice(simd, second).widen(),
    );
    [a, b, c, d]
}
