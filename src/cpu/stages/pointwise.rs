//! Any Rust closure of the floats at one position.

use std::array;
use std::ops::Range;

use fearless_simd::dispatch;

use super::{Ring, Sources, Stage, rows_of};

pub struct Pointwise<const N: usize, F: Fn([f32; N]) -> f32>(pub F);

impl<const N: usize, F: Fn([f32; N]) -> f32 + Copy + Send + Sync + 'static> Stage
    for Pointwise<N, F>
{
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let blocks = result.blocks();
        let views = sources.fetch_each::<f32, N>(&rows);
        dispatch!(level, _ => for y in rows {
            apply(rows_of(&views, y, blocks.start as isize, blocks.len()), result.row_mut(y), self.0);
        });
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
