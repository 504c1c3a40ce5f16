//! The inner loop of the filters, for vectors of any width.

use fearless_simd::prelude::*;

use super::GROUP;
use crate::cpu::ring::LANES;

/// Consecutive vectors of each of several sums. They are meant to stay in registers.
pub type Sums<S, const VECTORS: usize> = [[<S as Simd>::f32s; VECTORS]; GROUP];

/// Whether there are registers for four vectors of each sum, and not just for two.
pub fn has_many_registers<S: Simd>() -> bool {
    S::f32s::LEN == LANES || cfg!(target_arch = "aarch64")
}

#[inline(always)]
pub fn zeros<S: Simd, const VECTORS: usize>(simd: S) -> Sums<S, VECTORS> {
    [[S::f32s::splat(simd, 0.0); VECTORS]; GROUP]
}

/// Adds the first of `values` to all sums, each with its own weight.
#[inline(always)]
pub fn accumulate<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut Sums<S, VECTORS>,
    values: &[f32],
    weights: &[f32; GROUP],
) {
    let values: [S::f32s; VECTORS] = load(simd, values);
    for (sums, &weight) in sums.iter_mut().zip(weights) {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum = value.mul_add(weight, *sum);
        }
    }
}

#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S, Element = f32>, const N: usize>(
    simd: S,
    floats: &[f32],
) -> [V; N] {
    let (mut vectors, floats) = ([V::splat(simd, 0.0); N], &floats[..N * V::LEN]);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = V::from_slice(simd, &floats[index * V::LEN..][..V::LEN]);
    }
    vectors
}

#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S, Element = f32>, const N: usize>(
    vectors: &[V; N],
    floats: &mut [f32],
) {
    let floats = &mut floats[..N * V::LEN];
    for (index, vector) in vectors.iter().enumerate() {
        vector.store_slice(&mut floats[index * V::LEN..][..V::LEN]);
    }
}
