//! How each type of sample is weighted and summed, two vectors at a time.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::lane::Lane;
use super::load;
use crate::cpu::vectors::{Shorts, high_product, mean};

pub type VectorOf<S, T> = <<T as Summand>::Lane as Lane>::Vector<S>;

pub type Two<S, T> = [VectorOf<S, T>; 2];

pub trait Summand: Pod + Send + Sync {
    type Lane: Lane;

    /// What [`Self::pair`] multiplies the sum by, so that it fits.
    const PAIR_SCALE: f32 = 0.5;

    /// The first of `samples`.
    fn terms<S: Simd>(simd: S, samples: &[Self]) -> Two<S, Self>;

    fn pair<S: Simd>(a: VectorOf<S, Self>, b: VectorOf<S, Self>) -> VectorOf<S, Self>;

    #[inline(always)]
    fn add_product<S: Simd>(
        simd: S,
        sum: VectorOf<S, Self>,
        terms: VectorOf<S, Self>,
        weights: VectorOf<S, Self>,
    ) -> VectorOf<S, Self> {
        Self::Lane::add_product(simd, sum, terms, weights)
    }

    /// Turns the sums of so many products into samples.
    #[inline(always)]
    fn finish<S: Simd>(sums: Two<S, Self>, _products: usize) -> Two<S, Self> {
        sums
    }
}

/// Adds `samples`, times `weights`, to `sums`.
#[inline(always)]
pub fn add_single<S: Simd, T: Summand, const N: usize>(
    simd: S,
    sums: &mut [Two<S, T>; N],
    samples: &[T],
    weights: VectorOf<S, T>,
) {
    let length = 2 * VectorOf::<S, T>::LEN;
    let samples = &samples[..N * length];
    for (index, sums) in sums.iter_mut().enumerate() {
        let terms = T::terms(simd, &samples[index * length..]);
        for (sum, terms) in sums.iter_mut().zip(terms) {
            *sum = T::add_product(simd, *sum, terms, weights);
        }
    }
}

/// The same for two runs of samples, which take only one product.
#[inline(always)]
pub fn add_pair<S: Simd, T: Summand, const N: usize>(
    simd: S,
    sums: &mut [Two<S, T>; N],
    [first, second]: [&[T]; 2],
    weights: VectorOf<S, T>,
) {
    let length = 2 * VectorOf::<S, T>::LEN;
    let first = &first[..N * length];
    let second = &second[..N * length];
    for (index, sums) in sums.iter_mut().enumerate() {
        let a = T::terms(simd, &first[index * length..]);
        let b = T::terms(simd, &second[index * length..]);
        for half in 0..2 {
            sums[half] = T::add_product(simd, sums[half], T::pair::<S>(a[half], b[half]), weights);
        }
    }
}

impl Summand for f32 {
    type Lane = Self;

    const PAIR_SCALE: f32 = 1.0;

    #[inline(always)]
    fn terms<S: Simd>(simd: S, samples: &[Self]) -> [S::f32s; 2] {
        load(simd, samples)
    }

    #[inline(always)]
    fn pair<S: Simd>(a: S::f32s, b: S::f32s) -> S::f32s {
        a + b
    }
}

impl Summand for i16 {
    type Lane = Self;

    #[inline(always)]
    fn terms<S: Simd>(simd: S, samples: &[Self]) -> Shorts<S> {
        load(simd, samples)
    }

    #[inline(always)]
    fn pair<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
        mean::<S>(a, b)
    }
}

/// Widening bytes is slow, so two are loaded as one unsigned number. One sum takes these numbers,
/// and the other the same with the even byte in both halves. In the end, the part of the low half is
/// subtracted from each. The results have seven bits below the point.
impl Summand for u8 {
    type Lane = i16;

    #[inline(always)]
    fn terms<S: Simd>(simd: S, samples: &[Self]) -> Shorts<S> {
        let [bytes]: [S::u8s; 1] = load(simd, samples);
        let places = S::u8s::from_slice(simd, &EVEN_PLACES[..S::u8s::LEN]);
        [
            bytes.swizzle_dyn_within_blocks(places).bitcast(),
            bytes.bitcast(),
        ]
    }

    #[inline(always)]
    fn pair<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
        mean::<S>(a, b)
    }

    #[inline(always)]
    fn add_product<S: Simd>(_: S, sum: S::i16s, terms: S::i16s, weights: S::i16s) -> S::i16s {
        sum + high_product::<S>(terms, -weights)
    }

    #[inline(always)]
    fn finish<S: Simd>([even, both]: Shorts<S>, products: usize) -> Shorts<S> {
        // Each product was rounded down.
        let lost = S::i16s::splat(even.token(), (products / 2) as i16);
        let correction = lost - (even >> 8);
        (even + correction)
            .interleave((both + correction).max(0))
            .into()
    }
}

/// Within each block of 16 bytes.
const EVEN_PLACES: [u8; 64] = {
    let mut places = [0; _];
    let mut lane = 0;
    while lane < 64 {
        places[lane] = lane as u8 & 14;
        lane += 1;
    }
    places
};
