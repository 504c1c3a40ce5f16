//! The median and the bilateral filter, on one component that is subsampled by `k`.

use super::Settings;
use super::sampling::extended;
use crate::support::Grid;

/// Gives `combine` each sample, and the rectangle around it row by row.
fn each_window(grid: &Grid, reach: (f64, f64), combine: impl Fn(f64, &mut [f64]) -> f64) -> Grid {
    let (across, down) = (reach.0 as usize, reach.1 as usize);
    let (wide, mut window) = (extended(grid, (across, down)), Vec::new());
    grid.map(|centre, x, y| {
        window.clear();
        for row in y..=y + 2 * down {
            window.extend_from_slice(&wide.values[row * wide.width + x..][..=2 * across]);
        }
        combine(centre, &mut window)
    })
}

pub fn median(settings: &Settings, grid: &Grid, k: (usize, usize)) -> Grid {
    let (across, down) = settings.in_samples(settings.number("radius"), k);
    each_window(grid, (across.round(), down.round()), |_, window| {
        *window
            .select_nth_unstable_by(window.len() / 2, f64::total_cmp)
            .1
    })
}

pub fn bilateral(settings: &Settings, grid: &Grid, k: (usize, usize), max_code: f64) -> Grid {
    let sigma = settings.in_samples(settings.number("sigma"), k);
    let reach = ((2.0 * sigma.0).ceil(), (2.0 * sigma.1).ceil());
    let bell = |distance: f64, sigma: f64| match distance {
        0.0 => 1.0,
        _ => (-(distance / sigma).powi(2) / 2.0).exp(),
    };
    let by_distance = Grid::new(
        2 * reach.0 as usize + 1,
        2 * reach.1 as usize + 1,
        |x, y| bell(x as f64 - reach.0, sigma.0) * bell(y as f64 - reach.1, sigma.1),
    );
    let rho = settings.number("range-sigma");
    let by_difference =
        Vec::from_iter((0..=max_code as u32).map(|codes| bell(f64::from(codes) / max_code, rho)));
    each_window(grid, reach, |centre, window| {
        let (mut sum, mut total) = (0.0, 0.0);
        for (value, weight) in window.iter().zip(&by_distance.values) {
            let weight = weight * by_difference[(value - centre).abs() as usize];
            (sum, total) = (sum + weight * value, total + weight);
        }
        sum / total
    })
}
