//! `median` and `bilateral`.

use crate::reference;
use crate::support::{Frame, check, filter};

#[test]
fn the_median_is_exact_at_every_depth_and_radius() {
    for format in ["NV12", "RGBA", "P010_10LE", "I422_12LE", "AYUV64"] {
        for radius in [0.5, 2.0, 7.0, 8.0, 16.0] {
            let (settings, frame) = (
                format!("mode=median radius={radius}"),
                Frame::pattern(format, (if format == "NV12" { 300 } else { 70 }, 37), 1),
            );
            let exact = reference::apply(&settings, &frame);
            assert!(
                filter(&settings, &frame.caps, frame.to_buffer()).components == exact.components,
                "{settings} on {format}"
            );
        }
    }
}

/// Sorting networks take these, in rows of at least 128 bytes.
#[test]
fn the_median_is_exact_in_every_small_window() {
    for format in [
        "NV12",
        "I420",
        "YUY2",
        "RGB",
        "BGRx",
        "ARGB",
        "NV12,interlace-mode=interleaved",
    ] {
        let frame = Frame::pattern(format, (259, 37), 3);
        let mut rng = fastrand::Rng::with_seed(1);
        let noise = frame.map(|_, _, _, _| rng.u8(..).into());
        for spreads in [
            "",
            "spread-x=0",
            "spread-y=0",
            "spread-x=0.5",
            "spread-y=0.5",
        ] {
            for (radius, frame) in [(1, &noise), (2, &noise), (2, &frame)] {
                let settings = format!("mode=median radius={radius} {spreads}");
                let exact = reference::apply(&settings, frame);
                assert!(
                    filter(&settings, &frame.caps, frame.to_buffer()).components
                        == exact.components,
                    "{settings} on {format}"
                );
            }
        }
    }
}

#[test]
fn the_median_removes_specks_and_keeps_a_step() {
    let step = Frame::new(
        "GRAY8",
        (20, 12),
        |_, x, _| if x < 10 { 40.0 } else { 200.0 },
    );
    let specks = step.map(|value, _, x, y| {
        if x % 5 == 2 && y % 4 == 1 {
            255.0
        } else {
            value
        }
    });
    assert_eq!(
        check("mode=median radius=1", &specks).components,
        step.components
    );
}

#[test]
fn the_bilateral_filter_removes_noise_and_keeps_a_step() {
    let step = Frame::new(
        "GRAY8",
        (40, 20),
        |_, x, _| if x < 20 { 40.0 } else { 200.0 },
    );
    let noisy = step.map(|value, _, x, y| value + if (x + y) % 2 == 0 { 4.0 } else { -4.0 });
    assert_eq!(check("mode=bilateral", &noisy).components, step.components);
}

#[test]
fn the_bilateral_filter_is_accurate_at_the_ends_of_its_ranges() {
    for format in ["RGBA", "I420_10LE"] {
        let frame = Frame::pattern(format, (20, 70), 2);
        let two_levels =
            frame.map(|value, _, _, _| (value / frame.max_code()).round() * frame.max_code());
        for settings in [
            "sigma=16",
            "sigma=1e-30",
            "range-sigma=0",
            "range-sigma=0.002",
            "range-sigma=1",
            "range-sigma=0.7",
        ] {
            check(&format!("mode=bilateral {settings}"), &frame);
            check(&format!("mode=bilateral {settings}"), &two_levels);
        }
    }
}
