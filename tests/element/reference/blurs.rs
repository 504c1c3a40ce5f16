//! Each blur, on one component that is subsampled by `k`.

use super::Settings;
use super::sampling::{Kernel, separable};
use crate::support::Grid;

pub fn blur(mode: &str, settings: &Settings, grid: &Grid, k: (f64, f64)) -> Grid {
    match mode {
        "gaussian" => {
            let sigma = settings.number("sigma");
            separable(grid, &gaussian(sigma / k.0), &gaussian(sigma / k.1))
        }
        "box" => {
            let width = 2.0 * settings.number("radius") + 1.0;
            separable(grid, &window(width / k.0), &window(width / k.1))
        }
        _ => panic!("no reference for {mode}"),
    }
}

pub fn gaussian(sigma: f64) -> Kernel {
    if sigma == 0.0 {
        return vec![(0, 1.0)];
    }
    let reach = (6.5 * sigma).ceil() as i64;
    let weight = |x: i64| (-(x * x) as f64 / (2.0 * sigma * sigma)).exp();
    (-reach..=reach).map(|x| (x, weight(x))).collect()
}

/// Each sample counts for the part of it that lies within the window.
fn window(width: f64) -> Kernel {
    let half = width / 2.0;
    let overlap = |x: f64| ((x + 0.5).min(half) - (x - 0.5).max(-half)).max(0.0);
    let reach = half.ceil() as i64;
    (-reach..=reach).map(|x| (x, overlap(x as f64))).collect()
}
