//! The contact sheet: each face where the detector was most confident, above its id.

use std::cell::RefCell;
use std::collections::BTreeMap;

use detect::{Edges, Face, MARGIN};
use image::imageops::FilterType;
use image::{Rgb, RgbImage, imageops};

const SIDE: u32 = 112;
const GAP: u32 = 4;
/// The pixels for one dot of a digit.
const DOT: u32 = 3;
const CELL: [u32; 2] = [SIDE + GAP, SIDE + 5 * DOT + 3 * GAP];
/// Three by five dots, with one octal digit for each row.
const DIGITS: [u16; 10] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71222, 0o75757, 0o75717,
];

/// The best confidence and its image, for each id.
#[derive(Default)]
pub struct Sheet(RefCell<BTreeMap<u32, (f32, RgbImage)>>);

impl Sheet {
    pub fn offer(&self, id: u32, frame: &RgbImage, face: Face) {
        let mut faces = self.0.borrow_mut();
        let [width, height] = face.edges.size();
        let square = Edges::around(face.edges.centre(), [width.max(height); 2]).grown(MARGIN);
        if faces
            .get(&id)
            .is_none_or(|(best, _)| face.confidence > *best)
            && let Some([x, y, width, height]) = square.pixels(frame.dimensions().into())
        {
            let crop = imageops::crop_imm(frame, x, y, width, height);
            let [width, height] =
                [width, height].map(|side| (side * SIDE).div_ceil(width.max(height)));
            faces.insert(
                id,
                (
                    face.confidence,
                    imageops::resize(&*crop, width, height, FilterType::Triangle),
                ),
            );
        }
    }

    pub fn draw(self) -> RgbImage {
        let faces = self.0.into_inner();
        let count = faces.len().max(1) as u32;
        let columns = (1.5 * f64::from(count)).sqrt().ceil().min(count.into()) as u32;
        let size = [columns * CELL[0], count.div_ceil(columns) * CELL[1]];
        let mut sheet = RgbImage::from_pixel(size[0] + GAP, size[1] + GAP, Rgb([255; 3]));
        for (index, (id, (_, face))) in (0..).zip(faces) {
            let [x, y] = [
                index % columns * CELL[0] + GAP,
                index / columns * CELL[1] + GAP,
            ];
            imageops::replace(&mut sheet, &face, x.into(), y.into());
            draw_number(&mut sheet, id, [x, y + SIDE + GAP]);
        }
        sheet
    }
}

fn draw_number(sheet: &mut RgbImage, number: u32, [left, top]: [u32; 2]) {
    let black = RgbImage::new(DOT, DOT);
    for (place, digit) in (0..).zip(number.to_string().bytes()) {
        let dots = DIGITS[usize::from(digit - b'0')];
        for dot in (0..15).filter(|dot| dots >> (14 - dot) & 1 == 1) {
            let [x, y] = [left + (4 * place + dot % 3) * DOT, top + dot / 3 * DOT];
            imageops::replace(sheet, &black, x.into(), y.into());
        }
    }
}
