//! The two kinds of numbers that linear filters work in.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{SimdElement, f32x16, i16x32, i32x16};

use super::{BATCH, Writer};
use crate::cpu::vectors::scaled_product;

pub trait Lane: Pod + Default + SimdElement + Send + Sync {
    type Vector<S: Simd>: SimdBase<S, Element = Self, ByteVector = S::u8s> + Bytes<Bytes = S::u8s>;

    /// The numbers in a 32-bit word.
    const PER_WORD: usize = 4 / size_of::<Self>();

    /// The rows that a filter computes at once. In floats, a whole batch would take much memory.
    const BATCH: usize = BATCH * Self::PER_WORD / 2;

    /// Converts weights whose sum is one.
    fn weights(weights: impl Iterator<Item = f32>) -> impl Iterator<Item = Self>;

    fn add_product<S: Simd>(
        simd: S,
        sum: Self::Vector<S>,
        values: Self::Vector<S>,
        weights: Self::Vector<S>,
    ) -> Self::Vector<S>;

    fn put<S: Simd, const N: usize>(
        simd: S,
        writer: &mut Writer,
        x: usize,
        sums: [[Self::Vector<S>; 2]; N],
        fraction_bits: u32,
    );

    /// Adds to each word of `sums` the dot product of the numbers in that word of the others.
    fn add_dot_products<S: Simd>(
        sums: i32x16<S>,
        values: i32x16<S>,
        weights: i32x16<S>,
    ) -> i32x16<S>;

    fn put_dot_products<S: Simd>(writer: &mut Writer, x: usize, sums: i32x16<S>);
}

impl Lane for f32 {
    type Vector<S: Simd> = S::f32s;

    fn weights(weights: impl Iterator<Item = f32>) -> impl Iterator<Item = Self> {
        weights
    }

    #[inline(always)]
    fn add_product<S: Simd>(_: S, sum: S::f32s, values: S::f32s, weights: S::f32s) -> S::f32s {
        values.mul_add(weights, sum)
    }

    #[inline(always)]
    fn put<S: Simd, const N: usize>(
        _: S,
        writer: &mut Writer,
        x: usize,
        sums: [[S::f32s; 2]; N],
        _: u32,
    ) {
        writer.store(x, sums.as_flattened());
    }

    #[inline(always)]
    fn add_dot_products<S: Simd>(
        sums: i32x16<S>,
        values: i32x16<S>,
        weights: i32x16<S>,
    ) -> i32x16<S> {
        let values: f32x16<S> = values.bitcast();
        values
            .mul_add(weights.bitcast::<f32x16<S>>(), sums.bitcast::<f32x16<S>>())
            .bitcast()
    }

    #[inline(always)]
    fn put_dot_products<S: Simd>(writer: &mut Writer, x: usize, sums: i32x16<S>) {
        writer.store(x, &[sums]);
    }
}

/// Weights count in −32768ths, because an `i16` can hold −1 that way, but not 1.
impl Lane for i16 {
    type Vector<S: Simd> = S::i16s;

    /// Rounding the running total keeps the errors from adding up.
    fn weights(weights: impl Iterator<Item = f32>) -> impl Iterator<Item = Self> {
        let mut total = 0.0;
        let mut rounded = 0;
        weights.map(move |weight| {
            total += f64::from(weight) * 32768.0;
            let before = std::mem::replace(&mut rounded, (total + 0.5) as i32);
            (before - rounded) as i16
        })
    }

    #[inline(always)]
    fn add_product<S: Simd>(simd: S, sum: S::i16s, values: S::i16s, weights: S::i16s) -> S::i16s {
        sum - scaled_product(simd, values, weights)
    }

    #[inline(always)]
    fn put<S: Simd, const N: usize>(
        simd: S,
        writer: &mut Writer,
        x: usize,
        sums: [[S::i16s; 2]; N],
        fraction_bits: u32,
    ) {
        writer.put_fixed(simd, x, sums, fraction_bits);
    }

    #[inline(always)]
    fn add_dot_products<S: Simd>(
        sums: i32x16<S>,
        values: i32x16<S>,
        weights: i32x16<S>,
    ) -> i32x16<S> {
        sums + values
            .bitcast::<i16x32<S>>()
            .pairwise_dot_product(weights.bitcast::<i16x32<S>>())
    }

    #[inline(always)]
    fn put_dot_products<S: Simd>(writer: &mut Writer, x: usize, sums: i32x16<S>) {
        let (low, high) = (((1 << 14) - sums) >> 15).split();
        writer.store(x, &[low.saturating_narrow(high)]);
    }
}

/// It has the number twice, because filling a vector from 32 bits takes no shuffle.
#[derive(Clone, Copy)]
pub struct Weight<T>([T; 2]);

impl<T: Lane> Weight<T> {
    pub fn new(weight: T) -> Self {
        Self([weight; 2])
    }

    #[inline(always)]
    pub fn splat<S: Simd>(&self, simd: S) -> T::Vector<S> {
        let word = bytemuck::pod_read_unaligned(&bytemuck::cast_slice(&self.0)[..4]);
        S::u32s::splat(simd, word).bitcast()
    }
}
