//! Any function of the samples at one position.

use std::array;
use std::ops::Range;

use fearless_simd::dispatch;

use super::{Ring, Sources, Stage};
use crate::cpu::ring::BLOCK;

pub struct Pointwise<const N: usize, F: Fn([f32; N]) -> f32>(pub F);

impl<const N: usize, F: Fn([f32; N]) -> f32 + Send + Sync + 'static> Stage for Pointwise<N, F> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let (sources, result) = (sources.rows([rows.start; N]), result.row_mut(rows.start));
        dispatch!(level, _ => apply(sources, result, &self.0));
    }

    fn is_cheap(&self) -> bool {
        true
    }
}

/// The compiler turns it into the vector instructions of the function that it is inlined in.
#[inline(always)]
pub fn apply<const N: usize>(
    sources: [&[f32]; N],
    result: &mut [f32],
    function: impl Fn([f32; N]) -> f32,
) {
    let sources: [_; N] = array::from_fn(|index| sources[index].as_chunks::<BLOCK>().0);
    for (block, result) in result.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let sources: [_; N] = array::from_fn(|index| &sources[index][block]);
        let mut values = [0.0; BLOCK];
        for (x, value) in values.iter_mut().enumerate() {
            *value = function(array::from_fn(|index| sources[index][x]));
        }
        *result = values;
    }
}
