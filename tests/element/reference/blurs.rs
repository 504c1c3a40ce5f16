//! The blurs, on one component. `k` is its horizontal and vertical subsampling factor.

use super::sampling::{Kernel, dot, interpolate, sample, separable};
use super::{Settings, lines};
use crate::support::Grid;

pub fn blur(mode: &str, settings: &Settings, grid: &Grid, k: (usize, usize)) -> Grid {
    let (kx, ky) = (k.0 as f64, k.1 as f64);
    let spread = |name: &str| {
        let distance = settings.number(name);
        (
            distance * settings.number("spread-x"),
            distance * settings.number("spread-y"),
        )
    };
    let spacing = (spread("spacing").0 / kx, spread("spacing").1 / ky);
    let iterations = settings.number("iterations") as usize;
    let repeat = |grid: &Grid, once: &dyn Fn(&Grid) -> Grid| {
        (0..iterations).fold(grid.clone(), |grid, _| once(&grid))
    };
    match mode {
        "gaussian" => {
            let (x, y) = spread("sigma");
            separable(grid, &gaussian(x / kx), &gaussian(y / ky))
        }
        "box" => {
            let (x, y) = spread("radius");
            let (across, down) = (
                box_kernel((2.0 * x + 1.0) / kx),
                box_kernel((2.0 * y + 1.0) / ky),
            );
            repeat(grid, &|grid| separable(grid, &across, &down))
        }
        "pixelate" => pixelate(grid, settings.number("block-size") as usize, k),
        "motion" => lines::motion(settings, grid, k),
        "zoom" => lines::zoom(settings, grid, k),
        "disc" => {
            let radius = settings.number("radius");
            let disc = |radius| {
                let (x, y) = settings.in_samples(radius, (1, 1));
                ellipse(grid, ((x.round() + 0.5) / kx, (y.round() + 0.5) / ky))
            };
            let inner = disc(radius.floor());
            if radius.fract() == 0.0 {
                return inner;
            }
            let outer = disc(radius.ceil());
            inner.map(|value, x, y| value + radius.fract() * (outer.at(x, y) - value))
        }
        "dual" => dual(grid, iterations, spacing),
        _ => downsampled(grid, settings.number("downsample") as usize, &|grid| {
            repeat(grid, &|grid| fixed(mode, grid, spacing))
        }),
    }
}

fn fixed(mode: &str, grid: &Grid, (sx, sy): (f64, f64)) -> Grid {
    let apply = |grid: &Grid, radius: (i64, i64), weight: &dyn Fn(i64, i64) -> f64| {
        let mut sums = grid.map(|_, _, _| 0.0);
        for j in -radius.1..=radius.1 {
            for i in -radius.0..=radius.0 {
                let weight = weight(i.abs(), j.abs());
                if weight > 0.0 {
                    let dx = i as f64 * sx;
                    let dy = j as f64 * sy;
                    sums = sums.map(|sum, x, y| {
                        sum + weight * interpolate(grid, x as f64 + dx, y as f64 + dy)
                    });
                }
            }
        }
        sums
    };
    // A weight's index is the tap's Manhattan distance from the centre.
    let square = |weights: [f64; 3]| apply(grid, (1, 1), &|i, j| weights[(i + j) as usize]);
    let both_axes = |weights: &[f64]| {
        let (radius, weight) = (weights.len() as i64 - 1, |i, j| weights[(i + j) as usize]);
        apply(&apply(grid, (radius, 0), &weight), (0, radius), &weight)
    };
    match mode {
        "mean2" => square([0.0, 0.0, 0.25]),
        "cross" => square([0.2, 0.2, 0.0]),
        "mean3" => square([1.0 / 9.0; 3]),
        "gaussian3" => square([0.2, 0.15, 0.05]),
        "gaussian5" => both_axes(&[0.4, 0.25, 0.05]),
        "gaussian7" => both_axes(&[20.0, 15.0, 6.0, 1.0].map(|weight| weight / 64.0)),
        _ => panic!("no reference for {mode}"),
    }
}

/// The mean of the samples inside an ellipse with these semi-axes.
fn ellipse(grid: &Grid, (a, b): (f64, f64)) -> Grid {
    let across = a as usize;
    let down = b as usize;
    // The mirrored grid repeats, so taps a period apart read the same sample.
    let columns = (2 * across + 1).min(2 * grid.width);
    let rows = (2 * down + 1).min(2 * grid.height);
    let mut counts = vec![0.0; columns * rows];
    for y in 0..=2 * down {
        for x in 0..=2 * across {
            if ((x as f64 - across as f64) / a).hypot((y as f64 - down as f64) / b) < 1.0 {
                counts[y % rows * columns + x % columns] += 1.0;
            }
        }
    }
    let area: f64 = counts.iter().sum();
    let wide = Grid::new(grid.width + columns, grid.height + rows, |x, y| {
        sample(grid, x as i64 - across as i64, y as i64 - down as i64)
    });
    grid.map(|_, x, y| {
        let mut sum = 0.0;
        for row in 0..rows {
            let window = &wide.values[(y + row) * wide.width + x..][..columns];
            sum += dot(&counts[row * columns..][..columns], window);
        }
        sum / area
    })
}

fn halve(grid: &Grid) -> Grid {
    Grid::new(grid.width.div_ceil(2), grid.height.div_ceil(2), |x, y| {
        let at = |dx, dy| sample(grid, 2 * x as i64 + dx, 2 * y as i64 + dy);
        (at(0, 0) + at(1, 0) + at(0, 1) + at(1, 1)) / 4.0
    })
}

fn double(grid: &Grid, original: &Grid) -> Grid {
    let position = |i: usize| (i as f64 + 0.5) / 2.0 - 0.5;
    original.map(|_, x, y| interpolate(grid, position(x), position(y)))
}

fn downsampled(grid: &Grid, times: usize, blur: &dyn Fn(&Grid) -> Grid) -> Grid {
    match times {
        0 => blur(grid),
        _ => double(&downsampled(&halve(grid), times - 1, blur), grid),
    }
}

fn dual(grid: &Grid, depth: usize, spacing: (f64, f64)) -> Grid {
    if depth == 0 {
        return grid.clone();
    }
    let small = dual(
        &fixed("gaussian5", &halve(grid), spacing),
        depth - 1,
        spacing,
    );
    fixed("gaussian5", &double(&small, grid), spacing)
}

fn pixelate(grid: &Grid, side: usize, k: (usize, usize)) -> Grid {
    let columns = (grid.width * k.0).div_ceil(side);
    let rows = (grid.height * k.1).div_ceil(side);
    let block = |x: usize, y: usize| y * k.1 / side * columns + x * k.0 / side;
    let mut sums = vec![0.0; columns * rows];
    let mut counts = vec![0.0; columns * rows];
    for y in 0..grid.height {
        for x in 0..grid.width {
            sums[block(x, y)] += grid.at(x, y);
            counts[block(x, y)] += 1.0;
        }
    }
    grid.map(|_, x, y| sums[block(x, y)] / counts[block(x, y)])
}

pub fn gaussian(sigma: f64) -> Kernel {
    if sigma == 0.0 {
        return vec![(0, 1.0)];
    }
    let radius = (6.5 * sigma).ceil() as i64;
    let weight = |x: i64| (-(x * x) as f64 / (2.0 * sigma * sigma)).exp();
    (-radius..=radius).map(|x| (x, weight(x))).collect()
}

/// A box kernel, in which each sample is weighted by the part of it that lies inside the box.
fn box_kernel(width: f64) -> Kernel {
    let half = width / 2.0;
    let overlap = |x: f64| ((x + 0.5).min(half) - (x - 0.5).max(-half)).max(0.0);
    let radius = half.ceil() as i64;
    (-radius..=radius).map(|x| (x, overlap(x as f64))).collect()
}
