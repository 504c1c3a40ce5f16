//! The strength that the element chooses for what boxes or a mask select.

use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;

use crate::both::masks::{attach, mask};
use crate::support::{Fixture, Frame, assert_matches, assert_matches_with_mask};

type Roi = (&'static str, (u32, u32, u32, u32));

pub fn strength(element: &gst::Element) -> f64 {
    element
        .property::<gst::Structure>("stats")
        .get("strength")
        .unwrap()
}

pub fn frame() -> Frame {
    Frame::pattern("NV12", (160, 120), 1)
}

pub fn push(fixture: &mut Fixture, milliseconds: u64, boxes: &[Roi]) -> Frame {
    let mut buffer = frame().to_buffer();
    buffer.make_mut().set_pts(milliseconds.mseconds());
    for &(roi_type, rect) in boxes {
        VideoRegionOfInterestMeta::add(buffer.make_mut(), roi_type, rect);
    }
    Frame::from_buffer(&frame().caps, &fixture.push(buffer))
}

#[test]
fn a_face_is_hidden_by_its_width_and_any_other_box_as_text() {
    const FACE: Roi = ("Face", (10, 4, 96, 110));
    for (listed, detected, [sigma, radius, block_size]) in [
        ("<10,10,100,40>", None, [20, 35, 40]),
        ("<10,10,30,100>", None, [15, 26, 30]),
        ("<10,10,4,4>", None, [3, 4, 16]),
        ("<-900,-900,9000,9000>", None, [60, 104, 120]),
        ("<10,10,20,20>,<900,10,90,90>", None, [10, 18, 20]),
        ("<0,0,2,2>", Some(FACE), [16, 28, 24]),
        // Small, and cut by the frame's edge.
        ("<0,0,2,2>", Some(("face", (10, 10, 20, 24))), [11, 19, 16]),
        ("<0,0,2,2>", Some(("face", (0, 0, 30, 120))), [14, 25, 21]),
        ("<0,0,2,2>", Some(("plate", FACE.1)), [48, 84, 96]),
        ("<0,0,90,28>", Some(FACE), [16, 28, 28]),
    ] {
        let in_pixels = detected.map_or(String::new(), |(_, (x, y, width, height))| {
            format!(",<{x},{y},{width},{height}>")
        });
        for (mode, name, value) in [
            ("gaussian", "sigma", sigma),
            ("box", "radius", radius),
            ("pixelate", "block-size", block_size),
        ] {
            let settings = format!("mode={mode} roi-type=* roi-margin=0 regions=<{listed}>");
            let mut fixture = Fixture::new(&settings, &frame().caps);
            let result = push(&mut fixture, 0, detected.as_slice());
            assert_eq!(
                strength(&fixture.element),
                f64::from(value),
                "{settings} {detected:?}"
            );
            let expected = format!("mode={mode} {name}={value} regions=<{listed}{in_pixels}>");
            assert_matches(&expected, &frame(), &result);
            assert_eq!(fixture.warnings(), [""; 0]);
        }
    }
}

#[test]
fn a_mask_or_a_missing_one_hides_a_face_that_fills_the_frame() {
    let frame = frame();
    let mask = mask((30, 19), 1);
    for (settings, expected) in [
        ("", "sigma=20"),
        ("mode=pixelate", "mode=pixelate block-size=30"),
    ] {
        let mut fixture = Fixture::new(settings, &frame.caps);
        for image in [Some(&mask), None] {
            let input = attach(
                &frame,
                frame.to_buffer(),
                image.map(|mask| (mask, mask.to_buffer())),
            );
            let result = Frame::from_buffer(&frame.caps, &fixture.push(input));
            let codes = image.map(|mask| &mask.components[0]);
            assert_matches_with_mask(expected, &frame, codes, &result);
        }
    }
}

#[test]
fn a_given_strength_a_whole_frame_and_inverted_regions_are_left_alone() {
    const BOX: &str = "regions=<<10,10,100,40>>";
    for (settings, expected) in [
        (format!("{BOX} sigma=3"), "sigma=3"),
        (format!("{BOX} mode=pixelate block-size=2"), ""),
        (format!("{BOX} mode=pixelate sigma=1"), "block-size=40"),
        (format!("{BOX} invert-regions=true"), "sigma=3"),
        (format!("{BOX} mode=disc"), "radius=3"),
        (String::new(), "sigma=3"),
    ] {
        let result = Fixture::new(&settings, &frame().caps).filter(&frame());
        assert_matches(&format!("{settings} {expected}"), &frame(), &result);
    }
}
