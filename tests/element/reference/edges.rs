//! The edge modes.

use std::f64::consts::FRAC_PI_4;

use super::Settings;
use super::blurs::gaussian;
use super::colors::{codes, levels};
use super::sampling::{reflect, sample, separable};
use crate::support::{Frame, Grid};

pub fn sobel(settings: &Settings, source: &Frame) -> Vec<Grid> {
    let (gx, gy) = gradient(settings, source);
    let gain = settings.number("gain");
    let edges = gx.map(|gx, x, y| (gain * gx.hypot(gy.at(x, y))).min(1.0));
    paint(settings, source, &edges)
}

/// With a positive `slack`, it takes every pixel that could be an edge if the gradient were off by
/// that much. With a negative one, it takes only those that would still have to be.
pub fn canny(settings: &Settings, source: &Frame) -> Vec<Grid> {
    let ((gx, gy), slack) = (gradient(settings, source), settings.number("slack"));
    let magnitude = gx.map(|gx, x, y| gx.hypot(gy.at(x, y)));
    let is_maximum = |x: usize, y: usize| {
        let own = magnitude.at(x, y);
        let along = |(ex, ey): (f64, f64)| {
            let angle = (gy.at(x, y) + ey * slack).atan2(gx.at(x, y) + ex * slack);
            let nearest = (angle / FRAC_PI_4).round() * FRAC_PI_4;
            let (dx, dy) = (nearest.cos().round() as i64, nearest.sin().round() as i64);
            [1, -1].iter().all(|sign| {
                let other = (
                    reflect(x as i64 + sign * dx, gx.width),
                    reflect(y as i64 + sign * dy, gx.height),
                );
                other == (x, y) || own + slack >= magnitude.at(other.0, other.1)
            })
        };
        let outcomes = [
            (0.0, 0.0),
            (1.0, 1.0),
            (1.0, -1.0),
            (-1.0, 1.0),
            (-1.0, -1.0),
        ]
        .map(along);
        match slack > 0.0 {
            true => outcomes.contains(&true) || own < 3.0 * slack,
            false => !outcomes.contains(&false) && own > -3.0 * slack,
        }
    };
    let high = settings.number("threshold");
    let low = settings.number("low-threshold");
    let reaches = |x, y, threshold| magnitude.at(x, y) + slack >= threshold && is_maximum(x, y);

    let mut edges = magnitude.map(|_, x, y| f64::from(reaches(x, y, high)));
    let mut pending = Vec::from_iter((0..edges.values.len()).filter(|&i| edges.values[i] == 1.0));
    while let Some(i) = pending.pop() {
        for step in 0..9 {
            let x = reflect((i % edges.width) as i64 + step % 3 - 1, edges.width);
            let y = reflect((i / edges.width) as i64 + step / 3 - 1, edges.height);
            if edges.at(x, y) == 0.0 && reaches(x, y, low) {
                edges.values[y * edges.width + x] = 1.0;
                pending.push(y * edges.width + x);
            }
        }
    }
    paint(settings, source, &edges)
}

fn paint(settings: &Settings, source: &Frame, edges: &Grid) -> Vec<Grid> {
    let everywhere = edges.map(|_, _, _| 1.0);
    let background = overlay(source, settings.color("background-color"), &everywhere);
    overlay(&background, settings.color("edge-color"), edges).components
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
    let is_rgb = frame.info.is_rgb();
    grids[0].map(|first, x, y| {
        let code = if is_rgb {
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
