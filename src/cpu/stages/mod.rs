//! The primitives: each makes rows of one channel from rows of others.

mod blend;
mod column_filter;
mod edges;
mod mean;
mod pointwise;
mod pool;
mod read;
mod row_convolution;
mod row_resample;
mod shapes;
mod taps;
mod vectors;

use std::ops::Range;

pub use blend::Blend;
pub use column_filter::ColumnFilter;
pub use edges::Edges;
pub use mean::{ColumnMean, MeanWindow, RowMean};
pub use pointwise::Pointwise;
pub use pool::{Pool, Reduction};
pub use read::{Load, Read};
pub use row_convolution::RowConvolution;
pub use row_resample::RowResample;
pub use shapes::Shapes;
pub use taps::Taps;

use super::band::Sources;
use super::ring::Ring;
use crate::plan::{hull, mirror, mirrored};

/// The sums that are made together, so that each vector that is loaded serves them all.
const GROUP: usize = 4;

pub trait Stage: Send + Sync + 'static {
    /// Makes `rows`, which are no more than a batch. Their values must not depend on how they are
    /// batched, or the picture would depend on the number of threads.
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring);

    fn batch(&self) -> usize {
        1
    }

    /// The rows of its sources, unmirrored, that go into row `y`.
    fn reach(&self, y: usize) -> Range<i32> {
        y as i32..y as i32 + 1
    }

    /// How many rows it takes at a time, if its batch reaches over too many to hold.
    fn stride(&self) -> usize {
        1
    }

    /// How far it reads to either side of a sample.
    fn margin(&self) -> usize {
        0
    }

    /// The columns of its sources, unmirrored, that go into `columns`.
    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        columns.start as i32 - self.margin() as i32..(columns.end + self.margin()) as i32
    }

    /// Whether it works within one row, and so fast that making a row twice beats storing it.
    fn is_cheap(&self) -> bool {
        false
    }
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
