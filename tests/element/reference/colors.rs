//! Conversions between code values and RGB, by the range and matrix in the caps.

use gst_video::{VideoChromaSite, VideoColorMatrix};

use crate::support::{Frame, Grid};

fn is_full_range(frame: &Frame) -> bool {
    let structure = frame.caps.structure(0).unwrap();
    match structure.get::<&str>("colorimetry") {
        Ok(text) => text.starts_with("1:") || text == "sRGB",
        Err(_) => !frame.info.is_yuv(),
    }
}

/// The codes of black and white.
pub fn levels(frame: &Frame) -> (f64, f64) {
    let step = (frame.max_code() + 1.0) / 256.0;
    if is_full_range(frame) {
        (0.0, frame.max_code())
    } else {
        (16.0 * step, 235.0 * step)
    }
}

/// The code of neutral chroma, and the width of chroma's range in codes.
fn chroma_levels(frame: &Frame) -> (f64, f64) {
    let step = (frame.max_code() + 1.0) / 256.0;
    match is_full_range(frame) {
        true => (128.0 * step, frame.max_code()),
        false => (128.0 * step, 224.0 * step),
    }
}

fn red_and_blue_in_luma(frame: &Frame) -> (f64, f64) {
    match frame.info.colorimetry().matrix() {
        VideoColorMatrix::Bt601 => (0.299, 0.114),
        VideoColorMatrix::Bt2020 => (0.2627, 0.0593),
        _ => (0.2126, 0.0722),
    }
}

pub fn codes(frame: &Frame, [r, g, b]: [f64; 3]) -> [f64; 3] {
    let (black, white) = levels(frame);
    let level = |value: f64| black + (white - black) * value;
    if frame.info.is_rgb() {
        return [r, g, b].map(level);
    }
    let ((kr, kb), (grey, excursion)) = (red_and_blue_in_luma(frame), chroma_levels(frame));
    let y = kr * r + (1.0 - kr - kb) * g + kb * b;
    [
        level(y),
        grey + excursion * 0.5 * (b - y) / (1.0 - kb),
        grey + excursion * 0.5 * (r - y) / (1.0 - kr),
    ]
}

/// Red, green, blue and alpha at a pixel, from 0 to 1.
pub fn rgba(frame: &Frame, x: usize, y: usize) -> [f64; 4] {
    let ((black, white), (grey, excursion)) = (levels(frame), chroma_levels(frame));
    let level = |c: usize| (frame.components[c].at(x, y) - black) / (white - black);
    let [r, g, b] = if frame.info.is_rgb() {
        [0, 1, 2].map(level)
    } else if frame.info.is_gray() {
        [level(0); 3]
    } else {
        let (kr, kb) = red_and_blue_in_luma(frame);
        let [u, v] = [1, 2].map(|c| 2.0 * (chroma_at(frame, c, x, y) - grey) / excursion);
        let green = (kb * (1.0 - kb) * u + kr * (1.0 - kr) * v) / (1.0 - kr - kb);
        [(1.0 - kr) * v, -green, (1.0 - kb) * u].map(|difference| level(0) + difference)
    };
    let alpha = (frame.components.get(3)).map_or(1.0, |a: &Grid| a.at(x, y) / frame.max_code());
    [r, g, b, alpha].map(|value| value.clamp(0.0, 1.0))
}

/// Chroma at a pixel, interpolated bilinearly between the sites of its samples.
fn chroma_at(frame: &Frame, component: usize, x: usize, y: usize) -> f64 {
    let (grid, (across, down)) = (&frame.components[component], frame.subsampling(component));
    let weights = |pixel: usize, pitch: usize, samples: usize, cosited| {
        let shift = match frame.info.chroma_site().contains(cosited) {
            true => 0.0,
            false => (pitch - 1) as f64 / 2.0,
        };
        let weight = move |sample: usize| {
            let distance = ((sample * pitch) as f64 + shift - pixel as f64).abs();
            (sample, 1.0 - distance / pitch as f64)
        };
        (0..samples).map(weight).filter(|&(_, weight)| weight > 0.0)
    };
    let (mut sum, mut total) = (0.0, 0.0);
    for (row, weight_y) in weights(y, down, grid.height, VideoChromaSite::V_COSITED) {
        for (column, weight_x) in weights(x, across, grid.width, VideoChromaSite::H_COSITED) {
            sum += weight_y * weight_x * grid.at(column, row);
            total += weight_y * weight_x;
        }
    }
    sum / total
}
