//! Stretches a mask's image over the frame, one row at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use frame::Size;

use super::Encoding;
use crate::cpu::ring::LANES;
use crate::cpu::row_cache::RowCache;
use crate::cpu::vectors::scaled_product;
use crate::plan::MaskImage;

/// The opacity where the effect has its full strength.
pub const FULL: i16 = 1 << Encoding::UNIT.fraction_bits();

/// Where a pixel lies among the image's samples, of which each pixel covers `step`.
fn position(pixel: usize, step: f64) -> f64 {
    (pixel as f64 + 0.5) * step - 0.5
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
    if image.size == frame_size {
        let codes = &image.codes[y * width as usize..][..width as usize];
        return stretch(simd, codes, codes.len(), columns, values);
    }
    let position = position(y, f64::from(height) / f64::from(frame_size[1])).max(0.0);
    let rows = [0, 1].map(|next| (position as usize + next).min(height as usize - 1));
    // Many rows of the frame lie between the same two of a small image.
    let [above, below] = cache.get(
        rows,
        #[inline(always)]
        |row, stretched| {
            let codes = &image.codes[row * width as usize..][..width as usize];
            stretched.resize(values.len() + LANES, 0);
            stretch(
                simd,
                codes,
                frame_size[0] as usize,
                columns.clone(),
                stretched,
            );
        },
    );
    let lanes = S::i16s::LEN;
    let fraction = S::i16s::splat(simd, (position.fract() * 32768.0) as i16);
    let rows = above.chunks_exact(lanes).zip(below.chunks_exact(lanes));
    for (values, (above, below)) in values.chunks_exact_mut(lanes).zip(rows) {
        let above = S::i16s::from_slice(simd, above);
        let below = S::i16s::from_slice(simd, below);
        (above + scaled_product(simd, below - above, fraction)).store_slice(values);
    }
}

/// Writes these `columns` of a row of `codes` that is stretched to `width`, and garbage after them.
#[inline(always)]
fn stretch<S: Simd>(
    simd: S,
    codes: &[u8],
    width: usize,
    columns: Range<usize>,
    values: &mut [i16],
) {
    if codes.len() == width {
        for (value, &code) in values.iter_mut().zip(&codes[columns]) {
            // This is 257 / 4 times the code, rounded, in 16 bits.
            *value = (i16::from(code) << 6) + ((i16::from(code) + 2) >> 2);
        }
        return;
    }
    let step = codes.len() as f64 / width as f64;
    let pitch = step.recip();
    let steps = f32x16::from_fn(simd, |lane| lane as f32) * step as f32;
    let opacity =
        |sample: usize| f32::from(codes[sample.min(codes.len() - 1)]) * (f32::from(FULL) / 255.0);
    let mut start = columns.start;
    // The pixels up to each sample lie on one line.
    for sample in (position(start, step) + 1.0) as usize.. {
        let end = (((sample as f64 + 0.5) * pitch + 0.5) as usize).clamp(start, columns.end);
        let after = opacity(sample);
        let rise = after - opacity(sample.saturating_sub(1));
        for x in (start..end).step_by(LANES) {
            let distances = steps + (position(x, step) - sample as f64) as f32;
            let (low, high) = distances
                .mul_add(rise, after + 0.5)
                .to_int::<i32x16<S>>()
                .split();
            low.saturating_narrow(high)
                .store_slice(&mut values[x - columns.start..][..LANES]);
        }
        if end == columns.end {
            break;
        }
        start = end;
    }
}
