//! Warnings about settings that would leave visible what they were meant to hide.

use crate::support::{Fixture, Frame};

/// Sets `settings`, and checks that three frames give one warning for each of `parts`.
#[track_caller]
fn expect(fixture: &mut Fixture, frame: &Frame, settings: &str, parts: &[&str]) {
    fixture.set(settings);
    for _ in 0..3 {
        fixture.filter(frame);
    }
    let warnings = fixture.warnings();
    let are_named = (warnings.iter().zip(parts)).all(|(warning, part)| warning.contains(part));
    assert!(
        warnings.len() == parts.len() && are_named,
        "{settings}: {warnings:?}"
    );
}

#[test]
fn a_transparent_colour_gets_a_warning_unless_it_is_useful() {
    let frame = Frame::pattern("NV12", (16, 16), 1);
    for (settings, names) in [
        (
            "mode=fill fill-color=0xff0000",
            &["fill-color has no opacity"][..],
        ),
        ("mode=fill fill-color=0", &["fill-color"]),
        ("mode=fill fill-color=0x01000000", &[]),
        ("mode=outline edge-color=0x00ff00", &["edge-color"]),
        (
            "mode=sobel edge-color=0 background-color=0xffffff",
            &["edge-color", "background-color"],
        ),
        ("mode=sobel background-color=0", &[]),
        (
            "mode=sobel background-color=0 gain=0",
            &["background-color"],
        ),
        ("mode=box fill-color=0", &["ignores fill-color"]),
    ] {
        expect(&mut Fixture::new("", &frame.caps), &frame, settings, names);
    }
}

#[test]
fn a_warning_is_posted_each_time_its_condition_becomes_true() {
    let frame = Frame::pattern("NV12", (64, 48), 1);
    let fixture = &mut Fixture::new("", &frame.caps);
    expect(fixture, &frame, "mode=fill regions=<<40,30,9,9>>", &[]);
    expect(fixture, &frame, "fill-color=0x123456", &["fill-color"]);
    expect(fixture, &frame, "fill-color=0x654321", &[]);
    expect(fixture, &frame, "mode=box", &[]);
    expect(fixture, &frame, "mode=fill", &["fill-color"]);

    let smaller = Frame::pattern("NV12", (40, 48), 1);
    fixture.harness.set_src_caps(smaller.caps.clone());
    expect(fixture, &smaller, "", &["outside the frame of 40×48"]);
    expect(fixture, &smaller, "regions=<<50,30,9,9>>", &[]);
    fixture.restart();
    expect(fixture, &smaller, "", &["fill-color", "outside the frame"]);
}

#[test]
fn regions_get_a_warning_if_none_has_a_pixel_in_the_frame() {
    let frame = Frame::pattern("NV12", (64, 48), 1);
    for (settings, all_miss) in [
        (
            "regions=<<64,0,9,9>,<0,48,9,9>,<-9,0,9,9>,<0,-9,9,9>>",
            true,
        ),
        ("regions=<<64,0,9,9>> feather=20", true),
        ("regions=<<64,0,9,9>> invert-regions=true", true),
        ("regions=<<64,0,9,9>> roi-type=face", true),
        ("regions=<<64,0,9,9>,<63,47,9,9>>", false),
        ("regions=<<-8,-8,9,9>>", false),
        ("roi-type=face", false),
    ] {
        let parts = Vec::from_iter(all_miss.then_some("outside the frame"));
        expect(&mut Fixture::new("", &frame.caps), &frame, settings, &parts);
    }
}
