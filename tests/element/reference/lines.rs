//! The motion and zoom blurs, on one component that is subsampled by `k`.

use super::Settings;
use super::sampling::interpolate;
use crate::support::Grid;

/// For each stage, its points' offsets from the middle of a line of length 1.
fn stages(least: f64) -> Vec<Vec<f64>> {
    let depth = (1..).find(|&depth| 8_f64.powi(depth) >= least).unwrap();
    let n = (2..)
        .map(f64::from)
        .find(|n| n.powi(depth) >= least)
        .unwrap();
    let stage = |level| {
        let gap = n.powi(level) / (n.powi(depth) - 1.0);
        Vec::from_iter((0..n as u32).map(|i| (f64::from(i) - (n - 1.0) / 2.0) * gap))
    };
    (0..depth).rev().map(stage).collect()
}

pub fn motion(settings: &Settings, grid: &Grid, k: (usize, usize)) -> Grid {
    let (length, angle) = (
        2.0 * settings.number("radius"),
        settings.number("angle").to_radians(),
    );
    let (across, down) = settings.in_samples(length, k);
    (stages(length.ceil() + 1.0).iter()).fold(grid.clone(), |grid, stage| {
        let (dx, dy) = (across * angle.cos(), -down * angle.sin());
        grid.map(|_, x, y| {
            let values = stage
                .iter()
                .map(|t| interpolate(&grid, x as f64 + t * dx, y as f64 + t * dy));
            values.sum::<f64>() / stage.len() as f64
        })
    })
}

pub fn zoom(settings: &Settings, grid: &Grid, k: (usize, usize)) -> Grid {
    let [width, height] = settings.size;
    let a = settings.number("radius") / (width.hypot(height) / 2.0);
    let (cx, cy) = (
        settings.number("center-x") * width,
        settings.number("center-y") * height,
    );
    let corners = [(0.0, 0.0), (width, 0.0), (0.0, height), (width, height)];
    let farthest = corners
        .map(|(x, y)| (x - cx).hypot(y - cy))
        .into_iter()
        .fold(0.0, f64::max);
    let span = ((1.0 + a) / (1.0 - a).max((1.0 + a) / 256.0)).ln();
    let stages = stages((farthest * span).ceil() + 1.0);
    let (spread_x, spread_y) = settings.in_samples(1.0, (1, 1));

    stages
        .iter()
        .enumerate()
        .fold(grid.clone(), |grid, (index, stage)| {
            let mut scales = Vec::from_iter(stage.iter().map(|t| (t * span).exp()));
            if index == 0 {
                let to_end =
                    |end: f64| Vec::from_iter(stage.iter().map(|t| end * ((t - 0.5) * span).exp()));
                scales = [
                    to_end(1.0 + a),
                    if a > 1.0 { to_end(1.0 - a) } else { vec![] },
                ]
                .concat();
            }
            let total: f64 = scales.iter().map(|s| s.abs()).sum();
            grid.map(|_, x, y| {
                let (x, y) = (x as f64, y as f64);
                let (dx, dy) = (x + 0.5 - cx / k.0 as f64, y + 0.5 - cy / k.1 as f64);
                let term = |s: &f64| {
                    s.abs()
                        * interpolate(
                            &grid,
                            x + (s - 1.0) * spread_x * dx,
                            y + (s - 1.0) * spread_y * dy,
                        )
                };
                scales.iter().map(term).sum::<f64>() / total
            })
        })
}
