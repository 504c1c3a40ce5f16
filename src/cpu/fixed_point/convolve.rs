//! A symmetric convolution of 16-bit values, which have seven bits below the code.
//!
//! The two samples at each distance are added before they are weighted. A product is truncated by
//! less than 1/128 of a code, so even the widest window is off by less than a sixth of one.

use std::array;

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

/// Sums pairs of rows, each with its weights.
#[inline(always)]
pub fn down(pairs: &[([&[u8]; 2], &Weights)], result: &mut [u16]) {
    for start in chunk_starts(result.len()) {
        let mut sums = Sums::new(pairs.len());
        for (rows, weights) in pairs {
            let [above, below] = rows.map(|row| chunk(row, start));
            let pair = |x: usize| (u16::from(above[x]) + u16::from(below[x])) << FRACTION_BITS;
            sums.add(pair, weights);
        }
        result[start..start + CHUNK].copy_from_slice(&sums.0);
    }
}

/// Sums the samples at each distance on both sides, and rounds. `row` has a margin on either side.
/// The bits of `ones` are set in the result.
#[inline(always)]
pub fn across(pairs: &[(usize, Weights)], row: &[u16], ones: &[u8; CHUNK], result: &mut [u8]) {
    let margin = (row.len() - result.len()) / 2;
    for start in chunk_starts(result.len()) {
        let (mut sums, centre) = (Sums::new(pairs.len()), margin + start);
        for (distance, weights) in pairs {
            let (left, right) = (chunk(row, centre - distance), chunk(row, centre + distance));
            sums.add(|x| left[x] + right[x], weights);
        }
        let half = 1 << (FRACTION_BITS - 1);
        let codes: [u8; CHUNK] =
            array::from_fn(|x| ((sums.0[x] + half) >> FRACTION_BITS) as u8 | ones[x]);
        result[start..start + CHUNK].copy_from_slice(&codes);
    }
}

/// The compiler keeps them in vector registers.
struct Sums([u16; CHUNK]);

impl Sums {
    /// They start with what the truncation of so many `terms` loses on average.
    #[inline(always)]
    fn new(terms: usize) -> Self {
        Self([terms as u16 / 2; CHUNK])
    }

    #[inline(always)]
    fn add(&mut self, pair: impl Fn(usize) -> u16, weights: &Weights) {
        for (x, sum) in self.0.iter_mut().enumerate() {
            *sum += ((u32::from(pair(x)) * u32::from(weights[x % LANES])) >> 16) as u16;
        }
    }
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
