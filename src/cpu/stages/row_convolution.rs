//! One window, slid along a row.
//!
//! A load for each tap would be slow, because most such loads straddle two cache lines. So the row
//! is loaded only at every other tap, and a second sum takes the weights of those between. In the
//! end that sum is moved one sample to the right, which puts its weights in their place.

use std::iter;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::lane::{Lane, Weight};
use super::{Encoding, Ring, Sources, Stage, Writer};
use crate::cpu::vectors::vector;
use crate::plan::Window;

pub struct RowConvolution<T> {
    /// The offset of the first load.
    first: i32,
    /// For each load, those of the tap before it and of its own. The first may be a filler of zero.
    weights: Vec<[Weight<T>; 2]>,
    margin: usize,
}

impl<T: Lane> RowConvolution<T> {
    pub fn new(window: &Window) -> Self {
        let filler = iter::repeat_n(0.0, window.weights.len() % 2);
        let weights = T::weights(filler.clone().chain(window.weights.iter().copied()));
        let weights = Vec::from_iter(weights.map(Weight::new));
        let last = window.first + window.weights.len() as i32 - 1;
        Self {
            first: window.first + 1 - filler.len() as i32,
            weights: weights.as_chunks().0.to_vec(),
            margin: last.max(-window.first) as usize,
        }
    }

    /// Both sums, for `N` pairs of vectors.
    #[inline(always)]
    fn sums<S: Simd, const N: usize>(&self, simd: S, row: &[T]) -> [[[T::Vector<S>; 2]; N]; 2] {
        let length = 2 * N * T::Vector::<S>::LEN;
        let [mut even, mut odd] = [[[T::Vector::<S>::splat(simd, T::default()); 2]; N]; 2];
        for (index, [of_odd, of_even]) in self.weights.iter().enumerate() {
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

    /// `row` begins one sample before the first load.
    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        simd: S,
        row: &[T],
        length: usize,
        mut writer: Writer,
        fraction_bits: u32,
    ) {
        let lanes = T::Vector::<S>::LEN;
        let [_, [[before, _]]] = self.sums::<S, 1>(simd, row);
        let mut before = before.reverse();
        let mut x = 0;
        while x < length {
            // Sixteen sums need 32 registers.
            if size_of::<S::u8s>() == 64 && x + 8 * lanes <= length {
                let sums = self.run::<S, 4>(simd, &row[x + 1..], &mut before);
                T::put(simd, &mut writer, x, sums, fraction_bits);
                x += 8 * lanes;
            } else {
                let sums = self.run::<S, 2>(simd, &row[x + 1..], &mut before);
                T::put(simd, &mut writer, x, sums, fraction_bits);
                x += 4 * lanes;
            }
        }
    }

    /// The last lane of `before` is the second sum of the sample to the left.
    #[inline(always)]
    fn run<S: Simd, const N: usize>(
        &self,
        simd: S,
        row: &[T],
        before: &mut T::Vector<S>,
    ) -> [[T::Vector<S>; 2]; N] {
        let [mut sums, odd] = self.sums::<S, N>(simd, row);
        for (sum, &odd) in sums.as_flattened_mut().iter_mut().zip(odd.as_flattened()) {
            *sum += match T::Vector::<S>::LEN {
                32 => before.slide::<31>(odd),
                16 => before.slide::<15>(odd),
                8 => before.slide::<7>(odd),
                _ => before.slide::<3>(odd),
            };
            *before = odd;
        }
        sums
    }
}

impl<T: Lane> Stage for RowConvolution<T> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let fraction_bits = sources.encoding(0).fraction_bits();
        let blocks = result.blocks();
        let source = sources.fetch(0, rows.clone());
        dispatch!(level, simd => for y in rows {
            let row = source.tail(y, blocks.start as isize + self.first as isize - 1);
            self.apply(simd, row, blocks.len(), result.writer(y), fraction_bits);
        });
    }

    /// In floats it takes half of the usual rows, because the ring of its source must hold them too.
    fn batch(&self) -> usize {
        T::BATCH * T::PER_WORD / 2
    }

    /// A weight of zero does not cancel garbage in floats.
    fn margin(&self) -> usize {
        self.margin + usize::from(T::PER_WORD == 1)
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        T::PER_WORD == 2 && encoding.is_rounded()
    }
}
