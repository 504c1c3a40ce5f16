//! Resampling along a row, where each sample has a window of its own.
//!
//! A vector holds consecutive samples of the result. Each source sample that any of them covers is
//! multiplied by a vector of weights, so nothing is gathered and no lanes are summed.

use std::array;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::{GROUP, Matrix, Ring, Sources, Stage, hull};
use crate::cpu::ring::LANES;
use crate::plan::{Resampling, Window};

#[derive(Clone)]
pub struct RowResample(Arc<[Matrix<LANES>]>);

impl RowResample {
    pub fn new(resampling: &Resampling, source_width: usize) -> Self {
        let windows = Vec::from_iter(
            (0..resampling.length).map(|x| resampling.window(x, source_width as u32)),
        );
        let matrix = |windows: &[Window]| {
            let windows = windows.iter().map(|w| (w.first, &w.weights[..]));
            Matrix::new(windows, source_width)
        };
        Self(windows.chunks(LANES).map(matrix).collect())
    }

    fn matrices(&self, columns: Range<usize>) -> &[Matrix<LANES>] {
        &self.0[columns.start / LANES..columns.end.div_ceil(LANES)]
    }
}

#[inline(always)]
fn apply<S: Simd>(
    simd: S,
    matrices: &[Matrix<LANES>],
    rows: [&[f32]; GROUP],
    mut result: [&mut [f32]; GROUP],
) {
    for (start, Matrix { samples, weights }) in (0..).step_by(LANES).zip(matrices) {
        let rows: [_; GROUP] = array::from_fn(|y| &rows[y][samples.start..][..weights.len()]);
        let mut sums = [f32x16::splat(simd, 0.0); GROUP];
        for (x, weights) in weights.iter().enumerate() {
            let weights = f32x16::load_array_ref(simd, weights);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = weights.mul_add(row[x], *sum);
            }
        }
        for (sum, row) in sums.iter().zip(&mut result) {
            sum.store_slice(&mut row[start..start + LANES]);
        }
    }
}

impl Stage for RowResample {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let source = sources.fetch(0, rows.clone());
        let group =
            array::from_fn(|index| source.whole_row((rows.start + index).min(rows.end - 1)));
        let matrices = self.matrices(result.columns());
        dispatch!(level, simd => apply(simd, matrices, group, result.rows_mut(rows.start)));
    }

    fn batch(&self) -> usize {
        GROUP
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        let samples = hull(self.matrices(columns).iter().map(|m| m.samples.clone()));
        samples.start as i32..samples.end as i32
    }
}
