//! Stretches a mask's image over the frame, one row at a time.

use std::ops::Range;

use frame::Size;

use crate::cpu::ring::RowCache;
use crate::plan::MaskImage;

/// For each of `pixels` along one axis, the two samples that it lies between, and its distance
/// from the first. It counts in integers, so that a pixel on a sample gets nothing of the next.
fn neighbours(
    pixels: Range<usize>,
    frame_length: u32,
    image_length: u32,
) -> impl Iterator<Item = ([usize; 2], f32)> {
    let (denominator, length) = (2 * frame_length as usize, image_length as usize);
    let reciprocal = (denominator as f32).recip();
    // The position is kept one too high, so that it is never negative.
    let numerator = (2 * pixels.start + 1) * length + denominator / 2;
    let (mut after, mut remainder) = (numerator / denominator, numerator % denominator);
    let (whole_step, step_remainder) = (2 * length / denominator, 2 * length % denominator);
    pixels.map(move |_| {
        let item = (
            [after.max(1) - 1, after.min(length - 1)],
            remainder as f32 * reciprocal,
        );
        let carry = usize::from(remainder + step_remainder >= denominator);
        after += whole_step + carry;
        remainder = remainder + step_remainder - carry * denominator;
        item
    })
}

/// Writes the values of the frame's row `y`, from column `first` on.
#[inline(always)]
pub fn sample_row(
    image: &MaskImage,
    frame_size: Size,
    [first, y]: [usize; 2],
    cache: &mut RowCache,
    values: &mut [f32],
) {
    let ([width, height], columns) = (image.size, first..first + values.len());
    let (rows, fraction) = neighbours(y..y + 1, frame_size[1], height)
        .next()
        .expect("it is one row");
    // Many rows of the frame lie between the same two of a small image.
    let [above, below] = cache.get(rows, |row, stretched| {
        let codes = &image.codes[row * width as usize..][..width as usize];
        if width == frame_size[0] {
            return stretched.extend(codes[columns.clone()].iter().map(|&code| f32::from(code)));
        }
        stretched.extend(neighbours(columns.clone(), frame_size[0], width).map(
            |(samples, fraction)| {
                let [before, after] = samples.map(|x| f32::from(codes[x]));
                before + fraction * (after - before)
            },
        ));
    });
    for (value, (above, below)) in values.iter_mut().zip(above.iter().zip(below)) {
        *value = (above + fraction * (below - above)) / 255.0;
    }
}
