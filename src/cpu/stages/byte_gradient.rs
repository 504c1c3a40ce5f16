//! The response to the Sobel gradient of bytes, which is exact in 16 bits.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::three_by_three::{ThreeByThree, run};
use super::{Encoding, Ring, Sources, Stage};
use crate::cpu::vectors::{Shorts, inverse_root};
use crate::plan::Response;

#[derive(Clone, Copy)]
pub struct ByteGradient {
    /// Any but the directed one.
    pub response: Response,
    /// The results for a response of 0 and of 1, from 0 to 255.
    pub ends: [f32; 2],
}

/// The row filtered by [−1 0 1], and by [1 2 1].
#[inline(always)]
fn across<S: Simd>([left, own, right]: [S::i16s; 3]) -> Shorts<S> {
    [right - left, (left + own) + (own + right)]
}

/// Gx and Gy.
#[inline(always)]
fn down<S: Simd>([top, middle, bottom]: [Shorts<S>; 3]) -> Shorts<S> {
    [
        (top[0] + middle[0]) + (middle[0] + bottom[0]),
        bottom[1] - top[1],
    ]
}

#[derive(Clone, Copy)]
struct Threshold {
    level: i16,
    flat: i16,
    edge: i16,
}

impl ThreeByThree for Threshold {
    #[inline(always)]
    fn across<S: Simd>(self, samples: [S::i16s; 3]) -> Shorts<S> {
        across::<S>(samples)
    }

    #[inline(always)]
    fn down<S: Simd>(self, simd: S, rows: [Shorts<S>; 3]) -> S::i16s {
        let [x, y] = down::<S>(rows);
        let is_edge = (x.abs() + y.abs()).simd_ge(self.level);
        is_edge.select(
            S::i16s::splat(simd, self.edge),
            S::i16s::splat(simd, self.flat),
        )
    }
}

/// `offset + slope · √min(Gx² + Gy², limit)`, rounded down.
#[derive(Clone, Copy)]
struct Magnitude {
    limit: f32,
    slope: f32,
    offset: f32,
}

impl ThreeByThree for Magnitude {
    #[inline(always)]
    fn across<S: Simd>(self, samples: [S::i16s; 3]) -> Shorts<S> {
        across::<S>(samples)
    }

    #[inline(always)]
    fn down<S: Simd>(self, simd: S, rows: [Shorts<S>; 3]) -> S::i16s {
        let [x, y] = down::<S>(rows);
        let x: S::u32s = x.bitcast();
        let y: S::u32s = y.bitcast();
        let low = self.of_pairs(simd, x & 0xffff | y << 16);
        let high = self.of_pairs(simd, x >> 16 | y & 0xffff_0000);
        (low & 0xffff | high << 16).bitcast()
    }
}

impl Magnitude {
    /// Each word has a Gx and its Gy.
    #[inline(always)]
    fn of_pairs<S: Simd>(self, simd: S, pairs: S::u32s) -> S::i32s {
        let pairs: S::i16s = pairs.bitcast();
        let squares: S::f32s = pairs.pairwise_dot_product(pairs).to_float();
        let squares = squares.min(self.limit).max(1e-12);
        let scaled = squares * self.slope;
        scaled
            .mul_add(inverse_root(simd, squares), self.offset)
            .to_int()
    }
}

impl Stage for ByteGradient {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let [flat, edge] = self.ends.map(|end| end * result.encoding().one());
        match self.response {
            Response::Magnitude { gain } => {
                let filter = Magnitude {
                    limit: gain.powi(-2) as f32,
                    slope: (edge - flat) * gain as f32,
                    offset: flat + 0.5,
                };
                dispatch!(sources.level(), simd => run(simd, filter, rows, sources, result));
            }
            Response::Threshold { level } => {
                let filter = Threshold {
                    level: level.ceil() as i16,
                    flat: flat.round() as i16,
                    edge: edge.round() as i16,
                };
                dispatch!(sources.level(), simd => run(simd, filter, rows, sources, result));
            }
            Response::Directed => unreachable!("it is a float"),
        }
    }

    fn reach(&self) -> PerAxis<usize> {
        [1, 1]
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding == Encoding::Byte
    }
}
