//! The mask: the weight from 0 to 1 with which each sample takes the effect.

use super::Settings;
use super::sampling::interpolate;
use crate::support::{Frame, Grid, pairs};

/// `image` has the codes of the frame's mask image, if it has one.
pub fn mask(settings: &Settings, source: &Frame, image: Option<&Grid>) -> Frame {
    let numbers = region_numbers(settings);
    if numbers.is_empty() && settings.values["roi-type"].is_empty() && image.is_none() {
        return source.map(|_, _, _, _| 1.0);
    }
    let (feather, shape) = (settings.number("feather"), settings.values["region-shape"]);
    let inverted = settings.values["invert-regions"] == "true";
    let pixels = source.components[0].map(|_, x, y| {
        let point = [x as f64 + 0.5, y as f64 + 0.5];
        let weights =
            (numbers.chunks(4)).map(|region| fade(distance(shape, region, point), feather));
        let frame = &source.components[0];
        let from_image = image.map_or(0.0, |image| {
            let x = point[0] * image.width as f64 / frame.width as f64 - 0.5;
            let y = point[1] * image.height as f64 / frame.height as f64 - 0.5;
            interpolate(image, x, y) / 255.0
        });
        let m = weights.fold(from_image, f64::max);
        if inverted { 1.0 - m } else { m }
    });
    let fields = if source.interlaced { 2 } else { 1 };
    let subsampling = Vec::from_iter((0..source.components.len()).map(|c| source.subsampling(c)));
    source.map(|_, c, x, y| largest(&pixels, (x, y), subsampling[c], fields))
}

/// `text` with the strength that hides its regions or a mask, unless it gives one.
pub fn with_hiding_strength(text: &str, source: &Frame, has_image: bool) -> String {
    let settings = Settings::parse(text);
    let (name, per_line, per_face) = match settings.mode() {
        "gaussian" => ("sigma", 0.5, 1.0 / 6.0),
        "box" => ("radius", 3f64.sqrt() / 2.0, 3f64.sqrt() / 6.0),
        "pixelate" => ("block-size", 1.0, 0.25),
        _ => return text.into(),
    };
    if pairs(text).any(|(given, _)| given == name) || settings.values["invert-regions"] == "true" {
        return text.into();
    }
    let [width, height] = [source.info.width(), source.info.height()].map(f64::from);
    let mut strength = settings.number(name);
    for region in region_numbers(&settings).chunks(4) {
        let &[x, y, across, down] = region else {
            unreachable!()
        };
        if x < width && y < height && x + across > 0.0 && y + down > 0.0 {
            strength = strength.max(per_line * across.min(down).min(width).min(height));
        }
    }
    if has_image {
        strength = strength.max(per_face * width.min(height).max(64.0));
    }
    format!("{text} {name}={}", (strength - 1e-9).ceil())
}

fn region_numbers(settings: &Settings) -> Vec<f64> {
    let digits = settings.values["regions"].split(['<', '>', ',']);
    digits.filter_map(|text| text.parse().ok()).collect()
}

fn distance(shape: &str, region: &[f64], point: [f64; 2]) -> f64 {
    let radii = [region[2] / 2.0, region[3] / 2.0];
    let [dx, dy] = [0, 1].map(|axis| (point[axis] - region[axis] - radii[axis]).abs());
    if shape == "rectangle" {
        return (dx - radii[0]).max(0.0).hypot((dy - radii[1]).max(0.0));
    }
    let angle = dy.atan2(dx);
    let to_outline = radii[0] * radii[1] / (radii[1] * angle.cos()).hypot(radii[0] * angle.sin());
    (dx.hypot(dy) - to_outline).max(0.0)
}

fn fade(distance: f64, feather: f64) -> f64 {
    if distance == 0.0 {
        return 1.0;
    }
    let t = (distance / feather).min(1.0);
    1.0 - t * t * (3.0 - 2.0 * t)
}

/// The largest mask value among the pixels that one sample covers in its own field.
fn largest(pixels: &Grid, (x, y): (usize, usize), sub: (usize, usize), fields: usize) -> f64 {
    let mut largest: f64 = 0.0;
    for step in 0..sub.1 {
        let row = (y / fields * sub.1 + step) * fields + y % fields;
        for column in x * sub.0..(x + 1) * sub.0 {
            if row < pixels.height && column < pixels.width {
                largest = largest.max(pixels.at(column, row));
            }
        }
    }
    largest
}
