//! The guided filter of He, Sun and Tang: around a cell, the share of person is fitted as a linear
//! function of the colour.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::steadier::{Grid, RADIUS};
use crate::linear;

/// Colours that vary by less than the root of this count as one, and leave the edge to the network.
const NOISE_VARIANCE: f32 = 1e-3;

/// The weights of a colour's three components, and a constant.
pub type Fit = [f32; 4];

/// A grid's red, green, blue and share, cell by cell.
#[derive(Default)]
pub struct Samples {
    size: PerAxis<usize>,
    cells: Vec<[f32; 4]>,
}

impl Samples {
    #[inline(always)]
    pub fn read(&mut self, grid: &Grid) {
        let [red, green, blue] = &grid.colors;
        let cells = red.iter().zip(green).zip(blue).zip(&grid.shares);
        self.size = grid.size;
        self.cells.resize(red.len(), [0.0; 4]);
        for (cell, (((&r, &g), &b), &share)) in self.cells.iter_mut().zip(cells) {
            *cell = [r, g, b, share];
        }
    }

    /// The function that best gives the shares in the window around `centre`.
    #[inline(always)]
    pub fn fit<S: Simd>(&self, simd: S, centre: PerAxis<usize>) -> Fit {
        let window = |axis: usize| {
            centre[axis].saturating_sub(RADIUS)..self.size[axis].min(centre[axis] + RADIUS + 1)
        };
        let mut sums = f32x4::splat(simd, 0.0);
        let mut products = [sums; 3];
        for y in window(1) {
            for cell in &self.cells[y * self.size[0]..][window(0)] {
                let values = f32x4::load_array_ref(simd, cell);
                sums += values;
                for (product, &color) in products.iter_mut().zip(cell) {
                    *product = values.mul_add(color, *product);
                }
            }
        }
        let weight = 1.0 / (window(0).len() * window(1).len()) as f32;
        let means = sums * weight;
        let mut covariances = [[0.0; 3]; 3];
        let mut with_share = [0.0; 3];
        for color in 0..3 {
            let row = products[color] * weight - means * means[color];
            covariances[color] = [row[0], row[1], row[2]];
            covariances[color][color] += NOISE_VARIANCE;
            with_share[color] = row[3];
        }
        let [r, g, b] = linear::solve(covariances, with_share);
        let constant = means[3] - r * means[0] - g * means[1] - b * means[2];
        [r, g, b, constant]
    }
}
