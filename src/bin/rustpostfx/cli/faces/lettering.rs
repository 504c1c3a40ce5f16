//! Writes numbers and times into an image.

use image::{RgbImage, imageops};

const CHARACTERS: &str = "0123456789:.-";
/// Three by five dots, with one octal digit for each row.
const GLYPHS: [u16; 13] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71222, 0o75757, 0o75717,
    0o02020, 0o00002, 0o00700,
];
/// The dots from one character to the next, and from the top to the bottom of one.
pub const ADVANCE: u32 = 4;
pub const HEIGHT: u32 = 5;

/// Each dot has `dot` pixels a side. Other characters than those of a time leave a space.
pub fn write(image: &mut RgbImage, text: &str, [left, top]: [u32; 2], dot: u32) {
    let black = RgbImage::new(dot, dot);
    for (place, character) in (0..).zip(text.chars()) {
        let glyph = CHARACTERS.find(character).map_or(0, |index| GLYPHS[index]);
        for index in (0..15).filter(|index| glyph >> (14 - index) & 1 == 1) {
            let x = left + (ADVANCE * place + index % 3) * dot;
            let y = top + index / 3 * dot;
            imageops::replace(image, &black, x.into(), y.into());
        }
    }
}
