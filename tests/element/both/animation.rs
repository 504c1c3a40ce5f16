//! The pixels under an animated property, and the smoothness of a changing blur.

use gst::prelude::*;
use gst_controller::prelude::*;
use gst_controller::{DirectControlBinding, InterpolationControlSource, InterpolationMode};

use crate::support::{Fixture, Frame, assert_matches, modes_using, own_properties, range};

/// Drives `name` through `keys`, which are stream times in seconds and their values.
pub fn control(fixture: &Fixture, name: &str, mode: InterpolationMode, keys: &[(u64, f64)]) {
    let source = InterpolationControlSource::new();
    source.set_mode(mode);
    for &(seconds, value) in keys {
        assert!(source.set(seconds.seconds(), value));
    }
    let binding = DirectControlBinding::new_absolute(&fixture.element, name, &source);
    fixture.element.add_control_binding(&binding).unwrap();
}

pub fn filter_at(fixture: &mut Fixture, time: gst::ClockTime, frame: &Frame) -> Frame {
    let mut input = frame.to_buffer();
    input.make_mut().set_pts(time);
    Frame::from_buffer(&frame.caps, &fixture.push(input))
}

#[test]
fn numeric_properties_change_on_exactly_their_frame() {
    let frame = Frame::pattern("I420_10LE", (41, 27), 1);
    for spec in own_properties().filter(|spec| range(spec).is_some()) {
        let (name, values) = match spec.name() {
            "frames-in-flight" | "n-threads" | "roi-margin" | "roi-hold" | "reference-height" => {
                continue;
            }
            name if name.ends_with("color") => (name, [0xffff0000u32, 0x800000ff].map(f64::from)),
            name if range(&spec) == Some([0.0, 1.0]) => (name, [0.0, 1.0]),
            name => (name, [1.0, 4.0]),
        };
        let mode = modes_using(&spec).pop().unwrap_or("gaussian".into());
        let fixed = format!("mode={mode} regions=<<3,3,25,17>>");
        let mut fixture = Fixture::new(&fixed, &frame.caps);
        let keys = [(0, values[0]), (1, values[1]), (2, values[0])];
        control(&fixture, name, InterpolationMode::None, &keys);
        for (time, value) in [(999, 0), (1000, 1), (1999, 1), (2000, 0)] {
            let settings = match name.ends_with("color") {
                true => format!("{fixed} {name}={:#x}", values[value] as u32),
                false => format!("{fixed} {name}={}", values[value]),
            };
            let result = filter_at(&mut fixture, time.mseconds(), &frame);
            assert_matches(&settings, &frame, &result);
        }
    }
}

/// Estimates sigma from a blurred step edge. A Gaussian spreads a step over a mean distance of
/// σ·√(2/π).
fn width(row: &[f64]) -> f64 {
    let (left, right) = row.split_at(row.len() / 2);
    let moved = left.iter().sum::<f64>() + right.iter().map(|v| 65535.0 - v).sum::<f64>();
    moved / 65535.0 * (std::f64::consts::PI / 2.0).sqrt()
}

#[test]
fn sigma_grows_from_zero_to_its_maximum_without_a_jump() {
    let step = Frame::new("GRAY16_LE", (10_000, 1), |_, x, _| match x {
        ..5000 => 0.0,
        _ => 65535.0,
    });
    let mut fixture = Fixture::new("sigma=0", &step.caps);
    assert_eq!(fixture.filter(&step).components, step.components);

    // Sigma rises by 0.1 until it is past every change of algorithm, and then by 1%.
    let (mut sigma, mut last_width) = (0.0f64, 0.0);
    while sigma < 1024.0 {
        let rise = (if sigma < 40.0 { 0.1 } else { sigma / 100.0 }).min(1024.0 - sigma);
        sigma += rise;
        fixture.element.set_property("sigma", sigma);
        let width = width(&fixture.filter(&step).components[0].values);
        // Below one pixel, even the exact sampled Gaussian widens unevenly.
        let allowed = if sigma < 1.05 { 0.0..=2.0 } else { 0.8..=1.2 };
        let growth = (width - last_width) / rise;
        assert!(allowed.contains(&growth), "{growth} at sigma {sigma}");
        last_width = width;
    }
}

#[test]
fn the_output_is_continuous_where_the_algorithm_changes() {
    for format in ["NV12", "P010_10LE"] {
        let frame = Frame::pattern(format, (301, 203), 4);
        let mut fixture = Fixture::new("", &frame.caps);
        // Subsampled chroma changes algorithm at twice the sigma at which luma does.
        for sigma in [0.125, 4.0, 8.0, 30.0, 60.0, 240.0, 480.0] {
            let [below, above] = [sigma - 1e-6, sigma + 1e-6].map(|sigma: f64| {
                fixture.element.set_property("sigma", sigma);
                let grids = fixture.filter(&frame).components.into_iter();
                Vec::from_iter(grids.flat_map(|grid| grid.values))
            });
            let close = below.iter().zip(above).all(|(a, b)| (a - b).abs() <= 1.0);
            assert!(close, "{format} at sigma {sigma}");
        }
    }
}
