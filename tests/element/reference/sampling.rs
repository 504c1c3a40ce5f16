//! Sampling with mirrored borders and bilinear interpolation, and separable convolution.

use crate::support::Grid;

#[inline(always)]
pub fn reflect(mut index: i64, length: usize) -> usize {
    let length = length as i64;
    if index < 0 || index >= length {
        index = index.rem_euclid(2 * length);
    }
    if index >= length {
        index = 2 * length - 1 - index;
    }
    index as usize
}

#[inline(always)]
pub fn sample(grid: &Grid, x: i64, y: i64) -> f64 {
    grid.at(reflect(x, grid.width), reflect(y, grid.height))
}

/// The grid with a mirrored margin of this size on each side.
pub fn extended(grid: &Grid, (across, down): (usize, usize)) -> Grid {
    Grid::new(grid.width + 2 * across, grid.height + 2 * down, |x, y| {
        sample(grid, x as i64 - across as i64, y as i64 - down as i64)
    })
}

pub fn interpolate(grid: &Grid, x: f64, y: f64) -> f64 {
    let left = x.floor();
    let top = y.floor();
    let x0 = reflect(left as i64, grid.width);
    let x1 = reflect(left as i64 + 1, grid.width);
    let y0 = reflect(top as i64, grid.height);
    let y1 = reflect(top as i64 + 1, grid.height);
    let upper = grid.at(x0, y0) + (x - left) * (grid.at(x1, y0) - grid.at(x0, y0));
    let lower = grid.at(x0, y1) + (x - left) * (grid.at(x1, y1) - grid.at(x0, y1));
    upper + (y - top) * (lower - upper)
}

/// Pairs of an offset and its weight. The offsets are consecutive.
pub type Kernel = Vec<(i64, f64)>;

/// Applies one kernel along each axis, normalised.
pub fn separable(grid: &Grid, across: &Kernel, down: &Kernel) -> Grid {
    let turned = along_rows_and_transposed(grid, across);
    along_rows_and_transposed(&turned, down)
}

fn along_rows_and_transposed(grid: &Grid, kernel: &Kernel) -> Grid {
    let total: f64 = kernel.iter().map(|(_, weight)| weight).sum();
    // The mirrored grid repeats, so taps a period apart read the same sample.
    let period = 2 * grid.width as i64;
    let first = kernel[0].0;
    let mut weights = vec![0.0; kernel.len().min(period as usize)];
    for &(offset, weight) in kernel {
        weights[((offset - first) % period) as usize] += weight / total;
    }
    let wide = Grid::new(grid.width + weights.len(), grid.height, |x, y| {
        grid.at(reflect(x as i64 + first, grid.width), y)
    });
    Grid::new(grid.height, grid.width, |y, x| {
        let window = &wide.values[y * wide.width + x..][..weights.len()];
        dot(&weights, window)
    })
}

pub fn dot(weights: &[f64], values: &[f64]) -> f64 {
    let mut sum = 0.0;
    for (weight, value) in weights.iter().zip(values) {
        sum += weight * value;
    }
    sum
}
