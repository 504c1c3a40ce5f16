//! Any Rust closure of the samples at one position.

use std::array;
use std::ops::Range;

use fearless_simd::dispatch;

use super::{Ring, Sources, Stage};

pub struct Pointwise<const N: usize, F: Fn([f32; N]) -> f32>(pub F);

impl<const N: usize, F: Fn([f32; N]) -> f32 + Copy + Send + Sync + 'static> Stage
    for Pointwise<N, F>
{
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let (sources, result) = (sources.rows([rows.start; N]), result.row_mut(rows.start));
        dispatch!(level, _ => apply(sources, result, self.0));
    }

    fn is_cheap(&self) -> bool {
        true
    }
}

/// The compiler turns it into the vector instructions of the function that it is inlined in.
/// `function` should own what it captures, or that is loaded again for every sample.
#[inline(always)]
pub fn apply<const N: usize>(
    sources: [&[f32]; N],
    result: &mut [f32],
    function: impl Fn([f32; N]) -> f32,
) {
    let sources: [_; N] = array::from_fn(|index| &sources[index][..result.len()]);
    for (x, value) in result.iter_mut().enumerate() {
        *value = function(array::from_fn(|index| sources[index][x]));
    }
}
