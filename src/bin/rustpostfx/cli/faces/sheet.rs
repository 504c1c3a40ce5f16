//! The contact sheet: each face where the detector was most confident, above its id.

use std::cell::RefCell;
use std::collections::BTreeMap;

use detect::{Face, MARGIN};
use frame::Edges;
use image::imageops::FilterType;
use image::{Rgb, RgbImage, imageops};

const SIDE: u32 = 112;
const GAP: u32 = 4;
/// The pixels for one dot of a digit.
const DOT: u32 = 3;
const CELL_WIDTH: u32 = SIDE + GAP;
const CELL_HEIGHT: u32 = SIDE + 5 * DOT + 3 * GAP;
/// Three by five dots, with one octal digit for each row.
const DIGITS: [u16; 10] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71222, 0o75757, 0o75717,
];

/// The best portrait so far of each id.
#[derive(Default)]
pub struct Sheet(RefCell<BTreeMap<u32, Portrait>>);

struct Portrait {
    confidence: f32,
    image: RgbImage,
}

impl Sheet {
    pub fn offer(&self, id: u32, frame: &RgbImage, Face { edges, confidence }: Face) {
        let mut faces = self.0.borrow_mut();
        let [width, height] = edges.size();
        let square = Edges::around(edges.centre(), [width.max(height); 2]).grown(MARGIN);
        let is_best = faces
            .get(&id)
            .is_none_or(|best| confidence > best.confidence);
        if is_best && let Some(pixels) = square.pixels_within(frame.dimensions().into()) {
            let (x, y, width, height) = pixels.to_rect();
            let crop = imageops::crop_imm(frame, x, y, width, height);
            let fit = |side: u32| (side * SIDE).div_ceil(width.max(height));
            let image = imageops::resize(&*crop, fit(width), fit(height), FilterType::Triangle);
            faces.insert(id, Portrait { confidence, image });
        }
    }

    pub fn draw(self) -> RgbImage {
        let faces = self.0.into_inner();
        let count = faces.len().max(1) as u32;
        let columns = (1.5 * f64::from(count)).sqrt().ceil().min(count.into()) as u32;
        let width = columns * CELL_WIDTH + GAP;
        let height = count.div_ceil(columns) * CELL_HEIGHT + GAP;
        let mut sheet = RgbImage::from_pixel(width, height, Rgb([255; 3]));
        for (index, (id, portrait)) in (0..).zip(faces) {
            let x = index % columns * CELL_WIDTH + GAP;
            let y = index / columns * CELL_HEIGHT + GAP;
            imageops::replace(&mut sheet, &portrait.image, x.into(), y.into());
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
            let x = left + (4 * place + dot % 3) * DOT;
            let y = top + dot / 3 * DOT;
            imageops::replace(sheet, &black, x.into(), y.into());
        }
    }
}
