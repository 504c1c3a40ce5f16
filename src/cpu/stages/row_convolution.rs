//! One window, slid along a row.
//!
//! A load for each tap would be slow, because most such loads straddle two cache lines. So the row
//! is loaded only at every fourth tap, and sum k takes the weight k taps further on. In the end
//! sum k is moved k samples to the left, which puts those weights in their place.

use std::array;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::vectors::{Sums, accumulate, has_many_registers, store, zeros};
use super::{GROUP, Ring, Sources, Stage};
use crate::cpu::ring::LANES;
use crate::plan::Window;

pub struct RowConvolution {
    first: i32,
    /// Filled up with zeros.
    weights: Vec<[f32; GROUP]>,
}

impl RowConvolution {
    pub fn new(window: &Window) -> Self {
        let group = |weights: &[f32]| array::from_fn(|k| weights.get(k).copied().unwrap_or(0.0));
        Self {
            first: window.first,
            weights: window.weights.chunks(GROUP).map(group).collect(),
        }
    }

    /// The end of the offsets that are loaded, for a vector just past the row.
    fn end(&self) -> i32 {
        self.first + (GROUP * self.weights.len() + LANES) as i32
    }

    #[inline(always)]
    fn sums<S: Simd, const VECTORS: usize>(&self, simd: S, row: &[f32]) -> Sums<S, VECTORS> {
        let mut sums = zeros(simd);
        for (index, weights) in self.weights.iter().enumerate() {
            accumulate(simd, &mut sums, &row[GROUP * index..], weights);
        }
        sums
    }

    /// From right to left, because each vector needs the start of the next.
    #[inline(always)]
    fn apply<S: Simd, const VECTORS: usize>(&self, simd: S, row: &[f32], result: &mut [f32]) {
        let block = VECTORS * S::f32s::LEN;
        let [_, [b], [c], [d]] = self.sums::<S, 1>(simd, &row[result.len()..]);
        let mut next = [b, c, d];
        for (index, result) in result.chunks_exact_mut(block).enumerate().rev() {
            let [mut a, b, c, d] = self.sums::<S, VECTORS>(simd, &row[index * block..]);
            for v in (0..VECTORS).rev() {
                a[v] = (a[v] + b[v].slide::<1>(next[0]))
                    + (c[v].slide::<2>(next[1]) + d[v].slide::<3>(next[2]));
                next = [b[v], c[v], d[v]];
            }
            store(&a, result);
        }
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&self, simd: S, row: &[f32], result: &mut [f32]) {
        match has_many_registers::<S>() {
            true => self.apply::<S, 4>(simd, row, result),
            false => self.apply::<S, 2>(simd, row, result),
        }
    }
}

impl Stage for RowConvolution {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y) = (sources.level(), rows.start);
        let result = result.row_mut(y);
        let samples = self.first..result.len() as i32 + self.end();
        let row = sources.fetch(0, rows).span(y, samples);
        dispatch!(level, simd => self.apply_with(simd, row, result));
    }

    fn margin(&self) -> usize {
        self.end().max(self.first.abs()) as usize
    }
}
