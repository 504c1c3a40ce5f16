//! The mean of a rectangle, weighted by distance and by the difference from the centre.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::{Ring, Sources, Stage, load, mirror, mirrored, rows_around};
use crate::plan::{bilateral_reach, gaussian_exponent};

/// Adding this to a float's bits doubles it.
const DOUBLING: f32 = (1 << 23) as f32;

/// Smaller weights are raised to 2 to this power, which keeps them clear of slow subnormal numbers.
const MIN_EXPONENT: f32 = -60.0;

/// The vectors that are summed at once.
const VECTORS: usize = 4;

pub struct Bilateral {
    reach: PerAxis<usize>,
    /// The weight of each distance, row by row, as [`bits_of_power`] gives it.
    distances: Vec<f32>,
    /// What a squared difference adds to those.
    per_square: f32,
    height: usize,
}

/// The bits, as a number, of a float that is near `2^exponent` and linear between whole exponents.
fn bits_of_power(exponent: f32) -> f32 {
    (exponent + 127.0) * DOUBLING
}

impl Bilateral {
    pub fn new(sigmas: PerAxis<f64>, range_sigma: f64, height: usize) -> Self {
        let reach = sigmas.map(|sigma| bilateral_reach(sigma) as usize);
        let exponents = |axis: usize| {
            rows_around(0, reach[axis])
                .map(move |d| gaussian_exponent(sigmas[axis]) * (d * d) as f32)
        };
        Self {
            distances: (exponents(1).flat_map(|y| exponents(0).map(move |x| bits_of_power(x + y))))
                .collect(),
            per_square: gaussian_exponent(range_sigma) * DOUBLING,
            reach,
            height,
        }
    }

    /// `rows` have the stage's margin.
    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, rows: &[&[f32]], result: &mut [f32]) {
        let (lanes, width) = (VECTORS * S::f32s::LEN, 2 * self.reach[0] + 1);
        for (x, result) in (0..).step_by(lanes).zip(result.chunks_exact_mut(lanes)) {
            let centres: [S::f32s; VECTORS] = load(simd, &rows[self.reach[1]][x + self.reach[0]..]);
            let [mut sums, mut totals] = [[S::f32s::splat(simd, 0.0); VECTORS]; 2];
            for (row, distances) in rows.iter().zip(self.distances.chunks_exact(width)) {
                for (values, &distance) in row[x..].windows(lanes).zip(distances) {
                    let values: [S::f32s; VECTORS] = load(simd, values);
                    for i in 0..VECTORS {
                        let difference = values[i] - centres[i];
                        let bits = difference.mul_add(difference * self.per_square, distance);
                        let bits: S::i32s = bits.max(bits_of_power(MIN_EXPONENT)).to_int();
                        // The errors of two such powers, half an exponent apart, cancel to 0.8%.
                        let other: S::f32s = (bits + DOUBLING as i32 / 2).bitcast();
                        let weight = other.mul_add(FRAC_1_SQRT_2, bits.bitcast::<S::f32s>());
                        sums[i] = weight.mul_add(difference, sums[i]);
                        totals[i] += weight;
                    }
                }
            }
            for (i, result) in result.chunks_exact_mut(S::f32s::LEN).enumerate() {
                (centres[i] + sums[i] / totals[i]).store_slice(result);
            }
        }
    }
}

impl Stage for Bilateral {
    fn batch(&self) -> usize {
        1
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, margin) = (sources.level(), rows.start, self.margin() as i32);
        let source = sources.fetch(0, mirrored(self.source_rows(y), self.height));
        let span = -margin..result.blocks().len() as i32 + margin;
        let rows = Vec::from_iter(
            self.source_rows(y)
                .map(|y| source.span(mirror(y, self.height), span.clone())),
        );
        dispatch!(level, simd => self.filter(simd, &rows, result.row_mut(y)));
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, self.reach[1])
    }

    fn min_rows_held(&self) -> usize {
        2 * self.reach[1] + 1
    }

    fn margin(&self) -> usize {
        self.reach[0]
    }
}
