//! The definitions of `docs/effects.md` in float64, as plainly as they can be written. It shares
//! no code and no method with the element: every weight is applied, at full size.

mod blurs;
mod edges;
mod sampling;

use std::collections::HashMap;

use crate::support::{Grid, Picture, pairs};

const DEFAULTS: &str = "mode=gaussian sigma=3 radius=3 gain=1 \
    edge-color=0xffffffff background-color=0xff000000";

pub struct Settings<'a>(HashMap<&'a str, &'a str>);

impl Settings<'_> {
    fn number(&self, name: &str) -> f64 {
        self.0[name].parse().unwrap()
    }

    /// Alpha, red, green and blue, from 0 to 1.
    fn color(&self, name: &str) -> [f64; 4] {
        let argb = u32::from_str_radix(&self.0[name][2..], 16).unwrap();
        [24, 16, 8, 0].map(|shift| f64::from(argb >> shift & 255) / 255.0)
    }
}

/// The result, neither rounded nor clamped.
pub fn apply(settings: &str, source: &Picture) -> Picture {
    let settings = Settings(pairs(DEFAULTS).chain(pairs(settings)).collect());
    let components = match settings.0["mode"] {
        "none" => source.components.clone(),
        "sobel" => edges::sobel(&settings, source),
        mode => weighted_by_alpha(source, |grid, k| blurs::blur(mode, &settings, grid, k)),
    };
    Picture {
        components,
        ..source.clone()
    }
}

fn weighted_by_alpha(source: &Picture, blur: impl Fn(&Grid, (f64, f64)) -> Grid) -> Vec<Grid> {
    let blur_component = |c: usize, grid: &Grid| {
        let (across, down) = source.subsampling(c);
        blur(grid, (across as f64, down as f64))
    };
    let grids = source.components.iter().enumerate();
    let Some(alpha) = source.components.get(3) else {
        return grids.map(|(c, grid)| blur_component(c, grid)).collect();
    };
    let blurred_alpha = blur_component(3, alpha);
    let color = grids.take(3).map(|(c, grid)| {
        blur_component(c, &grid.map(|value, x, y| value * alpha.at(x, y)))
            .map(|value, x, y| value / blurred_alpha.at(x, y))
    });
    color.chain([blurred_alpha.clone()]).collect()
}
