//! A symmetric convolution of 16-bit values, which have seven bits below the code.
//!
//! The two samples at each distance are added before they are weighted. A product is truncated by
//! less than 1/128 of a code, so even the widest window is off by less than a sixth of one.

use fearless_simd::{prelude::*, u8x64, u16x32};

use crate::plan::Window;

const FRACTION_BITS: u32 = 7;

/// The samples whose sums are made together, and so the shortest row that can be filtered.
pub const CHUNK: usize = 64;

/// The weights repeat after this many samples, which fill the widest vector.
pub const LANES: usize = 32;

/// For each lane, the weight of a pair of samples, in 65536ths.
pub type Weights = [u16; LANES];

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
type Values<S> = [u16x32<S>; CHUNK / LANES];

/// Sums pairs of rows, each with its weights.
#[inline(always)]
pub fn down<S: Simd>(simd: S, pairs: &[([&[u8]; 2], &Weights)], result: &mut [u16]) {
    for start in chunk_starts(result.len()) {
        let mut sums = initial_sums(simd, pairs.len());
        for ([above, below], weights) in pairs {
            let above = u8x64::load_array_ref(simd, chunk(above, start));
            let (low, high) = above.widening_add(u8x64::load_array_ref(simd, chunk(below, start)));
            accumulate(
                simd,
                &mut sums,
                [low << FRACTION_BITS, high << FRACTION_BITS],
                weights,
            );
        }
        for (sum, result) in sums
            .iter()
            .zip(result[start..start + CHUNK].as_chunks_mut().0)
        {
            sum.store_array(result);
        }
    }
}

/// Sums the samples at each distance on both sides, and rounds. `row` has a margin on either side.
/// The bits of `ones` are set in the result.
#[inline(always)]
pub fn across<S: Simd>(
    simd: S,
    pairs: &[(usize, Weights)],
    row: &[u16],
    ones: &[u8; CHUNK],
    result: &mut [u8],
) {
    let margin = (row.len() - result.len()) / 2;
    for start in chunk_starts(result.len()) {
        let (mut sums, centre) = (initial_sums(simd, pairs.len()), margin + start);
        for (distance, weights) in pairs {
            let (left, right) = (
                load(simd, row, centre - distance),
                load(simd, row, centre + distance),
            );
            accumulate(
                simd,
                &mut sums,
                [left[0] + right[0], left[1] + right[1]],
                weights,
            );
        }
        let half = 1 << (FRACTION_BITS - 1);
        let codes =
            ((sums[0] + half) >> FRACTION_BITS).relaxed_narrow((sums[1] + half) >> FRACTION_BITS);
        (codes | u8x64::load_array_ref(simd, ones)).store_slice(&mut result[start..start + CHUNK]);
    }
}

/// What the truncation of so many `terms` loses on average.
#[inline(always)]
fn initial_sums<S: Simd>(simd: S, terms: usize) -> Values<S> {
    [u16x32::splat(simd, terms as u16 / 2); _]
}

#[inline(always)]
fn accumulate<S: Simd>(simd: S, sums: &mut Values<S>, pairs: Values<S>, weights: &Weights) {
    let weights = u16x32::load_array_ref(simd, weights);
    for (sum, pair) in sums.iter_mut().zip(pairs) {
        // On x86, the compiler reduces this to the one instruction for the high half of a product.
        let (low, high) = pair.widening_mul(weights);
        *sum += low
            .bitcast::<u16x32<S>>()
            .unzip_high(high.bitcast::<u16x32<S>>());
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &[u16], start: usize) -> Values<S> {
    let (first, second) = chunk(row, start).split_at(LANES);
    [
        u16x32::from_slice(simd, first),
        u16x32::from_slice(simd, second),
    ]
}

/// The last chunk overlaps the one before it, so that no loop has a remainder.
#[inline(always)]
fn chunk_starts(length: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(CHUNK)).map(move |index| (index * CHUNK).min(length - CHUNK))
}

#[inline(always)]
fn chunk<T>(row: &[T], start: usize) -> &[T; CHUNK] {
    row[start..].first_chunk().expect("the row holds the chunk")
}
