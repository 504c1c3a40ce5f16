//! The stages: each computes rows of one channel from rows of others.

mod bilateral;
mod blend;
mod column_filter;
mod gradient;
mod hysteresis;
mod mask;
mod mask_image;
mod mean;
mod median;
mod pointwise;
mod read;
mod row_convolution;
mod row_resample;
mod scaled;
mod shape_mean;
mod subsample;
mod taps;
mod vectors;

use std::ops::Range;

pub use bilateral::Bilateral;
pub use blend::Blend;
pub use column_filter::ColumnFilter;
pub use gradient::Gradient;
pub use hysteresis::{Hysteresis, STRONG};
pub use mask::DrawMask;
pub use mean::{ColumnMean, MeanWindow, RowMean};
pub use median::Median;
pub use pointwise::Pointwise;
pub use read::{Load, Read, Storage};
pub use row_convolution::RowConvolution;
pub use row_resample::RowResample;
pub use scaled::Scaled;
pub use shape_mean::ShapeMean;
pub use subsample::Subsample;
pub use taps::Taps;

use super::node::{Sources, Stage};
use super::ring::Ring;
use crate::plan::{hull, mirror, mirrored};

/// How many sums are computed together, so that each loaded vector serves them all.
const GROUP: usize = 4;

/// The rows, before mirroring, that lie up to `reach` from row `y`.
fn rows_around(y: usize, reach: usize) -> Range<i32> {
    y as i32 - reach as i32..(y + reach + 1) as i32
}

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
