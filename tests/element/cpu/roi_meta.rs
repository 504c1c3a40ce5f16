//! Which region-of-interest metas count, and for how long.

use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;

use crate::both::regions::FILL_WHITE;
use crate::both::roi_meta::{FACE, OTHER_FACE, PLATE, RoiTest, WHOLE_FRAME, with_boxes};
use crate::support::{Fixture, Frame};

impl RoiTest {
    pub fn event(&mut self, event: gst::Event) {
        assert!(self.fixture.harness.push_event(event));
    }

    fn segment(&mut self, change: impl FnOnce(&mut gst::FormattedSegment<gst::ClockTime>)) {
        let mut segment = gst::FormattedSegment::new();
        change(&mut segment);
        self.event(gst::event::Segment::new(&segment));
    }
}

#[test]
fn a_fractional_margin_is_rounded_outwards_and_an_integer_one_is_exact() {
    for (margin, rect, grown) in [
        (0.07, (10, 20, 100, 10), (3, 19, 114, 12)),
        (0.001, (10, 20, 5, 5), (9, 19, 7, 7)),
        (4.0, (30, 20, 5, 2), (10, 12, 45, 18)),
    ] {
        RoiTest::new(&format!("roi-margin={margin}")).step(0, &[("face", rect)], &[("", grown)]);
    }
}

#[test]
fn roi_type_ignores_case_and_spaces_and_takes_lists() {
    for (typed, filtered) in [
        ("face", &[FACE][..]),
        (" FACE ", &[FACE]),
        ("Licence Plate", &[PLATE]),
        ("face,licence plate", &[FACE, PLATE]),
        ("face; licence plate;", &[FACE, PLATE]),
        ("*", &[FACE, PLATE]),
        ("fac", &[]),
        (" ", &[WHOLE_FRAME]),
    ] {
        let mut test = RoiTest::new("");
        test.fixture.element.set_property("roi-type", typed);
        test.step(0, &[FACE, PLATE], filtered);
    }
    RoiTest::new("").step(0, &[("Face", FACE.1)], &[FACE]);
    RoiTest::new("roi-type=cab,taxi").step(0, &[("cab,taxi", FACE.1)], &[FACE]);
}

#[test]
fn the_hold_counts_stream_time_in_either_direction() {
    let mut test = RoiTest::new("");
    test.step(1000, &[FACE], &[FACE]);
    test.segment(|segment| {
        segment.set_start(50.seconds());
        segment.set_stop(60.seconds());
        segment.set_rate(-4.0);
    });
    test.step(50_800, &[], &[FACE]);
    test.step(50_799, &[], &[]);
}

#[test]
fn frames_without_a_timestamp_count_by_the_frame_rate() {
    let mut test = RoiTest::new("roi-hold=100");
    test.step(None, &[FACE], &[FACE]);
    for _ in 0..3 {
        test.step(None, &[], &[FACE]);
    }
    test.step(None, &[], &[]);
}

#[test]
fn a_flush_clears_held_boxes() {
    let mut test = RoiTest::new("");
    test.step(0, &[FACE], &[FACE]);
    test.event(gst::event::FlushStart::new());
    test.event(gst::event::FlushStop::new(true));
    test.segment(|_| ());
    test.step(10, &[], &[]);
}

#[test]
fn boxes_are_held_from_frames_that_were_not_filtered() {
    let mut test = RoiTest::new("mode=none");
    test.step(0, &[FACE], &[]);
    test.fixture.set(FILL_WHITE);
    test.step(40, &[], &[FACE]);

    let late = gst::event::Qos::new(gst::QOSType::Underflow, 1.0, 0, 1100.mseconds());
    assert!(test.fixture.harness.push_upstream_event(late));
    let dropped = test.buffer(1000, &[OTHER_FACE]);
    test.fixture.harness.push(dropped).unwrap();
    assert!(test.fixture.harness.try_pull().is_none());
    test.step(1150, &[], &[OTHER_FACE]);
}

#[test]
fn a_stream_that_ends_without_a_match_gets_a_warning() {
    for (rois, expected) in [
        (&[][..], Some("had no boxes")),
        (&[PLATE], Some("\"licence plate\"")),
        (&[PLATE, FACE], None),
    ] {
        let mut test = RoiTest::new("");
        let input = test.buffer(0, rois);
        test.fixture.push(input);
        test.event(gst::event::Eos::new());
        let warnings = test.fixture.warnings();
        assert_eq!(warnings.len(), expected.iter().len());
        assert!((warnings.iter().zip(expected)).all(|(warning, part)| warning.contains(part)));
    }
}

#[test]
fn metas_stay_on_filtered_passed_and_converted_frames() {
    let frame = Frame::pattern("YUY2", (64, 48), 2);
    for roi_type in ["face", "cat"] {
        for accepted in ["video/x-raw", "video/x-raw,format=BGRx"] {
            let mut input = with_boxes(&frame, &[FACE, PLATE]);
            let buffer = input.make_mut();
            let mut face = buffer.meta_mut::<VideoRegionOfInterestMeta>().unwrap();
            face.set_id(7);
            face.add_param(gst::Structure::new_empty("detection"));
            let clock = gst::Caps::new_empty_simple("timestamp/x-ntp");
            gst::ReferenceTimestampMeta::add(buffer, &clock, 9.seconds(), None);
            gst_video::VideoCaptionMeta::add(
                buffer,
                gst_video::VideoCaptionType::Cea708Raw,
                b"abc",
            );

            let settings = format!("roi-type={roi_type}");
            let output =
                Fixture::with_output_caps(&settings, &frame.caps, accepted).push(input.clone());
            let describe = |buffer: &gst::Buffer| {
                let metas = buffer.iter_meta::<VideoRegionOfInterestMeta>();
                Vec::from_iter(metas.map(|m| (m.roi_type(), m.rect(), m.id(), m.params().count())))
            };
            assert_eq!(describe(&output), describe(&input));
            assert!(output.meta::<gst::ReferenceTimestampMeta>().is_some());
            assert!(output.meta::<gst_video::VideoCaptionMeta>().is_some());
        }
    }
}
