//! The blurs of a camera: `motion`, `zoom`, `disc` and `graded`.

use crate::both::random::{log_uniform, regions};
use crate::support::{FORMATS, Frame, Grid, check};

/// What becomes of one bright sample.
fn spread_of(settings: &str, size: (u32, u32), at: (usize, usize)) -> Grid {
    let point = Frame::new("GRAY16_LE", size, |_, x, y| {
        65535.0 * f64::from((x, y) == at)
    });
    check(settings, &point).components.remove(0)
}

/// Each sample that is not black, as its offset from `origin` and its part of the total.
fn lit(grid: &Grid, origin: (f64, f64)) -> Vec<(f64, f64, f64)> {
    let total: f64 = grid.values.iter().sum();
    let describe = |(i, value): (usize, &f64)| {
        (
            (i % grid.width) as f64 - origin.0,
            (i / grid.width) as f64 - origin.1,
            value / total,
        )
    };
    (grid
        .values
        .iter()
        .enumerate()
        .map(describe)
        .filter(|sample| sample.2 > 0.0))
    .collect()
}

/// The reference follows the manual's stages. This checks that those add up to the line itself.
#[test]
fn motion_spreads_a_point_evenly_along_its_line() {
    for (radius, angle) in [(9.0, 0.0_f64), (20.0, 30.0), (45.5, -100.0), (60.0, 225.0)] {
        let settings = format!("mode=motion radius={radius} angle={angle}");
        let (sin, cos) = angle.to_radians().sin_cos();
        let mut quarters = [0.0; 4];
        for (x, y, part) in lit(&spread_of(&settings, (131, 131), (65, 65)), (65.0, 65.0)) {
            let (along, aside) = (x * cos - y * sin, x * sin + y * cos);
            assert!(
                part < 0.001 || along.abs() < radius + 2.0 && aside.abs() < 2.0,
                "{settings}"
            );
            quarters[((along / radius + 1.0) * 2.0).min(3.0) as usize] += part;
        }
        assert!(
            quarters.iter().all(|part| (part - 0.25).abs() < 0.04),
            "{settings}: {quarters:?}"
        );
    }
}

#[test]
fn motion_along_an_axis_leaves_the_other_axis_sharp() {
    let frame = Frame::pattern("Y444", (40, 30), 1);
    for (angle, spread) in [(0, "y"), (180, "y"), (90, "x"), (-270, "x")] {
        let line = check(&format!("mode=motion radius=3 angle={angle}"), &frame);
        let in_a_box = check(&format!("mode=box radius=3 spread-{spread}=0"), &frame);
        assert_eq!(line.components, in_a_box.components, "{angle}");
    }
}

/// On rings around the centre, the exact mean along each line has a closed form.
#[test]
fn zoom_is_the_mean_along_the_line_to_its_centre() {
    let distance = |x: usize, y: usize| (x as f64 + 0.5 - 160.0).hypot(y as f64 + 0.5 - 60.0);
    let rings = Frame::new("GRAY8", (320, 240), |_, x, y| {
        (128.0 + 100.0 * (distance(x, y) / 8.0).cos()).round()
    });
    for radius in [10.0, 40.0, 150.0, 260.0] {
        let result = check(&format!("mode=zoom radius={radius} center-y=0.25"), &rings);
        let a = radius / 200.0;
        result.components[0].map(|value, x, y| {
            let phase = distance(x, y) / 8.0;
            let exact = 128.0 + 100.0 * phase.cos() * (a * phase).sin() / (a * phase);
            // Further out, a line leaves the frame.
            assert!(
                distance(x, y) * (1.0 + a) > 58.0 || (value - exact).abs() < 2.5,
                "{radius} at {x}, {y}: {value}, not {exact}"
            );
            value
        });
    }
}

#[test]
fn a_point_becomes_an_even_disc() {
    for radius in [1.0, 6.0, 24.5] {
        let samples = lit(
            &spread_of(&format!("mode=disc radius={radius}"), (61, 61), (30, 30)),
            (30.0, 30.0),
        );
        let peak = samples.iter().map(|sample| sample.2).fold(0.0, f64::max);
        assert!((peak * std::f64::consts::PI * (radius + 0.5_f64).powi(2) - 1.0).abs() < 0.25);
        for (x, y, part) in samples {
            assert!(x.hypot(y) < radius + 1.0 && (x.hypot(y) > radius || part > 0.95 * peak));
        }
    }
}

#[test]
fn the_largest_radius_is_accurate_and_keeps_a_flat_frame_flat() {
    for mode in ["motion angle=40", "zoom", "disc"] {
        let settings = format!("mode={mode} radius=1024");
        for (format, size) in [("NV12", (9, 6)), ("ARGB64", (3, 4)), ("GRAY8", (1, 1))] {
            check(&settings, &Frame::pattern(format, size, 1));
        }
        let flat = Frame::new("GRAY16_LE", (5, 4), |_, _, _| 65531.0);
        assert_eq!(check(&settings, &flat).components, flat.components);
    }
}

#[test]
fn a_graded_blur_of_any_frame_matches_the_reference() {
    for (seed, format) in (0..).zip(FORMATS.iter().chain(FORMATS)) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let size = (rng.u32(1..150), rng.u32(1..90));
        let interlacing = rng.choice(["", "", ",interlace-mode=interleaved"]).unwrap();
        let (sigma, feather) = (log_uniform(rng, 50.0), rng.u32(5..60));
        let settings = format!(
            "regions=<<9,9,9,9>> {} graded=true sigma={sigma} feather={feather}",
            regions(rng, size)
        );
        check(
            &settings,
            &Frame::pattern(&format!("{format}{interlacing}"), size, seed),
        );
    }
}

/// A blur that only fades out leaves a sharp copy of the stripes in its feather.
#[test]
fn a_graded_blur_leaves_no_fine_detail_in_its_feather() {
    let stripes = Frame::new("GRAY8", (64, 80), |_, x, _| (x % 2 * 200) as f64);
    let contrast = |graded| {
        let settings =
            format!("sigma=8 regions=<<0,0,64,10>> feather=60 invert-regions=true graded={graded}");
        let result = check(&settings, &stripes).components.remove(0);
        [5, 40, 75].map(|y| (result.at(33, y) - result.at(32, y)).round())
    };
    assert_eq!(contrast(true), [200.0, 0.0, 0.0]);
    assert!(contrast(false)[1] > 90.0);
}
