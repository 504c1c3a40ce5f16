//! The stages: each computes rows of one channel from rows of others.

mod blend;
mod column_filter;
mod gradient;
mod mask;
mod mask_image;
mod mean;
mod pointwise;
mod read;
mod row_convolution;
mod row_resample;
mod subsample;
mod taps;
mod vectors;

use std::ops::Range;

pub use blend::Blend;
pub use column_filter::ColumnFilter;
pub use gradient::Gradient;
pub use mask::DrawMask;
pub use mean::{ColumnMean, MeanWindow, RowMean};
pub use pointwise::Pointwise;
pub use read::{Load, Read, Storage};
pub use row_convolution::RowConvolution;
pub use row_resample::RowResample;
pub use subsample::Subsample;
pub use taps::Taps;

use super::node::{Sources, Stage};
use super::ring::Ring;
use crate::plan::{hull, mirror, mirrored};

/// How many sums are computed together, so that each loaded vector serves them all.
const GROUP: usize = 4;

/// The weights of up to `N` windows over the samples that any of them covers, with the borders
/// folded in.
struct Matrix<const N: usize> {
    samples: Range<usize>,
    weights: Vec<[f32; N]>,
}

impl<const N: usize> Matrix<N> {
    fn new<'a>(windows: impl Iterator<Item = (i32, &'a [f32])> + Clone, length: usize) -> Self {
        let covered =
            |(first, weights): (i32, &[f32])| mirrored(first..first + weights.len() as i32, length);
        let samples = hull(windows.clone().map(covered));
        let mut weights = vec![[0.0; N]; samples.len()];
        for (index, (first, window)) in windows.enumerate() {
            for (position, weight) in (first..).zip(window) {
                weights[mirror(position, length) - samples.start][index] += weight;
            }
        }
        Self { samples, weights }
    }
}
