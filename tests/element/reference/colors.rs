//! What code values mean.

use gst_video::{VideoChromaSite, VideoColorMatrix};

use crate::support::{Grid, Picture};

fn is_full_range(picture: &Picture) -> bool {
    let structure = picture.caps.structure(0).unwrap();
    match structure.get::<&str>("colorimetry") {
        Ok(text) => text.starts_with("1:") || text == "sRGB",
        Err(_) => !picture.info.is_yuv(),
    }
}

/// The codes of black and white.
pub fn levels(picture: &Picture) -> (f64, f64) {
    let step = (picture.max_code() + 1.0) / 256.0;
    if is_full_range(picture) {
        (0.0, picture.max_code())
    } else {
        (16.0 * step, 235.0 * step)
    }
}

/// The code of no chroma, and the codes from its least to its most.
fn chroma_levels(picture: &Picture) -> (f64, f64) {
    let step = (picture.max_code() + 1.0) / 256.0;
    match is_full_range(picture) {
        true => (128.0 * step, picture.max_code()),
        false => (128.0 * step, 224.0 * step),
    }
}

fn red_and_blue_in_luma(picture: &Picture) -> (f64, f64) {
    match picture.info.colorimetry().matrix() {
        VideoColorMatrix::Bt601 => (0.299, 0.114),
        VideoColorMatrix::Bt2020 => (0.2627, 0.0593),
        _ => (0.2126, 0.0722),
    }
}

pub fn codes(picture: &Picture, [r, g, b]: [f64; 3]) -> [f64; 3] {
    let (black, white) = levels(picture);
    let level = |value: f64| black + (white - black) * value;
    if picture.info.is_rgb() {
        return [r, g, b].map(level);
    }
    let ((kr, kb), (grey, swing)) = (red_and_blue_in_luma(picture), chroma_levels(picture));
    let y = kr * r + (1.0 - kr - kb) * g + kb * b;
    [
        level(y),
        grey + swing * 0.5 * (b - y) / (1.0 - kb),
        grey + swing * 0.5 * (r - y) / (1.0 - kr),
    ]
}

/// Red, green, blue and alpha at a pixel, from 0 to 1.
pub fn rgba(picture: &Picture, x: usize, y: usize) -> [f64; 4] {
    let ((black, white), (grey, swing)) = (levels(picture), chroma_levels(picture));
    let level = |c: usize| (picture.components[c].at(x, y) - black) / (white - black);
    let [r, g, b] = if picture.info.is_rgb() {
        [0, 1, 2].map(level)
    } else if picture.info.is_gray() {
        [level(0); 3]
    } else {
        let (kr, kb) = red_and_blue_in_luma(picture);
        let [u, v] = [1, 2].map(|c| 2.0 * (chroma_at(picture, c, x, y) - grey) / swing);
        let green = (kb * (1.0 - kb) * u + kr * (1.0 - kr) * v) / (1.0 - kr - kb);
        [(1.0 - kr) * v, -green, (1.0 - kb) * u].map(|difference| level(0) + difference)
    };
    let alpha = (picture.components.get(3)).map_or(1.0, |a: &Grid| a.at(x, y) / picture.max_code());
    [r, g, b, alpha].map(|value| value.clamp(0.0, 1.0))
}

/// Each sample weighs less with its distance from the pixel, down to nothing at its neighbour.
fn chroma_at(picture: &Picture, component: usize, x: usize, y: usize) -> f64 {
    let (grid, (across, down)) = (
        &picture.components[component],
        picture.subsampling(component),
    );
    let weights = |pixel: usize, pitch: usize, samples: usize, cosited| {
        let shift = match picture.info.chroma_site().contains(cosited) {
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
    for (row, tall) in weights(y, down, grid.height, VideoChromaSite::V_COSITED) {
        for (column, wide) in weights(x, across, grid.width, VideoChromaSite::H_COSITED) {
            sum += tall * wide * grid.at(column, row);
            total += tall * wide;
        }
    }
    sum / total
}
