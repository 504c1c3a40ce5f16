//! One window, slid along a row.
//!
//! A load for each tap would be slow, because most such loads straddle two cache lines. So the row
//! is loaded only at every other tap, and a second sum takes the weights of those between. In the
//! end that sum is moved one sample to the left, which puts its weights in their place.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::lane::{Lane, Weight};
use super::{BATCH, Encoding, Ring, Sources, Stage, Writer};
use crate::cpu::vectors::vector;
use crate::plan::Window;

pub struct RowConvolution<T> {
    first: i32,
    /// Filled up with a zero.
    weights: Vec<[Weight<T>; 2]>,
    margin: usize,
}

impl<T: Lane> RowConvolution<T> {
    pub fn new(window: &Window) -> Self {
        let weights = T::weights(window.weights.iter().copied().chain([0.0]));
        let weights = Vec::from_iter(weights.map(Weight::new));
        let last = window.first + window.weights.len() as i32 - 1;
        Self {
            first: window.first,
            weights: weights.as_chunks().0.to_vec(),
            margin: last.max(-window.first) as usize,
        }
    }

    /// Both sums, for `N` pairs of vectors.
    #[inline(always)]
    fn sums<S: Simd, const N: usize>(&self, simd: S, row: &[T]) -> [[[T::Vector<S>; 2]; N]; 2] {
        let length = 2 * N * T::Vector::<S>::LEN;
        let [mut even, mut odd] = [[[T::Vector::<S>::splat(simd, T::default()); 2]; N]; 2];
        for (index, [of_even, of_odd]) in self.weights.iter().enumerate() {
            let samples = &row[2 * index..2 * index + length];
            let sums = even
                .as_flattened_mut()
                .iter_mut()
                .zip(odd.as_flattened_mut());
            for (index, (even, odd)) in sums.enumerate() {
                let values = vector(simd, samples, index);
                *even = T::add_product(simd, *even, values, of_even.splat(simd));
                *odd = T::add_product(simd, *odd, values, of_odd.splat(simd));
            }
        }
        [even, odd]
    }

    /// From right to left, because each vector needs the start of the next.
    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        simd: S,
        row: &[T],
        length: usize,
        mut writer: Writer,
        fraction_bits: u32,
    ) {
        let run = 4 * T::Vector::<S>::LEN;
        let runs = length.div_ceil(run);
        let [_, [[mut next, _]]] = self.sums::<S, 1>(simd, &row[runs * run..]);
        for x in (0..runs).rev().map(|index| index * run) {
            let [mut sums, odd] = self.sums::<S, 2>(simd, &row[x..]);
            for (sum, &odd) in sums
                .as_flattened_mut()
                .iter_mut()
                .zip(odd.as_flattened())
                .rev()
            {
                *sum += odd.slide::<1>(next);
                next = odd;
            }
            T::put(simd, &mut writer, x, sums, fraction_bits);
        }
    }
}

impl<T: Lane> Stage for RowConvolution<T> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let fraction_bits = sources.encoding(0).fraction_bits();
        let blocks = result.blocks();
        let source = sources.fetch(0, rows.clone());
        dispatch!(level, simd => for y in rows {
            let row = source.tail(y, blocks.start as isize + self.first as isize);
            self.apply(simd, row, blocks.len(), result.writer(y), fraction_bits);
        });
    }

    fn batch(&self) -> usize {
        BATCH
    }

    /// A weight of zero does not cancel garbage in floats.
    fn margin(&self) -> usize {
        self.margin + usize::from(T::PER_WORD == 1)
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        T::PER_WORD == 2 && encoding.is_rounded()
    }
}
