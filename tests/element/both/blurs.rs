//! The output of the blurs, pixelate and sharpen.

use crate::support::{EFFECTS, FORMATS, Fixture, Frame, assert_matches, blurs, check, run};

/// Settings that fill the range of the CPU's 16-bit numbers.
const AT_THE_LIMITS: &[&str] = &[
    "mode=mean3",
    "mode=gaussian3",
    "mode=box radius=20",
    "mode=median radius=2",
    "mode=sharpen amount=5",
    "mode=sobel",
    "mode=sobel gain=64",
    "mode=sobel gain=0.01",
    "mode=outline",
];

#[test]
fn every_effect_matches_the_reference_in_every_format() {
    for format in FORMATS {
        let frame = Frame::pattern(format, (67, 45), 1);
        for effect in EFFECTS {
            check(effect, &frame);
        }
    }
}

#[test]
fn the_default_is_a_gaussian_of_sigma_3() {
    check("", &Frame::pattern("I420", (64, 48), 2));
}

#[test]
fn unaligned_widths_are_not_sheared() {
    check("sigma=2", &Frame::pattern("RGBA", (451, 301), 3));
    for format in FORMATS {
        for width in [3, 511, 513, 641, 854, 1366] {
            let frame = Frame::pattern(format, (width, 5), 4);
            check("sigma=1", &frame);
            check("mode=sobel gain=0.2", &frame);
        }
    }
}

#[test]
fn a_blur_may_be_far_wider_than_the_frame() {
    for size in [(1, 1), (3, 3), (1, 9), (256, 16)] {
        for format in ["RGBA", "NV12", "YUY2", "Y444_10LE"] {
            let frame = Frame::pattern(format, size, 5);
            check("mode=gaussian sigma=100", &frame);
            check("mode=box radius=100", &frame);
        }
    }
}

#[test]
fn the_widest_gaussian_works_on_a_single_row_or_column() {
    // At the last two sizes, one downsampling step leaves a single row or column.
    for size in [(1, 1), (700, 1), (1, 700), (2, 2), (8, 9)] {
        for format in ["I420", "RGBA,interlace-mode=interleaved"] {
            let frame = Frame::pattern(format, size, 5);
            check("sigma=1024", &frame);
            check("mode=sharpen sigma=1024", &frame);
        }
    }
}

#[test]
fn gaussians_are_accurate_on_both_sides_of_each_change_of_algorithm() {
    let sigmas = [
        0.12, 0.13, 0.3, 4.0, 4.01, 7.99, 8.01, 16.1, 30.0, 30.1, 32.1, 60.1, 66.0, 239.0, 243.0,
        1024.0,
    ];
    for (format, size) in [
        ("I420_10LE", (1500, 3)),
        ("I420_10LE", (3, 700)),
        ("NV12", (700, 3)),
        ("NV12", (3, 700)),
    ] {
        let frame = Frame::pattern(format, size, 6);
        for sigma in sigmas {
            check(&format!("sigma={sigma}"), &frame);
        }
    }
}

#[test]
fn box_blurs_are_accurate_on_both_sides_of_each_change_of_algorithm() {
    for size in [(1500, 6), (6, 1100)] {
        let frame = Frame::pattern("I420_10LE", size, 7);
        for radius in [0.1, 0.5, 1.0, 12.0, 12.01, 13.0, 200.5, 1024.0] {
            check(&format!("mode=box radius={radius}"), &frame);
        }
    }
}

#[test]
fn stripes_near_the_downsampling_period_do_not_alias() {
    // Each component has another period, and all rows or all columns are alike.
    for (format, white) in [("Y444", 255.0), ("Y444_10LE", 1023.0)] {
        for (sigma, shortest) in [(5, 2), (8, 2), (10, 4), (20, 6), (32, 12), (60, 12)] {
            for period in (shortest..shortest + 12).step_by(3) {
                let stripes = |c: usize, i: usize| white * (2 * i / (period + c) % 2) as f64;
                let settings = format!("sigma={sigma}");
                check(
                    &settings,
                    &Frame::new(format, (300, 2), |c, x, _| stripes(c, x)),
                );
                check(
                    &settings,
                    &Frame::new(format, (2, 300), |c, _, y| stripes(c, y)),
                );
            }
        }
    }
}

/// Black and white blocks give the largest sums, and so would overflow 16 bits first.
#[test]
fn the_highest_contrast_overflows_nothing() {
    for format in ["NV12", "YUY2", "BGRx", "I420_10LE"] {
        let blank = Frame::new(format, (150, 70), |_, _, _| 0.0);
        let side = |x: usize| [1, 2, 25][x / 50];
        let blocks =
            blank.map(|_, _, x, y| blank.max_code() * ((x / side(x) + y / side(x)) % 2) as f64);
        for effect in EFFECTS.iter().chain(AT_THE_LIMITS) {
            check(effect, &blocks);
        }
    }
}

/// A code that is rounded the wrong way would tint a wall or a sky.
#[test]
fn a_blur_keeps_every_level() {
    for format in ["NV12", "I420_10LE"] {
        let blank = Frame::new(format, (70, 40), |_, _, _| 0.0);
        let levels = blank.max_code() as usize + 1;
        for effect in blurs().chain(["sigma=40", "mode=mean3", "mode=gaussian3", "mode=sharpen"]) {
            let mut fixture = Fixture::new(effect, &blank.caps);
            for level in (1..levels - 2).step_by(levels / 16 + 1) {
                let flat = blank.map(|_, c, _, _| (level + c) as f64);
                let unchanged = fixture.filter(&flat).components == flat.components;
                assert!(unchanged, "{effect} changes {format} at {level}");
            }
        }
    }
}

#[test]
fn flat_frames_stay_exactly_flat() {
    let in_all_formats = FORMATS.iter().map(|&format| (format, (21, 11)));
    let larger = ["I420", "RGBA", "P010_10LE"].map(|format| (format, (321, 241)));
    for (format, size) in in_all_formats.chain(larger) {
        let blank = Frame::new(format, size, |_, _, _| 0.0);
        let mut fixture = Fixture::new("", &blank.caps);
        for level in [0.0, blank.max_code()] {
            // Alpha is opaque, because a blur turns transparent pixels black.
            let flat = blank.map(|_, c, _, _| if c == 3 { blank.max_code() } else { level });
            for effect in blurs().chain(["mode=sharpen amount=5", "mode=outline"]) {
                fixture.set(effect);
                let unchanged = fixture.filter(&flat).components == flat.components;
                assert!(unchanged, "{effect} changes {format} at {level}");
            }
        }
    }
}

#[test]
fn spread_confines_a_blur_to_one_axis() {
    let stripes = |_, x, y| if (x + 5 * y) % 7 < 3 { 250.0 } else { 20.0 };
    let frame = Frame::new("GRAY8", (60, 40), stripes);
    let rows = frame.map(|_, _, _, y| frame.components[0].at(0, y));
    let columns = frame.map(|_, _, x, _| frame.components[0].at(x, 0));
    for blur in [
        "sigma=2",
        "sigma=12",
        "mode=box radius=30",
        "mode=cross",
        "mode=mean3 spacing=6",
    ] {
        for (spread, unaffected) in [("spread-y=0", &rows), ("spread-x=0", &columns)] {
            let settings = format!("{blur} {spread}");
            assert_ne!(check(&settings, &frame).components, frame.components);
            assert_eq!(
                check(&settings, unaffected).components,
                unaffected.components
            );
        }
    }
}

#[test]
fn pixelate_counts_blocks_from_the_top_left() {
    let frame = Frame::new("I420", (8, 2), |_, x, _| 10.0 * x as f64);
    let result = check("mode=pixelate block-size=3", &frame).components;
    assert_eq!(
        result[0].values[..8],
        [10.0, 10.0, 10.0, 40.0, 40.0, 40.0, 65.0, 65.0]
    );
    // The four chroma samples start at pixels 0, 2, 4 and 6.
    assert_eq!(result[1].values, [5.0, 5.0, 20.0, 30.0]);
}

#[test]
fn sharpen_overshoots_at_a_step_and_leaves_alpha() {
    let step = |c, x, y| match c {
        3 => 255.0 - 20.0 * y as f64,
        _ if x < 20 => 100.0,
        _ => 150.0,
    };
    let frame = Frame::new("RGBA", (40, 8), step);
    let result = check("mode=sharpen", &frame).components;
    assert_eq!(
        [0, 19, 20, 39].map(|x| result[0].at(x, 4)),
        [100.0, 78.0, 172.0, 150.0]
    );
    assert_eq!(result[3], frame.components[3]);
}

#[test]
fn transparent_colour_does_not_bleed() {
    let (red, clear_green) = ([255.0, 0.0, 0.0, 255.0], [0.0, 255.0, 0.0, 0.0]);
    let halves = |c: usize, x, _| if x < 32 { red[c] } else { clear_green[c] };
    let frame = Frame::new("RGBA", (64, 8), halves);
    for blur in blurs() {
        let result = check(blur, &frame).components;
        let alpha = &result[3];
        assert!(alpha.at(32, 4) > 0.0 && alpha.at(31, 4) < 255.0, "{blur}");
        for x in (0..64).filter(|&x| alpha.at(x, 4) > 0.0) {
            assert_eq!([0, 1, 2].map(|c| result[c].at(x, 4)), red[..3], "{blur}");
        }
    }
}

#[test]
fn a_translucent_colour_does_not_drift() {
    let color = [0xc8, 0x64, 0x32, 0x80].map(f64::from);
    let flat = Frame::new("BGRA", (40, 30), |c, _, _| color[c]);
    for blur in blurs() {
        let mut fixture = Fixture::new(blur, &flat.caps);
        let thrice = (0..3).fold(flat.to_buffer(), |buffer, _| fixture.push(buffer));
        let result = Frame::from_buffer(&flat.caps, &thrice);
        assert_eq!(result.components, flat.components, "{blur}");
    }
}

#[test]
fn values_outside_the_limited_range_survive() {
    for colorimetry in ["1:4:0:0", "1:0:0:0", "bt709"] {
        let format = format!("I420,colorimetry={colorimetry}");
        let halves = |_, x, _| if x < 16 { 3.0 } else { 252.0 };
        let luma = &check("sigma=2", &Frame::new(&format, (64, 8), halves)).components[0];
        assert_eq!((luma.at(0, 0), luma.at(63, 0)), (3.0, 252.0));
    }
}

#[test]
fn a_gradient_stays_smooth_under_a_wide_blur() {
    let ramp = |_, x, y| ((x + y) as f64 * 255.0 / 700.0).round();
    let result = check("sigma=64", &Frame::new("GRAY8", (640, 60), ramp));
    for row in result.components[0].values.chunks(640) {
        let steps = row.windows(2).map(|pair| pair[1] - pair[0]);
        assert!(steps.into_iter().all(|step| step == 0.0 || step == 1.0));
    }
}

#[test]
fn an_output_does_not_depend_on_earlier_frames() {
    for effect in EFFECTS {
        let video = run(&format!(
            "videotestsrc pattern=ball num-buffers=31 ! video/x-raw,format=NV12,width=96,height=64 \
             ! rustpostfx name=fx {effect} ! fakesink"
        ))
        .unwrap();
        let (input, output) = (&video.inputs[30], &video.outputs[30]);
        assert_ne!(input.components, video.inputs[29].components);
        assert_matches(effect, input, output);
        let fresh = Fixture::new(effect, &input.caps).filter(input);
        assert_eq!(output.components, fresh.components, "{effect}");
    }
}
