//! A symmetric convolution of 16-bit values, which have seven bits below the code.
//!
//! The two samples at each distance are added before they are weighted. A product is truncated by
//! less than 1/128 of a code, so even the widest window is off by less than a sixth of one.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x32, u32x16, u64x8};

use super::rows::{CHUNK, overlapping_starts};
use crate::plan::Window;

pub const FRACTION_BITS: u32 = 7;

/// The values in the widest vector.
pub const LANES: usize = 32;

/// The weight of a pair of samples in 65536ths, for each of four consecutive bytes.
pub type Weights = [u16; 4];

/// The weights from the centre outwards. The centre counts as a pair, with half its weight.
/// `None` if the window is not symmetric.
pub fn pair_weights(Window { first, weights }: &Window) -> Option<Vec<u16>> {
    let radius = weights.len() / 2;
    let mirrored = (weights.iter().zip(weights.iter().rev())).all(|(a, b)| (a - b).abs() < 1e-6);
    if !mirrored || 1 - 2 * first != weights.len() as i32 {
        return None;
    }
    // Rounding the running total keeps the errors from adding up.
    let (mut pairs, mut total, mut rounded) = (vec![0; radius + 1], 0.0, 0);
    for distance in (1..=radius).rev() {
        total += weights[radius + distance] * 65536.0;
        pairs[distance] = total.round() as u16 - rounded;
        rounded += pairs[distance];
    }
    pairs[0] = (1 << 15) - rounded;
    Some(pairs)
}

/// The values of a chunk.
pub type Values<S> = [u16x32<S>; CHUNK / LANES];

/// Sums pairs of rows, each with its weights.
///
/// Widening bytes is slow, so two are loaded as one 16-bit value, and summed apart until the end.
#[inline(always)]
pub fn down<S: Simd>(simd: S, pairs: &[([&[u8]; 2], Weights)], result: &mut [u16]) {
    for start in overlapping_starts(result.len(), CHUNK) {
        let mut sums = initial_sums(simd, pairs.len());
        for ([above, below], weights) in pairs {
            let [above, below] = [chunk(above, start), chunk(below, start)];
            for (index, [low, high]) in sums.as_chunks_mut().0.iter_mut().enumerate() {
                let above: u16x32<S> =
                    u8x64::load_array_ref(simd, &above.as_chunks().0[index]).bitcast();
                let below: u16x32<S> =
                    u8x64::load_array_ref(simd, &below.as_chunks().0[index]).bitcast();
                *low += weighted(mean(above << 8, below << 8), weights);
                *high += weighted(mean(above >> 8 << 8, below >> 8 << 8), weights);
            }
        }
        let results = result[start..start + CHUNK]
            .as_chunks_mut()
            .0
            .as_chunks_mut()
            .0;
        for (&[low, high], [first, second]) in sums.as_chunks().0.iter().zip(results) {
            let values = low.interleave(high);
            values.0.store_array(first);
            values.1.store_array(second);
        }
    }
}

/// Sums the samples at each distance on both sides, and rounds. `row` has a margin on either side.
/// The bits of `opaque_bits` are set in every four bytes of the result.
#[inline(always)]
pub fn across<S: Simd>(
    simd: S,
    pairs: &[(usize, Weights)],
    row: &[u16],
    opaque_bits: u32,
    result: &mut [u8],
) {
    let (margin, opaque_bits) = (
        (row.len() - result.len()) / 2,
        u32x16::splat(simd, opaque_bits).bitcast::<u8x64<S>>(),
    );
    for start in overlapping_starts(result.len(), CHUNK) {
        let (mut sums, centre) = (initial_sums(simd, pairs.len()), margin + start);
        for (distance, weights) in pairs {
            let [left, right] = [chunk(row, centre - distance), chunk(row, centre + distance)];
            for ((sum, left), right) in sums
                .iter_mut()
                .zip(left.as_chunks().0)
                .zip(right.as_chunks().0)
            {
                *sum += weighted(
                    u16x32::load_array_ref(simd, left) + u16x32::load_array_ref(simd, right),
                    weights,
                );
            }
        }
        let half = 1 << (FRACTION_BITS - 1);
        for (&[first, second], result) in sums
            .as_chunks()
            .0
            .iter()
            .zip(result[start..start + CHUNK].as_chunks_mut().0)
        {
            let codes =
                ((first + half) >> FRACTION_BITS).relaxed_narrow((second + half) >> FRACTION_BITS);
            (codes | opaque_bits).store_array(result);
        }
    }
}

/// What the truncation of so many `terms` loses on average.
#[inline(always)]
fn initial_sums<S: Simd>(simd: S, terms: usize) -> Values<S> {
    [u16x32::splat(simd, terms as u16 / 2); _]
}

/// On x86, the compiler reduces this to the one instruction for the high half of a product.
#[inline(always)]
pub fn weighted<S: Simd>(pairs: u16x32<S>, weights: &Weights) -> u16x32<S> {
    let weights = u64x8::splat(pairs.simd, bytemuck::cast(*weights)).bitcast::<u16x32<S>>();
    let (first, second) = pairs.widening_mul(weights);
    first
        .bitcast::<u16x32<S>>()
        .unzip_high(second.bitcast::<u16x32<S>>())
}

/// Rounded up. On x86, the compiler reduces this to one instruction.
#[inline(always)]
fn mean<S: Simd>(a: u16x32<S>, b: u16x32<S>) -> u16x32<S> {
    (a | b) - ((a ^ b) >> 1)
}

#[inline(always)]
pub fn chunk<T>(row: &[T], start: usize) -> &[T; CHUNK] {
    row[start..start + CHUNK]
        .try_into()
        .expect("that is its length")
}
