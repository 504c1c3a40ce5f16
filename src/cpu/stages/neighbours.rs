//! What the stages share that filter bytes by their nearest neighbours.
//!
//! They mirror the borders in registers, so they need no margins and can read the input where it is.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Ring, Sources, load, mirror, mirrored};
use crate::cpu::ring::BLOCK;
use crate::cpu::vectors::prefetch;
use crate::cpu::writer::store_bytes;

/// How far a neighbour can lie, along each axis.
pub const MAX_REACH: usize = 2;

/// The rows that are computed together, and share the work along the source's rows.
pub const GROUP: usize = 4;

/// Computes a vector of each row of a group.
pub trait Filter<S: Simd>: Copy {
    /// The rows that it needs above and below.
    const REACH: usize;

    /// A vector of bytes, or two of 16-bit numbers.
    type Output: Copy + AsRef<[S::u8s]>;

    fn apply<const IS_INSIDE: bool>(
        self,
        around: Neighbours<S, IS_INSIDE>,
    ) -> [Self::Output; GROUP];
}

/// Computes `rows` of the result.
#[inline(always)]
pub fn run<S: Simd, F: Filter<S>>(
    simd: S,
    filter: F,
    rows: Range<usize>,
    sources: &mut Sources,
    result: &mut Ring,
) {
    let [width, height] = sources.size(0);
    let lanes = S::u8s::LEN;
    let columns = result.columns();
    let length = result.blocks().len() + BLOCK;
    let sample_bytes = size_of::<F::Output>() / lanes;
    let end = (rows.end + F::REACH) as i32;
    let view = sources.fetch(
        0,
        mirrored(rows.start as i32 - F::REACH as i32..end, height),
    );
    for top in rows.clone().step_by(GROUP) {
        let rows = top..rows.end.min(top + GROUP);
        let mut source = [&[][..]; GROUP + 2 * MAX_REACH];
        for (index, row) in source[..GROUP + 2 * F::REACH].iter_mut().enumerate() {
            let y = ((rows.start + index) as i32 - F::REACH as i32).min(end - 1);
            *row = &view.tail(
                mirror(y, height),
                columns.start as isize - MAX_REACH as isize,
            )[..length];
        }
        let mut writers = result.writers::<GROUP>(rows.clone());
        // These vectors have all their neighbours within the borders.
        let inner_start = if columns.start == 0 { lanes } else { 0 };
        let inner_end = width
            .saturating_sub(columns.start + MAX_REACH)
            .min(columns.len())
            / lanes
            * lanes;
        let mut x = 0;
        while x < columns.len() {
            if x == inner_start && x < inner_end && rows.len() == GROUP {
                let to_next_source = view.to_next_batch();
                let to_next_result = writers[0].to_next_batch;
                let [a, b, c, d] = &mut writers;
                let bytes = inner_end * sample_bytes;
                let results = [
                    &mut a.bytes[..bytes],
                    &mut b.bytes[..bytes],
                    &mut c.bytes[..bytes],
                    &mut d.bytes[..bytes],
                ];
                while x + lanes <= inner_end {
                    let outputs = filter.apply(Neighbours::<S, true> {
                        simd,
                        rows: &source,
                        x,
                        first: 0,
                        last: 0,
                    });
                    for index in 0..GROUP {
                        let place = &mut results[index][x * sample_bytes..];
                        prefetch(source[index + 2 * F::REACH], to_next_source + x as isize, 1);
                        prefetch(place, to_next_result, 1);
                        store_bytes(outputs[index].as_ref(), place);
                    }
                    x += lanes;
                }
                continue;
            }
            let column = columns.start + x;
            let [a, b, c, d] = filter.apply(Neighbours::<S, false> {
                simd,
                rows: &source,
                x,
                first: if column == 0 { MAX_REACH as i8 } else { 0 },
                last: ((width - 1 - column).min(lanes + MAX_REACH) + MAX_REACH) as i8,
            });
            writers[0].store(x * sample_bytes, a.as_ref());
            writers[1].store(x * sample_bytes, b.as_ref());
            writers[2].store(x * sample_bytes, c.as_ref());
            writers[3].store(x * sample_bytes, d.as_ref());
            x += lanes;
        }
    }
}

/// The source around one vector of each row of a group.
#[derive(Clone, Copy)]
pub struct Neighbours<'a, S, const IS_INSIDE: bool> {
    pub simd: S,
    /// Each begins [`MAX_REACH`] columns before the result's first.
    rows: &'a [&'a [u8]; GROUP + 2 * MAX_REACH],
    x: usize,
    /// Unless all are inside, the bytes from `x` on that lie within the borders.
    first: i8,
    last: i8,
}

impl<S: Simd, const IS_INSIDE: bool> Neighbours<'_, S, IS_INSIDE> {
    /// `row` counts from the topmost that the filter needs.
    #[inline(always)]
    pub fn load(self, row: usize, offset: i8) -> S::u8s {
        let Self {
            simd, first, last, ..
        } = self;
        let bytes = &self.rows[row][self.x..self.x + 2 * S::u8s::LEN];
        let start = MAX_REACH as i8 + offset;
        if IS_INSIDE {
            return S::u8s::from_slice(simd, &bytes[start as usize..][..S::u8s::LEN]);
        }
        let places = S::i8s::from_slice(simd, &LANE_NUMBERS[..S::u8s::LEN]) + start;
        // A place that lies n beyond a border mirrors the one n − 1 within it.
        let before = (-places + (first - 1)).max(0);
        let beyond = (places - (last + 1)).max(0).min(1);
        let places = (places.max(first).min(last) + before - beyond)
            .max(first)
            .min(last);
        let [low, high]: [S::u8s; 2] = load(simd, bytes);
        low.concat_swizzle_dyn(high, places.cast_unsigned())
    }
}

const LANE_NUMBERS: [i8; 64] = {
    let mut numbers = [0; _];
    let mut lane = 0;
    while lane < 64 {
        numbers[lane] = lane as i8;
        lane += 1;
    }
    numbers
};
