//! A symmetric blur of 3×3 bytes, as a sum with whole weights that is divided once.

use std::array;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::three_by_three::{Encoded, ThreeByThree};
use super::{Encoding, Ring, Sources, Stage, neighbours};
use crate::cpu::vectors::{Shorts, scaled_product};
use crate::plan::Tap;

/// The most that the weights may add up to, for a sum to fit an `i16`.
const MAX_DIVISOR: u8 = 128;

/// In codes, before rounding.
const MAX_ERROR: f32 = 0.25;

const MEAN: [[i16; 2]; 2] = [[1; 2]; 2];

#[derive(Clone, Copy)]
pub struct SmallBlur {
    /// By the distance in rows, and then in columns.
    weights: [[i16; 2]; 2],
    /// One over their sum, in 32768ths.
    reciprocal: i16,
}

impl SmallBlur {
    /// `None` if it cannot match these taps.
    pub fn new(taps: &[Tap]) -> Option<Self> {
        let mut exact = [[0.0; 3]; 3];
        for Tap { offset, weight } in taps {
            let [x, y] = offset.map(|offset| (offset + 1) as usize);
            *exact.get_mut(y)?.get_mut(x)? = *weight;
        }
        let with_divisor = |divisor: u8| {
            let whole =
                |x: usize, y: usize| (exact[y + 1][x + 1] * f32::from(divisor)).round() as i16;
            Self {
                weights: array::from_fn(|y| array::from_fn(|x| whole(x, y))),
                reciprocal: (32768.0 / f32::from(divisor)).round() as i16,
            }
        };
        let error = |blur: &Self| {
            let difference = |index: usize| {
                let [x, y] = [index % 3, index / 3];
                let weight = f32::from(blur.weights[y.abs_diff(1)][x.abs_diff(1)]);
                (weight * f32::from(blur.reciprocal) / 32768.0 - exact[y][x]).abs()
            };
            255.0 * (0..9).map(difference).sum::<f32>()
        };
        (1..=MAX_DIVISOR)
            .map(with_divisor)
            .find(|blur| error(blur) <= MAX_ERROR)
    }
}

impl ThreeByThree for SmallBlur {
    #[inline(always)]
    fn across<S: Simd>(self, [left, own, right]: [S::i16s; 3]) -> Shorts<S> {
        [own, left + right]
    }

    #[inline(always)]
    fn down<S: Simd>(self, simd: S, [top, middle, bottom]: [Shorts<S>; 3]) -> S::i16s {
        let [[centre, beside], [above, corner]] = self.weights;
        let inner = middle[0] * centre + middle[1] * beside;
        let outer = (top[0] + bottom[0]) * above + (top[1] + bottom[1]) * corner;
        scaled_product(simd, inner + outer, S::i16s::splat(simd, self.reciprocal))
    }
}

impl Stage for SmallBlur {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        // With constant weights, the compiler leaves out the products.
        dispatch!(sources.level(), simd => match self.weights {
            MEAN => neighbours::run(simd, Encoded::<_, 1>(Self { weights: MEAN, ..*self }), rows, sources, result),
            _ => neighbours::run(simd, Encoded::<_, 1>(*self), rows, sources, result),
        });
    }

    fn reach(&self) -> PerAxis<usize> {
        [1, 1]
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == Encoding::Byte
    }
}
