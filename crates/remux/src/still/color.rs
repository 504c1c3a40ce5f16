//! Converts HDR and wide-gamut pixels to sRGB, which is what an image with no profile is shown in.

use frame::ColorTags;
use image::DynamicImage;

// Code points of ITU-T H.273.
const BT2020: u8 = 9;
const DCI_P3: u8 = 11;
const DISPLAY_P3: u8 = 12;
const LINEAR: u8 = 8;
const PQ: u8 = 16;
const HLG: u8 = 18;

/// The nits of HDR's diffuse white, from ITU-R BT.2408.
const REFERENCE_WHITE: f32 = 203.0;
/// The nits of the display for which HLG has a system gamma of 1.2.
const HLG_PEAK: f32 = 1000.0;
/// HDR light up to this part of white is unchanged. All that is brighter shares the rest.
const KNEE: f32 = 0.75;

const BT2020_LUMINANCE: [f32; 3] = [0.2627, 0.6780, 0.0593];
const BT2020_TO_SRGB: [[f32; 3]; 3] = [
    [1.660_491, -0.587_641, -0.072_850],
    [-0.124_550, 1.132_9, -0.008_349],
    [-0.018_151, -0.100_579, 1.118_73],
];
const P3_TO_SRGB: [[f32; 3]; 3] = [
    [1.224_94, -0.224_94, 0.0],
    [-0.042_057, 1.042_057, 0.0],
    [-0.019_638, -0.078_636, 1.098_274],
];

pub fn is_hdr(tags: ColorTags) -> bool {
    matches!(tags.transfer, Some(PQ | HLG))
}

/// Players show the colours of SD and HD video as if they were sRGB, so those need no conversion.
pub fn is_like_srgb(tags: ColorTags) -> bool {
    matrix_to_srgb(tags).is_none() && !is_hdr(tags) && tags.transfer != Some(LINEAR)
}

fn matrix_to_srgb(tags: ColorTags) -> Option<[[f32; 3]; 3]> {
    match tags.primaries {
        Some(BT2020) => Some(BT2020_TO_SRGB),
        None if is_hdr(tags) => Some(BT2020_TO_SRGB),
        Some(DCI_P3 | DISPLAY_P3) => Some(P3_TO_SRGB),
        _ => None,
    }
}

/// Returns 8-bit sRGB, with alpha only if some pixel is not opaque.
pub fn to_srgb(mut pixels: DynamicImage, tags: ColorTags) -> DynamicImage {
    const WHITE: f32 = u16::MAX as f32;
    if !is_like_srgb(tags) {
        let codes = (0..=u16::MAX).map(|code| f32::from(code) / WHITE);
        let light_of: Vec<f32> = codes.map(|code| to_light(code, tags)).collect();
        let mut deep = pixels.into_rgba16();
        for pixel in deep.pixels_mut() {
            let light = [0, 1, 2].map(|channel| light_of[usize::from(pixel[channel])]);
            let codes = fit(light, tags).map(|light| (srgb_code(light) * WHITE).round() as u16);
            pixel.0[..3].copy_from_slice(&codes);
        }
        pixels = deep.into();
    }
    if pixels.color().has_alpha() {
        let rgba = pixels.into_rgba8();
        if rgba.pixels().any(|pixel| pixel[3] < u8::MAX) {
            return rgba.into();
        }
        pixels = rgba.into();
    }
    pixels.into_rgb8().into()
}

/// Undoes the transfer function. 1 is white, except that HLG gives scene light from 0 to 1.
fn to_light(code: f32, tags: ColorTags) -> f32 {
    match tags.transfer {
        Some(PQ) => {
            let root = code.powf(32.0 / 2523.0);
            let ratio = (128.0 * root - 107.0).max(0.0) / (2413.0 - 2392.0 * root);
            ratio.powf(8192.0 / 1305.0) * 10000.0 / REFERENCE_WHITE
        }
        Some(HLG) if code <= 0.5 => code * code / 3.0,
        Some(HLG) => (((code - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
        Some(LINEAR) => code,
        _ if code <= 0.04045 => code / 12.92,
        _ => ((code + 0.055) / 1.055).powf(2.4),
    }
}

/// Brings light into the primaries and the brightness of sRGB.
fn fit(mut light: [f32; 3], tags: ColorTags) -> [f32; 3] {
    let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    if tags.transfer == Some(HLG) {
        let gain = dot(BT2020_LUMINANCE, light).powf(0.2) * HLG_PEAK / REFERENCE_WHITE;
        light = light.map(|channel| channel * gain);
    }
    if let Some(matrix) = matrix_to_srgb(tags) {
        light = matrix.map(|row| dot(row, light));
    }
    // One factor for all channels keeps the hue of a highlight.
    let brightest = light.into_iter().fold(0.0, f32::max);
    if is_hdr(tags) && brightest > KNEE {
        let excess = (brightest - KNEE) / (1.0 - KNEE);
        let compressed = KNEE + (1.0 - KNEE) * excess / (1.0 + excess);
        light = light.map(|channel| channel * compressed / brightest);
    }
    light.map(|channel| channel.clamp(0.0, 1.0))
}

fn srgb_code(light: f32) -> f32 {
    if light <= 0.003_130_8 {
        12.92 * light
    } else {
        1.055 * light.powf(1.0 / 2.4) - 0.055
    }
}
