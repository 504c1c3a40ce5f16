//! Resampling along a row, where each sample has a window of its own.
//!
//! A vector holds consecutive samples of the result. Each 32-bit word of the source that any of them
//! covers is multiplied by a vector of weights, so nothing is gathered and no lanes are summed.

use std::array;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i32x16};

use super::lane::Lane;
use super::{Ring, Sources, Stage, Writer, hull, mirror, mirrored};
use crate::cpu::ring::{CacheLine, LANES};
use crate::plan::{Resampling, Window};

/// The rows that are computed together, so that each vector of weights serves them all.
const GROUP: usize = 4;

/// The weights of a vector of results, with the borders folded in.
pub struct Matrix {
    samples: Range<usize>,
    /// For each word of the source, a word for each result.
    weights: Vec<CacheLine>,
}

impl Matrix {
    /// One for each vector of a row.
    pub fn all<T: Lane>(resampling: &Resampling, source_width: usize) -> Arc<[Self]> {
        let window = |x| resampling.window(x, source_width as u32);
        let windows = Vec::from_iter((0..resampling.length).map(window));
        let matrix = |windows| Self::new::<T>(windows, source_width);
        windows.chunks(LANES).map(matrix).collect()
    }

    fn new<T: Lane>(windows: &[Window], source_width: usize) -> Self {
        let covered = |Window { first, weights }: &Window| {
            mirrored(*first..first + weights.len() as i32, source_width)
        };
        let mut samples = hull(windows.iter().map(covered));
        samples.start -= samples.start % T::PER_WORD;
        let mut lines = bytemuck::zeroed_vec(samples.len().div_ceil(T::PER_WORD));
        let numbers: &mut [T] = bytemuck::cast_slice_mut(&mut lines);
        let mut folded = vec![0.0; samples.len()];
        for (lane, window) in windows.iter().enumerate() {
            for (position, weight) in (window.first..).zip(&window.weights) {
                folded[mirror(position, source_width) - samples.start] += weight;
            }
            let own = covered(window);
            let own = own.start - samples.start..own.end - samples.start;
            let weights = folded[own.clone()].iter_mut().map(std::mem::take);
            for (x, weight) in own.zip(T::weights(weights)) {
                let word = x / T::PER_WORD * LANES + lane;
                numbers[word * T::PER_WORD + x % T::PER_WORD] = weight;
            }
        }
        Self {
            samples,
            weights: lines,
        }
    }
}

pub struct RowResample<T>(pub Arc<[Matrix]>, pub PhantomData<T>);

impl<T: Lane> RowResample<T> {
    fn matrices(&self, columns: Range<usize>) -> &[Matrix] {
        &self.0[columns.start / LANES..columns.end.div_ceil(LANES)]
    }
}

#[inline(always)]
fn apply<S: Simd, T: Lane>(
    simd: S,
    matrices: &[Matrix],
    rows: [&[i32]; GROUP],
    mut writers: [Writer; GROUP],
) {
    for (start, Matrix { samples, weights }) in (0..).step_by(LANES).zip(matrices) {
        let first = samples.start / T::PER_WORD;
        let rows: [_; GROUP] = array::from_fn(|y| &rows[y][first..][..weights.len()]);
        let mut sums = [i32x16::splat(simd, 0); GROUP];
        for (x, weights) in weights.iter().enumerate() {
            let weights = i32x16::load_array_ref(simd, bytemuck::cast_ref(weights));
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = T::add_dot_products(*sum, i32x16::splat(simd, row[x]), weights);
            }
        }
        for (writer, sum) in writers.iter_mut().zip(sums) {
            T::put_dot_products(writer, start, sum);
        }
    }
}

impl<T: Lane> Stage for RowResample<T> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let source = sources.fetch::<T>(0, rows.clone());
        let words = array::from_fn(|index| {
            bytemuck::cast_slice(source.tail((rows.start + index).min(rows.end - 1), 0))
        });
        let matrices = self.matrices(result.columns());
        dispatch!(level, simd => apply::<_, T>(simd, matrices, words, result.writers(rows)));
    }

    fn batch(&self) -> usize {
        GROUP
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        let samples = hull(self.matrices(columns).iter().map(|m| m.samples.clone()));
        samples.start as i32..samples.end as i32
    }
}
