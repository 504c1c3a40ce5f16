//! Draws the mask at the frame's size. Near the person's edge, the frame's own pixels go through
//! each cell's [`Fit`], so the mask has their edges and not the grid's.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use frame::Size;

use super::fit::{Fit, Samples};
use super::steadier::Grid;
use crate::picture::{Between, rounded};
use crate::sample::{PixelReader, SearchedFrame};

/// A larger frame gets a mask of this longer side.
const MAX_SIDE: u32 = 1920;
/// The mean shares of the windows that hold the person's edge.
const MIXED: Range<f32> = 0.1..0.9;
/// The fitted shares from which the mask rises, and at which it is white.
const SHARES: Range<f32> = 0.35..0.65;
/// Where nothing moves, a pixel keeps its code while the new one is within this distance.
const MAX_SLACK: f32 = 220.0;

/// Lists of a multiple of this length need no scalar loop at their end.
const LANES: usize = 8;

/// The kinds of cell. The bitwise or of two kinds is the kind of the area between them.
const BACKGROUND: u8 = 1;
const PERSON: u8 = 2;
const EDGE: u8 = BACKGROUND | PERSON;

#[derive(Default)]
pub struct Outline {
    /// The latest mask.
    codes: Vec<u8>,
    samples: Samples,
    strip: Strip,
}

impl Outline {
    pub fn draw(&mut self, frame: &SearchedFrame, grid: &Grid) -> (Size, Vec<u8>) {
        let longer = frame.layout.size[0].max(frame.layout.size[1]);
        let scaled = |side: u32| (side * longer.min(MAX_SIDE)).div_ceil(longer);
        let size = frame.layout.size.map(scaled);
        dispatch!(Level::new(), simd => self.draw_at(simd, frame, grid, size));
        (size, self.codes.clone())
    }

    #[inline(always)]
    fn draw_at<S: Simd>(&mut self, simd: S, frame: &SearchedFrame, grid: &Grid, size: Size) {
        let [width, height] = size.map(|side| side as usize);
        let [across, down] = grid.size;
        self.codes.resize(width * height, 0);
        self.samples.read(grid);
        let kind_of = |&mean: &f32| {
            BACKGROUND * u8::from(mean < MIXED.end) + PERSON * u8::from(mean > MIXED.start)
        };
        let kinds = Vec::from_iter(grid.mean_shares.iter().map(kind_of));
        let decoding = frame.decoding();
        let reader = frame.pixel_reader([width, height]);
        let columns = Between::all(across, width);
        let first_pixel = |cell| columns.partition_point(|column| column.first < cell);
        let first_pixels = Vec::from_iter((0..=across).map(first_pixel));

        let mut fits = [(); 2].map(|()| vec![Fit::default(); across]);
        let mut fitted_row = None;
        let mut y = 0;
        for rows in Between::all(down, height).chunk_by(|a, b| a.first == b.first) {
            let cell_rows = [rows[0].first, rows[0].second];
            let [above, below] = cell_rows.map(|row| &kinds[row * across..][..across]);
            for row in cell_rows {
                if fitted_row >= Some(row) {
                    continue;
                }
                fitted_row = Some(row);
                let of_row = &kinds[row * across..][..across];
                for (x, (fit, &kind)) in fits[row % 2].iter_mut().zip(of_row).enumerate() {
                    *fit = match kind {
                        BACKGROUND => [0.0, 0.0, 0.0, code_of(0.0)],
                        PERSON => [0.0, 0.0, 0.0, code_of(1.0)],
                        _ => on_codes(self.samples.fit(simd, [x, row]), &decoding),
                    };
                }
            }

            let sides = Vec::from_iter(above.iter().zip(below).map(|(a, b)| a | b));
            let mut areas = Vec::from_iter(sides.windows(2).map(|pair| pair[0] | pair[1]));
            areas.push(sides[across - 1]);
            let mut cell = 0;
            for run in areas.chunk_by(|a, b| a == b) {
                let xs = first_pixels[cell]..first_pixels[cell + run.len()];
                cell += run.len();
                if run[0] == EDGE {
                    let fits = cell_rows.map(|row| &fits[row % 2][..]);
                    let rates = &grid.rates[cell_rows[0] * across..];
                    self.strip.prepare(&columns[xs.clone()], fits, rates);
                }
                for (row, y) in rows.iter().zip(y..) {
                    let codes = &mut self.codes[y * width..][xs.clone()];
                    match run[0] {
                        BACKGROUND => codes.fill(0),
                        PERSON => codes.fill(255),
                        _ => self.strip.draw(&reader, [xs.start, y], row, codes),
                    }
                }
            }
            y += rows.len();
        }
    }
}

/// It is not clamped, so that a pixel far from the edge overcomes its slack.
fn code_of(share: f32) -> f32 {
    (share - SHARES.start) * (255.0 / (SHARES.end - SHARES.start))
}

/// Turns a fit from red, green and blue to a share into one from a frame's codes to the mask's.
#[inline(always)]
fn on_codes(fit: Fit, decoding: &[[f32; 4]; 3]) -> Fit {
    let gain = code_of(1.0) - code_of(0.0);
    let mut result = [0.0, 0.0, 0.0, code_of(fit[3])];
    for (weight, color) in fit.iter().zip(decoding) {
        for (sum, term) in result.iter_mut().zip(color) {
            *sum += gain * weight * term;
        }
    }
    result
}

/// A part of the edge that lies between two rows of cells. Each list has a value for each column.
#[derive(Default)]
struct Strip {
    /// The terms of the fits above and below.
    terms: [[Vec<f32>; 4]; 2],
    slacks: Vec<f32>,
    /// One component of a row of the frame, and the sum of its terms so far.
    values: Vec<f32>,
    sums: Vec<f32>,
}

impl Strip {
    #[inline(always)]
    fn prepare(&mut self, columns: &[Between], fits: [&[Fit]; 2], rates: &[f32]) {
        let others = [&mut self.slacks, &mut self.values, &mut self.sums];
        for list in self.terms.as_flattened_mut().iter_mut().chain(others) {
            list.resize(columns.len().next_multiple_of(LANES), 0.0);
        }
        for (x, column) in columns.iter().enumerate() {
            for (terms, fits) in self.terms.iter_mut().zip(fits) {
                let sides = fits[column.first].iter().zip(fits[column.second]);
                for (term, (&left, right)) in terms.iter_mut().zip(sides) {
                    term[x] = column.mix(left, right);
                }
            }
            self.slacks[x] = MAX_SLACK * (1.0 - rates[column.first]);
        }
    }

    /// Updates the `codes` of one `row`, which start at this `corner` of the mask.
    #[inline(always)]
    fn draw(&mut self, reader: &PixelReader, corner: [usize; 2], row: &Between, codes: &mut [u8]) {
        let [above, below] = &self.terms;
        self.sums.fill(0.0);
        self.values.fill(1.0);
        for term in (0..4).rev() {
            if term < 3 {
                reader.read(term, corner, &mut self.values[..codes.len()]);
            }
            let weights = above[term].iter().zip(&below[term]);
            for ((sum, value), (&a, &b)) in self.sums.iter_mut().zip(&self.values).zip(weights) {
                *sum += row.mix(a, b) * value;
            }
        }
        for ((code, new), slack) in codes.iter_mut().zip(&self.sums).zip(&self.slacks) {
            *code = rounded(f32::from(*code).max(new - slack).min(new + slack));
        }
    }
}
