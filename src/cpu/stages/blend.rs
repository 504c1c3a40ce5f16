//! `input + m · (effect − input)`, and a copy of the input's bits where m is 0.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::Sample;

use super::{Ring, Sources, Stage, load};

/// Its sources are m, the input and the effect. The input and the result include the unused bits
/// of each sample.
pub struct Blend(pub Sample);

impl Stage for Blend {
    fn batch(&self) -> usize {
        1
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, width) = (sources.level(), rows.start, result.columns().len());
        let result = result.row_mut(y);
        let [opacities, stored] = sources.rows([y; _]);
        if !dispatch!(level, _ => is_any_positive(&opacities[..width])) {
            // The effect's row is not fetched, and so it is not computed unless it was stored.
            return result.copy_from_slice(stored);
        }
        let sources = sources.rows([y; _]);
        dispatch!(level, simd => blend(simd, self.0, sources, result));
    }
}

#[inline(always)]
fn blend<S: Simd>(simd: S, sample: Sample, sources: [&[f32]; 3], result: &mut [f32]) {
    let lanes = S::f32s::LEN;
    for (x, result) in (0..).step_by(lanes).zip(result.chunks_exact_mut(lanes)) {
        let [[opacity], [stored], [effect]]: [[S::f32s; 1]; 3] = [
            load(simd, &sources[0][x..]),
            load(simd, &sources[1][x..]),
            load(simd, &sources[2][x..]),
        ];
        let input = (stored.to_int::<S::i32s>() >> sample.shift) & sample.max_code() as i32;
        let mixed = effect + (opacity - 1.0) * (effect - input.to_float::<S::f32s>());
        let codes: S::i32s = (mixed + 0.5)
            .max(0.0)
            .min(sample.max_code() as f32)
            .to_int();
        let mixed: S::f32s = (codes << sample.shift).to_float();
        opacity
            .simd_gt(0.0)
            .select(mixed, stored)
            .store_slice(result);
    }
}

/// It does not stop early, and so can use vectors.
#[inline(always)]
fn is_any_positive(values: &[f32]) -> bool {
    values.iter().fold(false, |any, &value| any | (value > 0.0))
}
