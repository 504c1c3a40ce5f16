//! Stretches a mask's image over the frame, one row at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use frame::Size;

use super::Encoding;
use crate::cpu::ring::RowCache;
use crate::cpu::vectors::scaled_product;
use crate::plan::MaskImage;

/// The opacity where the effect has its full strength.
pub const FULL: i16 = 1 << Encoding::UNIT.fraction_bits();

/// For each of `pixels` along one axis, the two samples that it lies between, and its distance
/// from the first in 32768ths. It counts in integers, so that a pixel on a sample gets nothing of the next.
fn neighbours(
    pixels: Range<usize>,
    frame_length: u32,
    image_length: u32,
) -> impl Iterator<Item = ([usize; 2], i16)> {
    let (denominator, length) = (2 * frame_length as usize, image_length as usize);
    let reciprocal = (1 << 47) / denominator as u64;
    // The position is kept one too high, so that it is never negative.
    let numerator = (2 * pixels.start + 1) * length + denominator / 2;
    let (mut after, mut remainder) = (numerator / denominator, numerator % denominator);
    let (whole_step, step_remainder) = (2 * length / denominator, 2 * length % denominator);
    pixels.map(move |_| {
        let item = (
            [after.max(1) - 1, after.min(length - 1)],
            ((remainder as u64 * reciprocal) >> 32) as i16,
        );
        let carry = usize::from(remainder + step_remainder >= denominator);
        after += whole_step + carry;
        remainder = remainder + step_remainder - carry * denominator;
        item
    })
}

/// Writes the values of these `columns` of the frame's row `y`. `values` has whole blocks.
#[inline(always)]
pub fn sample_row<S: Simd>(
    simd: S,
    image: &MaskImage,
    frame_size: Size,
    columns: Range<usize>,
    y: usize,
    cache: &mut RowCache,
    values: &mut [i16],
) {
    let [width, height] = image.size;
    let (rows, fraction) = neighbours(y..y + 1, frame_size[1], height)
        .next()
        .expect("it is one row");
    // Many rows of the frame lie between the same two of a small image.
    let [above, below] = cache.get(
        rows,
        #[inline(always)]
        |row, stretched| {
            let codes = &image.codes[row * width as usize..][..width as usize];
            if width == frame_size[0] {
                stretched.extend(codes[columns.clone()].iter().map(|&code| opacity(code)));
            } else {
                let pixels = neighbours(columns.clone(), frame_size[0], width);
                stretched.extend(pixels.map(|(samples, fraction)| {
                    let [before, after] = samples.map(|x| i32::from(opacity(codes[x])));
                    (before + (((after - before) * i32::from(fraction)) >> 15)) as i16
                }));
            }
            stretched.resize(values.len(), 0);
        },
    );
    let lanes = S::i16s::LEN;
    let fraction = S::i16s::splat(simd, fraction);
    let rows = above.chunks_exact(lanes).zip(below.chunks_exact(lanes));
    for (values, (above, below)) in values.chunks_exact_mut(lanes).zip(rows) {
        let above = S::i16s::from_slice(simd, above);
        let below = S::i16s::from_slice(simd, below);
        (above + scaled_product(simd, below - above, fraction)).store_slice(values);
    }
}

/// Times 257, the codes fill 16 bits.
#[inline(always)]
fn opacity(code: u8) -> i16 {
    ((u32::from(code) * 257 + 2) >> 2) as i16
}
