//! Filters of 3×3 bytes, in 16-bit numbers.
//!
//! Widening bytes is slow, so two are loaded as one number, and even and odd columns are computed apart.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::neighbours::{self, Filter, GROUP, Neighbours};
use super::{Encoding, Ring, Sources};
use crate::cpu::vectors::Shorts;

pub trait ThreeByThree: Copy {
    /// Two numbers from three neighbours in a row.
    fn across<S: Simd>(self, samples: [S::i16s; 3]) -> Shorts<S>;

    /// The result from those of three rows. It must be in the encoding and the range of the ring.
    fn down<S: Simd>(self, simd: S, rows: [Shorts<S>; 3]) -> S::i16s;
}

/// Its result is `BYTES` vectors.
#[derive(Clone, Copy)]
pub struct Encoded<F, const BYTES: usize>(pub F);

#[inline(always)]
pub fn run<S: Simd>(
    simd: S,
    filter: impl ThreeByThree,
    rows: Range<usize>,
    sources: &mut Sources,
    result: &mut Ring,
) {
    if result.encoding() == Encoding::Byte {
        neighbours::run(simd, Encoded::<_, 1>(filter), rows, sources, result);
    } else {
        neighbours::run(simd, Encoded::<_, 2>(filter), rows, sources, result);
    }
}

impl<F: ThreeByThree, const BYTES: usize> Encoded<F, BYTES> {
    /// For the even columns, and for the odd ones.
    #[inline(always)]
    fn across<S: Simd, const IS_INSIDE: bool>(
        self,
        around: Neighbours<S, IS_INSIDE>,
        row: usize,
    ) -> [Shorts<S>; 2] {
        let left: S::u16s = around.load(row, -1).bitcast();
        let right: S::u16s = around.load(row, 1).bitcast();
        let first = (left & 0xff).cast_signed();
        let second = (left >> 8).cast_signed();
        let third = (right & 0xff).cast_signed();
        let fourth = (right >> 8).cast_signed();
        [
            self.0.across::<S>([first, second, third]),
            self.0.across::<S>([second, third, fourth]),
        ]
    }

    #[inline(always)]
    fn down<S: Simd>(self, simd: S, [top, middle, bottom]: [[Shorts<S>; 2]; 3]) -> [S::u8s; BYTES] {
        let even = self.0.down(simd, [top[0], middle[0], bottom[0]]);
        let odd = self.0.down(simd, [top[1], middle[1], bottom[1]]);
        let mut vectors = [(even | odd << 8).bitcast(); BYTES];
        if let [low, high] = &mut vectors[..] {
            *low = even.zip_low(odd).bitcast();
            *high = even.zip_high(odd).bitcast();
        }
        vectors
    }
}

impl<S: Simd, F: ThreeByThree, const BYTES: usize> Filter<S> for Encoded<F, BYTES> {
    const REACH: usize = 1;

    type Output = [S::u8s; BYTES];

    #[inline(always)]
    fn apply<const IS_INSIDE: bool>(
        self,
        around: Neighbours<S, IS_INSIDE>,
    ) -> [Self::Output; GROUP] {
        let simd = around.simd;
        let a = self.across(around, 0);
        let b = self.across(around, 1);
        let c = self.across(around, 2);
        let first = self.down(simd, [a, b, c]);
        let d = self.across(around, 3);
        let second = self.down(simd, [b, c, d]);
        let e = self.across(around, 4);
        let third = self.down(simd, [c, d, e]);
        let f = self.across(around, 5);
        [first, second, third, self.down(simd, [d, e, f])]
    }
}
