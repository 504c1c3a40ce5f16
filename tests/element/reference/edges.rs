//! The edge modes.

use super::Settings;
use super::blurs::gaussian;
use super::colors::{codes, levels};
use super::sampling::{sample, separable};
use crate::support::{Frame, Grid};

pub fn sobel(settings: &Settings, source: &Frame) -> Vec<Grid> {
    let (gx, gy) = gradient(settings, source);
    let gain = settings.number("gain");
    let edges = gx.map(|gx, x, y| (gain * gx.hypot(gy.at(x, y))).min(1.0));
    let everywhere = edges.map(|_, _, _| 1.0);
    let background = overlay(source, settings.color("background-color"), &everywhere);
    overlay(&background, settings.color("edge-color"), &edges).components
}

pub fn outline(settings: &Settings, source: &Frame) -> Vec<Grid> {
    let (gx, gy) = gradient(settings, source);
    let threshold = settings.number("threshold");
    let edges = gx.map(|gx, x, y| f64::from(gx.abs() + gy.at(x, y).abs() >= threshold));
    overlay(source, settings.color("edge-color"), &edges).components
}

fn luma(frame: &Frame) -> Grid {
    let (black, white) = levels(frame);
    let grids = &frame.components;
    grids[0].map(|first, x, y| {
        let code = if frame.info.is_rgb() {
            0.2126 * first + 0.7152 * grids[1].at(x, y) + 0.0722 * grids[2].at(x, y)
        } else {
            first
        };
        (code - black) / (white - black)
    })
}

fn gradient(settings: &Settings, source: &Frame) -> (Grid, Grid) {
    let sigma = settings.number("pre-blur");
    let down = gaussian(sigma / settings.fields as f64);
    let luma = &separable(&luma(source), &gaussian(sigma), &down);
    let along = |(dx, dy): (i64, i64)| {
        luma.map(|_, x, y| {
            let at = |ahead: i64, aside: i64| {
                let (x, y) = (x as i64, y as i64);
                sample(
                    luma,
                    x + ahead * dx + aside * dy,
                    y + ahead * dy + aside * dx,
                )
            };
            let slope = |aside| at(1, aside) - at(-1, aside);
            slope(-1) + 2.0 * slope(0) + slope(1)
        })
    };
    (along((1, 0)), along((0, 1)))
}

fn overlay(frame: &Frame, [opacity, rgb @ ..]: [f64; 4], coverage: &Grid) -> Frame {
    let codes = codes(frame, rgb);
    let mut result = frame.clone();
    for (c, grid) in result.components.iter_mut().enumerate().take(3) {
        let (across, down) = frame.subsampling(c);
        *grid = grid.map(|value, x, y| {
            let columns = x * across..((x + 1) * across).min(coverage.width);
            let rows = y * down..((y + 1) * down).min(coverage.height);
            let count = (columns.len() * rows.len()) as f64;
            let pixels = rows.flat_map(|y| columns.clone().map(move |x| coverage.at(x, y)));
            value + opacity * pixels.sum::<f64>() / count * (codes[c] - value)
        });
    }
    result
}
