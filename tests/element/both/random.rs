//! Seeded cases over size, stride, format and settings, and the ends of every range. A failure
//! prints its seed.

use fastrand::Rng;

use crate::support::{
    FORMATS, Fixture, Frame, Padding, assert_matches, filter, modes, own_properties, range,
};

const CASES: u64 = 1000;

/// A value from 0 to `max`, distributed logarithmically so that small values are common.
pub fn log_uniform(rng: &mut Rng, max: f64) -> f64 {
    (max + 1.0).powf(rng.f64()) - 1.0
}

pub fn settings(rng: &mut Rng) -> String {
    let mode = rng.choice(modes()).unwrap();
    let mut text = format!("mode={mode}");
    let mut real = |max| log_uniform(rng, max);
    // The reference takes the square of these.
    let (max_sigma, max_radius) = match &*mode {
        "median" | "bilateral" => (6.0, 16.0),
        "disc" => (80.0, 40.0),
        _ => (80.0, 200.0),
    };
    let values = [
        ("sigma", real(max_sigma)),
        ("radius", real(max_radius)),
        ("spacing", real(40.0)),
        ("iterations", 1.0 + real(4.0).floor()),
        ("downsample", real(5.0).floor()),
        ("spread-x", real(1.0)),
        ("spread-y", real(1.0)),
        ("amount", real(5.0)),
        ("block-size", 1.0 + real(100.0).floor()),
        ("gain", real(8.0) / 4.0),
        ("threshold", real(3.0)),
        ("low-threshold", real(1.0)),
        ("pre-blur", real(10.0)),
        ("angle", 720.0 * real(1.0) - 360.0),
        ("center-x", real(1.0)),
        ("center-y", real(1.0)),
        ("range-sigma", real(100.0) / 100.0),
    ];
    for (name, value) in values {
        if rng.u8(..3) > 0 {
            text += &format!(" {name}={value}");
        }
    }
    for name in ["edge", "background", "fill"] {
        text += &format!(" {name}-color={:#010x}", rng.u32(..));
    }
    text
}

/// Settings for up to 40 regions in and around the frame, or for none in half of the cases.
pub fn regions(rng: &mut Rng, (width, height): (u32, u32)) -> String {
    if rng.bool() {
        return String::new();
    }
    let count = 1 + log_uniform(rng, 40.0) as usize;
    let mut region = || {
        let [x, y] = [width, height].map(|side| rng.i32(-9..side as i32 + 3));
        let [w, h] = [width, height].map(|side| 1 + log_uniform(rng, f64::from(side) + 9.0) as u32);
        format!("<{x},{y},{w},{h}>")
    };
    let list: Vec<String> = (0..count).map(|_| region()).collect();
    format!(
        "regions=<{}> region-shape={} feather={} invert-regions={} isolate={} graded={}",
        list.join(","),
        rng.choice(["rectangle", "ellipse"]).unwrap(),
        (log_uniform(rng, 60.0) - 2.0).max(0.0),
        rng.bool(),
        rng.bool(),
        rng.bool(),
    )
}

pub fn padding(rng: &mut Rng) -> Padding {
    Padding {
        bytes_before_plane: rng.usize(..9),
        bytes_after_row: rng.usize(..70),
        extra_rows: rng.u32(..3),
        bottom_up: rng.u8(..8) == 0,
    }
}

#[test]
fn any_frame_matches_the_reference() {
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        let size = [600.0, 70.0].map(|max| 1 + log_uniform(rng, max) as u32);
        let size = if rng.bool() {
            (size[0], size[1])
        } else {
            (size[1], size[0])
        };
        let mut format = rng.choice(FORMATS).unwrap().to_string();
        if rng.u8(..4) == 0 {
            format += rng
                .choice([",colorimetry=1:4:0:0", ",colorimetry=2:3:0:0"])
                .unwrap();
        }
        if rng.u8(..4) == 0 {
            format += ",interlace-mode=interleaved";
        }
        let padding = padding(rng);
        let settings = format!("{} {}", settings(rng), regions(rng, size));
        println!("seed {seed}: {padding:?}");

        let mut frame = Frame::pattern(&format, size, seed);
        if rng.u8(..3) == 0 {
            // The frame is opaque but for at most one pixel, whose alpha may differ only in its low
            // byte.
            let (max, deficit) = (frame.max_code(), rng.choice([0.0, 1.0, 255.0]).unwrap());
            let place = [size.0, size.1].map(|side| rng.usize(..side as usize));
            let alpha = |x, y| if [x, y] == place { max - deficit } else { max };
            frame = frame.map(|value, c, x, y| if c == 3 { alpha(x, y) } else { value });
        }
        let result = filter(&settings, &frame.caps, frame.to_padded_buffer(padding));
        assert_matches(&settings, &frame, &result);
    }
}

/// Both back ends then compute only the part of the frame near the region.
#[test]
fn a_small_region_in_a_large_frame_matches_the_reference() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let size = (rng.u32(260..700), rng.u32(40..160));
        let interlacing = rng.choice(["", "", ",interlace-mode=interleaved"]).unwrap();
        let frame = Frame::pattern(
            &format!("{}{interlacing}", rng.choice(FORMATS).unwrap()),
            size,
            seed,
        );
        let [x, y] = [size.0, size.1].map(|side| rng.i32(-9..side as i32));
        let (width, height, feather) = (rng.u32(10..60), rng.u32(10..20), rng.u32(..4));
        let settings = format!(
            "{} regions=<<{x},{y},{width},{height}>> feather={feather} isolate={}",
            settings(rng),
            rng.bool()
        );
        println!("seed {seed}");
        // The CPU filters a writable buffer in system memory in place.
        let input = match rng.bool() {
            true => frame.to_system_buffer(),
            false => frame.to_padded_buffer(padding(rng)),
        };
        assert_matches(&settings, &frame, &filter(&settings, &frame.caps, input));
    }
}

/// The CPU runs these in one stage for each plane, and a GPU in one pass.
#[test]
fn a_narrow_blur_of_any_format_matches_the_reference() {
    for (seed, format) in (0..).zip(FORMATS.iter().cycle().take(4 * FORMATS.len())) {
        let rng = &mut Rng::with_seed(seed);
        let interlacing = rng.choice(["", "", ",interlace-mode=interleaved"]).unwrap();
        let frame = Frame::pattern(
            &format!("{format}{interlacing}"),
            (rng.u32(128..600), rng.u32(1..40)),
            seed,
        );
        let max = frame.max_code();
        let frame = frame.map(|value, c, _, _| if c == 3 { max } else { value });
        let settings = match rng.bool() {
            true => format!("sigma={} spread-y={}", 4.0 * rng.f64(), rng.f64()),
            false => format!(
                "mode=box radius={} spread-x={}",
                20.0 * rng.f64(),
                rng.f64()
            ),
        };
        println!("seed {seed}");
        assert_matches(
            &settings,
            &frame,
            &filter(&settings, &frame.caps, frame.to_padded_buffer(padding(rng))),
        );
    }
}

#[test]
fn both_ends_of_every_range_match_the_reference_in_every_mode() {
    let frames = ["I420_10LE", "RGBA"].map(|format| Frame::pattern(format, (23, 13), 5));
    let ranged: Vec<_> = own_properties()
        .filter_map(|s| Some((range(&s)?, s)))
        .collect();
    for (mode, frame) in modes()
        .iter()
        .flat_map(|m| frames.iter().map(move |p| (m, p)))
    {
        let end = |end: usize| {
            let setting = move |(range, spec): &([f64; 2], glib::ParamSpec)| match spec.name() {
                name if name.ends_with("color") => format!("{name}={:#x}", range[end] as u32),
                name if [("median", "radius"), ("bilateral", "sigma")].contains(&(mode, name)) => {
                    format!("{name}={}", range[end].min(16.0))
                }
                name => format!("{name}={}", range[end]),
            };
            ranged.iter().map(setting).collect::<Vec<_>>()
        };
        let all_together = [end(0).join(" "), end(1).join(" ")];
        for settings in [end(0), end(1), all_together.into()].concat() {
            let settings = format!("mode={mode} {settings}");
            let result = Fixture::new(&settings, &frame.caps).filter(frame);
            assert_matches(&settings, frame, &result);
        }
    }
}
