//! Several vectors at once, of any width.

use fearless_simd::prelude::*;

#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S, Element = f32>, const N: usize>(
    simd: S,
    floats: &[f32],
) -> [V; N] {
    let mut vectors = [V::splat(simd, 0.0); N];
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
    for (index, vector) in vectors.iter().enumerate() {
        vector.store_slice(&mut floats[index * V::LEN..][..V::LEN]);
    }
}
