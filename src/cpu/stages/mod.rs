//! The stages: each computes rows of one channel from rows of others.

mod bilateral;
mod blend;
mod byte_gradient;
mod color_matrix;
mod gradient;
mod hysteresis;
mod interleave;
mod lane;
mod linear;
mod mask;
mod mask_image;
mod mean;
mod median;
mod mix;
mod neighbours;
mod plane_blur;
mod pointwise;
mod read;
mod recode;
mod row_convolution;
mod row_resample;
mod scaled;
mod shape_mean;
mod small_blur;
mod small_median;
mod subsample;
mod summand;
mod three_by_three;
mod unpack;
mod weighted_sum;

use std::ops::Range;

pub use bilateral::Bilateral;
pub use blend::Blend;
pub use byte_gradient::ByteGradient;
use bytemuck::Pod;
pub use color_matrix::ColorMatrix;
pub use gradient::Gradient;
pub use hysteresis::{Hysteresis, STRONG, connect};
pub use interleave::Interleave;
pub use lane::Lane;
pub use linear::Linear;
pub use mask::DrawMask;
pub use mean::{ColumnMean, MeanWindow, RowMean};
pub use median::Median;
pub use mix::Mix;
pub use plane_blur::PlaneBlur;
pub use pointwise::Pointwise;
pub use read::{Load, Read};
pub use recode::{Constant, Recode};
pub use row_convolution::RowConvolution;
pub use row_resample::{Matrix, RowResample};
pub use scaled::Scaled;
pub use shape_mean::ShapeMean;
pub use small_blur::SmallBlur;
pub use small_median::SmallMedian;
pub use subsample::Subsample;
pub use summand::Summand;
pub use unpack::Unpack;
pub use weighted_sum::WeightedSum;

use super::encoding::Encoding;
use super::node::{Sources, Stage};
use super::ring::{BATCH, Ring, View};
use super::vectors::load;
use super::writer::Writer;
use crate::plan::{hull, mirror, mirrored};

/// `length` samples of row `y` of each view, from `column` on.
#[inline(always)]
fn rows_of<'a, T: Pod, const N: usize>(
    views: &[View<'a, T>; N],
    y: usize,
    column: isize,
    length: usize,
) -> [&'a [T]; N] {
    let mut rows = [&[][..]; N];
    for (row, view) in rows.iter_mut().zip(views) {
        *row = &view.tail(y, column)[..length];
    }
    rows
}

/// The rows, before mirroring, that lie up to `reach` from row `y`.
fn rows_around(y: usize, reach: usize) -> Range<i32> {
    y as i32 - reach as i32..(y + reach + 1) as i32
}
