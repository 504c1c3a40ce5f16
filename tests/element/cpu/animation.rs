//! Properties driven by `GstController`.

use gst::prelude::*;
use gst_controller::InterpolationMode;

use crate::both::animation::{control, filter_at};
use crate::support::{Fixture, Frame, assert_matches, modes, own_properties};

#[test]
fn every_property_that_affects_the_output_is_controllable() {
    for spec in own_properties() {
        assert_eq!(
            spec.flags().contains(gst::PARAM_FLAG_CONTROLLABLE),
            ![
                "backend",
                "adapter",
                "n-threads",
                "zero-copy",
                "disable-passthrough",
                "frames-in-flight",
                "stats"
            ]
            .contains(&spec.name()),
            "{}",
            spec.name()
        );
    }
}

#[test]
fn enum_and_boolean_properties_change_on_exactly_their_frame() {
    let frame = Frame::pattern("NV12", (41, 27), 2);
    let last_mode = modes().pop().unwrap();
    for (name, values) in [
        ("mode", ["none", &last_mode]),
        ("region-shape", ["rectangle", "ellipse"]),
        ("invert-regions", ["false", "true"]),
    ] {
        let mut fixture = Fixture::new("regions=<<3,3,25,17>>", &frame.caps);
        // For an enum or a boolean, a binding maps 0 to the first value and 1 to the last.
        control(
            &fixture,
            name,
            InterpolationMode::None,
            &[(0, 0.0), (1, 1.0)],
        );
        for (time, value) in [999, 1000].into_iter().zip(values) {
            let result = filter_at(&mut fixture, time.mseconds(), &frame);
            assert_matches(
                &format!("regions=<<3,3,25,17>> {name}={value}"),
                &frame,
                &result,
            );
        }
    }
}

#[test]
fn a_ramp_follows_stream_time() {
    let frame = Frame::pattern("NV12", (41, 27), 3);
    let mut fixture = Fixture::new("", &frame.caps);
    control(
        &fixture,
        "sigma",
        InterpolationMode::Linear,
        &[(0, 0.0), (10, 10.0)],
    );
    let mut segment = gst::FormattedSegment::<gst::ClockTime>::new();
    segment.set_start(100.seconds());
    segment.set_time(2.seconds());
    assert!(
        fixture
            .harness
            .push_event(gst::event::Segment::new(&segment))
    );
    // The first two frames start before the segment.
    for (time, sigma) in [(97, 0), (99, 1), (100, 2), (105, 7), (101, 3)] {
        let result = filter_at(&mut fixture, time.seconds(), &frame);
        assert_matches(&format!("sigma={sigma}"), &frame, &result);
    }
}

#[test]
fn a_control_value_out_of_range_is_clamped() {
    let frame = Frame::pattern("NV12", (41, 27), 1);
    for (mode, name, past, end) in [
        ("gaussian", "sigma", 5000.0, 1024),
        ("gaussian", "sigma", -4.0, 0),
        ("box", "iterations", 40.0, 16),
    ] {
        let mut fixture = Fixture::new(&format!("mode={mode}"), &frame.caps);
        control(
            &fixture,
            name,
            InterpolationMode::None,
            &[(0, 2.0), (1, past)],
        );
        for (second, value) in [(0, 2), (1, end)] {
            let result = filter_at(&mut fixture, second.seconds(), &frame);
            assert_matches(&format!("mode={mode} {name}={value}"), &frame, &result);
        }
    }
}
