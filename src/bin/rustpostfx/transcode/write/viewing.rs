//! Reads a video's 3D, 360° and HDR data from FFmpeg's side data.

use remux::live::{Projection, Viewing};

use crate::transcode::ffmpeg::{self, SideData, Stream};

/// FFmpeg's name for each layout, and Matroska's codes with the left and with the right eye first.
const STEREO_MODES: [(&str, [u64; 2]); 6] = [
    ("side by side", [1, 11]),
    ("top and bottom", [3, 2]),
    ("checkerboard", [5, 4]),
    ("interleaved lines", [7, 6]),
    ("interleaved columns", [9, 8]),
    ("frame alternate", [13, 14]),
];
const MASTERING_FIELDS: [&str; 10] = [
    "red_x",
    "red_y",
    "green_x",
    "green_y",
    "blue_x",
    "blue_y",
    "white_point_x",
    "white_point_y",
    "max_luminance",
    "min_luminance",
];

pub fn of(stream: &Stream) -> Viewing {
    let stereo_mode = |data: &SideData| {
        let (_, codes) = STEREO_MODES
            .iter()
            .find(|(name, _)| data["type"] == *name)?;
        Some(codes[usize::from(data["inverted"] == 1)])
    };
    let light_levels =
        |data: &SideData| ["max_content", "max_average"].map(|name| number(data, name) as u64);
    let mastering_display = |data: &SideData| MASTERING_FIELDS.map(|name| number(data, name));
    Viewing {
        stereo_mode: stream
            .side_data("Stereo 3D")
            .and_then(stereo_mode)
            .unwrap_or(0),
        projection: stream
            .side_data("Spherical Mapping")
            .and_then(|data| projection(data, stream)),
        mastering_display: stream
            .side_data("Mastering display metadata")
            .map(mastering_display),
        light_levels: stream
            .side_data("Content light level metadata")
            .map(light_levels),
    }
}

fn projection(data: &SideData, stream: &Stream) -> Option<Projection> {
    const EQUIRECTANGULAR: u64 = 1;
    const CUBE_MAP: u64 = 2;
    // A bound is a share of the whole sphere's side, of which the frame is the rest.
    let bounds = |names: [&str; 2], side: u32| {
        let pixels = names.map(|name| number(data, name));
        let whole = f64::from(side) + pixels[0] + pixels[1];
        pixels.map(|bound| (bound / whole * f64::from(u32::MAX)) as u32)
    };
    let (kind, fields) = match data["projection"].as_str()? {
        "equirectangular" | "tiled equirectangular" => {
            let vertical = bounds(["bound_top", "bound_bottom"], stream.height);
            let horizontal = bounds(["bound_left", "bound_right"], stream.width);
            (EQUIRECTANGULAR, [vertical, horizontal].concat())
        }
        "cubemap" => (CUBE_MAP, vec![0, number(data, "padding") as u32]),
        _ => return None,
    };
    let pose = ["yaw", "pitch", "roll"].map(|name| number(data, name));
    Some(Projection { kind, fields, pose })
}

/// A field is a number or a ratio, and 0 if it is missing.
fn number(data: &SideData, name: &str) -> f64 {
    let ratio = data[name].as_str().and_then(ffmpeg::ratio);
    let quotient = ratio.map(|ratio| f64::from(ratio.numer()) / f64::from(ratio.denom()));
    quotient.or(data[name].as_f64()).unwrap_or(0.0)
}
