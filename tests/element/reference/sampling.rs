//! Sampling with mirrored borders and bilinear interpolation, and separable convolution.

use std::collections::BTreeMap;

use crate::support::Grid;

#[inline(always)]
pub fn reflect(mut index: i64, length: usize) -> usize {
    let length = length as i64;
    if !(0..length).contains(&index) {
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
    let (left, top) = (x.floor(), y.floor());
    let row = |dy: i64| {
        let at = |dx: i64| sample(grid, left as i64 + dx, top as i64 + dy);
        at(0) + (x - left) * (at(1) - at(0))
    };
    row(0) + (y - top) * (row(1) - row(0))
}

/// Pairs of an integer offset and its weight.
pub type Kernel = Vec<(i64, f64)>;

/// Applies one kernel along each axis, normalised.
pub fn separable(grid: &Grid, across: &Kernel, down: &Kernel) -> Grid {
    let pass = |grid: &Grid, kernel: &Kernel, (dx, dy): (i64, i64)| {
        let total: f64 = kernel.iter().map(|(_, weight)| weight).sum();
        // The mirrored grid repeats, so taps a period apart read the same sample.
        let period = 2 * (grid.width as i64 * dx + grid.height as i64 * dy);
        let mut taps = BTreeMap::new();
        for &(n, weight) in kernel {
            *taps.entry(n % period).or_insert(0.0) += weight / total;
        }
        let taps = Kernel::from_iter(taps);
        grid.map(|_, x, y| {
            let tap = |&(n, weight): &(i64, f64)| {
                weight * sample(grid, x as i64 + n * dx, y as i64 + n * dy)
            };
            taps.iter().map(tap).sum()
        })
    };
    pass(&pass(grid, across, (1, 0)), down, (0, 1))
}
