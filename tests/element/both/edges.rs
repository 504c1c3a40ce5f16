//! The output of the edge modes.

use crate::support::{FORMATS, Frame, check};

fn first_samples(frame: &Frame) -> Vec<f64> {
    frame.components.iter().map(|c| c.values[0]).collect()
}

#[test]
fn a_flat_frame_gives_exactly_black() {
    for format in FORMATS {
        for share in [0.0, 1.0] {
            let blank = Frame::new(format, (81, 41), |_, _, _| 0.0);
            let level = share * blank.max_code();
            let step = (blank.max_code() + 1.0) / 256.0;
            let black = blank.map(|_, c, _, _| match (c, blank.info.is_yuv()) {
                (3, _) => level,
                (0, true) => 16.0 * step,
                (_, true) => 128.0 * step,
                (_, false) => 0.0,
            });
            let result = check("mode=sobel", &blank.map(|_, _, _, _| level));
            assert!(result.components == black.components, "{format} at {level}");
        }
    }
}

#[test]
fn all_four_sides_of_a_square_are_alike() {
    let inside = |n: usize| (10..22).contains(&n);
    let square = |_, x, y| if inside(x) && inside(y) { 51.0 } else { 0.0 };
    let edges = &check("mode=sobel", &Frame::new("GRAY8", (32, 32), square)).components[0];
    assert_eq!(edges.at(10, 16), 204.0);
    assert_eq!(*edges, edges.map(|_, x, y| edges.at(31 - x, y)));
    assert_eq!(*edges, edges.map(|_, x, y| edges.at(y, x)));
}

#[test]
fn black_follows_the_range_in_the_caps() {
    for (format, black) in [
        ("I420,colorimetry=1:4:0:0", 0.0),
        ("I420,colorimetry=1:0:0:0", 0.0),
        ("I420,colorimetry=bt601", 16.0),
        ("GRAY8", 0.0),
        ("GRAY8,colorimetry=2:0:0:0", 16.0),
        ("RGBx,colorimetry=2:1:0:0", 16.0),
    ] {
        let flat = Frame::new(format, (8, 8), |_, _, _| 99.0);
        let result = check("mode=sobel", &flat);
        assert_eq!(first_samples(&result)[0], black, "{format}");
        check("mode=sobel gain=0.2", &Frame::pattern(format, (33, 17), 1));
    }
}

#[test]
fn colours_follow_the_matrix_in_the_caps() {
    for (format, red) in [
        ("I420,colorimetry=bt601", [81.0, 90.0, 240.0]),
        ("I420,colorimetry=bt709", [63.0, 102.0, 240.0]),
        ("I420,colorimetry=bt2020", [74.0, 97.0, 240.0]),
        ("I420,colorimetry=1:4:0:0", [76.0, 85.0, 255.0]),
        ("BGRx", [255.0, 0.0, 0.0]),
    ] {
        let flat = Frame::new(format, (8, 8), |_, _, _| 99.0);
        let result = check("mode=sobel background-color=0xffff0000", &flat);
        assert_eq!(first_samples(&result), red, "{format}");
    }
}

#[test]
fn the_highest_gain_is_still_accurate() {
    for format in ["RGBA", "NV12", "P010_10LE"] {
        let faint =
            Frame::pattern(format, (50, 30), 2).map(|v, _, _, _| 200.0 + (v / 200.0).round());
        check("mode=sobel gain=64", &faint);
    }
}

#[test]
fn pre_blur_is_still_accurate_at_the_highest_gain() {
    for format in ["RGB", "I420_10LE"] {
        let frame = Frame::pattern(format, (260, 24), 4);
        for sigma in [0.4, 3.0, 4.5, 20.0, 64.0] {
            check(&format!("mode=sobel gain=64 pre-blur={sigma}"), &frame);
            check(
                &format!("mode=outline threshold=0.05 pre-blur={sigma}"),
                &frame,
            );
        }
    }
}

#[test]
fn an_outline_marks_what_reaches_the_threshold_and_leaves_the_rest() {
    // The gradient at this step is 4 · 51/255 = 0.8.
    let step = Frame::new("GRAY8", (6, 3), |_, x, _| if x < 3 { 49.0 } else { 100.0 });
    for (threshold, expected) in [
        (0.0, [255.0; 6]),
        (0.79, [49.0, 49.0, 255.0, 255.0, 100.0, 100.0]),
        (0.81, [49.0, 49.0, 49.0, 100.0, 100.0, 100.0]),
    ] {
        let result = check(&format!("mode=outline threshold={threshold}"), &step);
        assert_eq!(result.components[0].values[..6], expected);
    }
}

#[test]
fn alpha_is_left_as_it_is() {
    let frame = Frame::pattern("RGBA", (50, 30), 3);
    for mode in ["mode=sobel", "mode=outline", "mode=canny"] {
        assert_eq!(check(mode, &frame).components[3], frame.components[3]);
    }
}

#[test]
fn canny_draws_one_pixel_for_a_step_anywhere() {
    for format in ["GRAY8", "RGB", "GRAY16_LE"] {
        for (place, is_upright) in (1..6).flat_map(|place| [(place, true), (place, false)]) {
            let across = |x, y| if is_upright { x } else { y };
            let blank = Frame::new(format, (6, 6), |_, _, _| 0.0);
            let bright = |is_bright: bool| blank.max_code() * f64::from(is_bright);
            let result = check(
                "mode=canny",
                &blank.map(|_, _, x, y| bright(across(x, y) >= place)),
            );
            let line = blank.map(|_, _, x, y| bright(across(x, y) + 1 == place));
            assert_eq!(result.components, line.components, "{format} at {place}");
        }
    }
}

#[test]
fn canny_finds_no_edge_in_a_flat_frame_at_any_threshold() {
    let flat = Frame::new("GRAY8", (9, 7), |_, _, _| 90.0);
    let result = check("mode=canny threshold=0 low-threshold=0", &flat);
    assert!(
        result.components[0]
            .values
            .iter()
            .all(|&value| value == 0.0)
    );
}

/// A faint band winds through the whole frame, and only its last few pixels may be bright.
#[test]
fn canny_follows_a_weak_edge_however_long() {
    let band = |end: f64| {
        Frame::new("GRAY8", (640, 392), |_, x, y| {
            let (row, turn) = (y / 8, if y / 16 % 2 == 0 { 8..16 } else { 624..632 });
            let is_inside = (1..48).contains(&row)
                && (8..632).contains(&x)
                && (row % 2 == 1 || turn.contains(&x));
            let brighter = if row == 47 {
                (x as f64 - 560.0).clamp(0.0, end)
            } else {
                0.0
            };
            f64::from(is_inside) * (20.0 + brighter)
        })
    };
    let count = |settings, end| {
        check(settings, &band(end)).components[0]
            .values
            .iter()
            .sum::<f64>()
            / 255.0
    };
    assert_eq!(count("mode=canny", 0.0), 0.0);
    assert!(count("mode=canny", 30.0) > 29_000.0);
    // A region does not cut a chain.
    let corner = check("mode=canny regions=<<0,0,60,16>>", &band(30.0));
    assert_eq!(corner.components[0].at(30, 7), 255.0);
}
