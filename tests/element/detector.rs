//! Boxes that arrive as region-of-interest metas.

use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;

use crate::regions::WHITEN;
use crate::support::{Picture, Rig, Stats, assert_matches};

type Found<'a> = (&'a str, (u32, u32, u32, u32));

const FACE: Found = ("face", (10, 20, 30, 15));
const OTHER_FACE: Found = ("face", (50, 5, 8, 8));
const PLATE: Found = ("licence plate", (2, 50, 20, 6));

/// The element on black frames, where whatever it filters turns white.
pub struct Scene {
    pub rig: Rig,
    picture: Picture,
}

impl Scene {
    pub fn new(settings: &str) -> Self {
        let picture = Picture::new("GRAY8", (128, 64), |_, _, _| 0.0);
        let settings = format!("{WHITEN} roi-type=face roi-margin=0 {settings}");
        let rig = Rig::new(&settings, &picture.caps);
        Self { rig, picture }
    }

    pub fn frame(&self, milliseconds: impl Into<Option<u64>>, found: &[Found]) -> gst::Buffer {
        let mut buffer = with_boxes(&self.picture, found);
        let time = milliseconds.into().map(gst::ClockTime::from_mseconds);
        buffer.make_mut().set_pts(time);
        buffer
    }

    /// Pushes `input`, and checks that exactly the `hidden` boxes were filtered.
    #[track_caller]
    pub fn hides(&mut self, input: gst::Buffer, hidden: &[Found]) {
        let expected = self.picture.map(|_, _, x, y| {
            let covers = |&(_, (left, top, width, height)): &Found| {
                (left..left + width).contains(&(x as u32))
                    && (top..top + height).contains(&(y as u32))
            };
            if hidden.iter().any(covers) {
                255.0
            } else {
                0.0
            }
        });
        let result = Picture::from_buffer(&self.picture.caps, &self.rig.push(input));
        assert!(result.components == expected.components, "not {hidden:?}");
    }

    #[track_caller]
    pub fn step(
        &mut self,
        milliseconds: impl Into<Option<u64>>,
        found: &[Found],
        hidden: &[Found],
    ) {
        self.hides(self.frame(milliseconds, found), hidden);
    }

    pub fn event(&mut self, event: gst::Event) {
        assert!(self.rig.harness.push_event(event));
    }

    fn segment(&mut self, change: impl FnOnce(&mut gst::FormattedSegment<gst::ClockTime>)) {
        let mut segment = gst::FormattedSegment::new();
        change(&mut segment);
        self.event(gst::event::Segment::new(&segment));
    }
}

const EVERYTHING: Found = ("", (0, 0, 128, 64));

fn with_boxes(picture: &Picture, found: &[Found]) -> gst::Buffer {
    let mut buffer = picture.to_buffer();
    for &(roi_type, rect) in found {
        VideoRegionOfInterestMeta::add(buffer.make_mut(), roi_type, rect);
    }
    buffer
}

#[test]
fn boxes_grow_by_their_margin_and_join_the_listed_regions() {
    for format in ["NV12", "I422_10LE", "P010_10LE", "YUY2", "BGRA"] {
        let picture = Picture::scene(format, (75, 61), 1);
        for style in ["", "region-shape=ellipse feather=5", "invert-regions=true"] {
            let settings = format!("sigma=5 roi-type=face regions=<<60,40,9,9>> {style}");
            let input = with_boxes(&picture, &[FACE, PLATE, OTHER_FACE]);
            let output = Rig::new(&settings, &picture.caps).push(input);
            assert_matches(
                &format!("{settings} regions=<<60,40,9,9>,<7,18,36,19>,<49,4,10,10>>"),
                &picture,
                &Picture::from_buffer(&picture.caps, &output),
            );
        }
    }
}

#[test]
fn a_margin_is_rounded_outwards_but_a_whole_one_is_not() {
    for (margin, rect, grown) in [
        (0.07, (10, 20, 100, 10), (3, 19, 114, 12)),
        (0.001, (10, 20, 5, 5), (9, 19, 7, 7)),
        (4.0, (30, 20, 5, 2), (10, 12, 45, 18)),
    ] {
        Scene::new(&format!("roi-margin={margin}")).step(0, &[("face", rect)], &[("", grown)]);
    }
}

#[test]
fn a_type_matches_however_it_is_typed() {
    for (typed, hidden) in [
        ("face", &[FACE][..]),
        (" FACE ", &[FACE]),
        ("Licence Plate", &[PLATE]),
        ("face,licence plate", &[FACE, PLATE]),
        ("face; licence plate;", &[FACE, PLATE]),
        ("*", &[FACE, PLATE]),
        ("fac", &[]),
        (" ", &[EVERYTHING]),
    ] {
        let mut scene = Scene::new("");
        scene.rig.element.set_property("roi-type", typed);
        scene.step(0, &[FACE, PLATE], hidden);
    }
    Scene::new("").step(0, &[("Face", FACE.1)], &[FACE]);
    Scene::new("roi-type=cab,taxi").step(0, &[("cab,taxi", FACE.1)], &[FACE]);
}

#[test]
fn boxes_from_careless_detectors_are_understood() {
    let left_of_frame = ("face", ((-5i32).cast_unsigned(), 3, 12, 4));
    Scene::new("").step(0, &[left_of_frame], &[("", (0, 3, 7, 4))]);
    let endless = ("face", (0, 0, u32::MAX, u32::MAX));
    Scene::new("roi-margin=4").step(0, &[endless], &[EVERYTHING]);
    Scene::new("feather=9").step(0, &[("face", (5, 5, 0, 9))], &[]);

    for roi_type in [std::ptr::null(), c"\xff".as_ptr()] {
        let (mut scene, (x, y, width, height)) = (Scene::new("roi-type=*"), FACE.1);
        let mut input = scene.frame(0, &[]);
        // SAFETY: the buffer is writable, and the type may be null or any C string.
        unsafe {
            let buffer = input.make_mut().as_mut_ptr();
            let add = gst_video::ffi::gst_buffer_add_video_region_of_interest_meta;
            add(buffer, roi_type, x, y, width, height);
        }
        scene.hides(input, &[FACE]);
    }
}

#[test]
fn a_frame_without_a_box_never_reaches_the_gpu_unless_inverted() {
    let mut scene = Scene::new("");
    let input = scene.frame(0, &[PLATE]);
    assert_eq!(scene.rig.push(input.clone()).as_ptr(), input.as_ptr());
    assert_eq!(Stats::of(&scene.rig.element).frames, 0);

    scene.rig.set("invert-regions=true");
    scene.step(40, &[PLATE], &[EVERYTHING]);
}

#[test]
fn each_box_is_held_for_its_own_time() {
    let mut scene = Scene::new("");
    scene.step(1000, &[FACE], &[FACE]);
    scene.step(1100, &[OTHER_FACE], &[FACE, OTHER_FACE]);
    scene.step(1200, &[], &[FACE, OTHER_FACE]);
    scene.step(1201, &[], &[OTHER_FACE]);
    scene.step(1250, &[OTHER_FACE], &[OTHER_FACE]);
    scene.step(1450, &[], &[OTHER_FACE]);
    scene.step(1451, &[], &[]);

    scene.rig.set("roi-hold=0");
    scene.step(2000, &[FACE], &[FACE]);
    scene.step(2000, &[], &[]);
}

#[test]
fn the_hold_counts_stream_time_in_either_direction() {
    let mut scene = Scene::new("");
    scene.step(1000, &[FACE], &[FACE]);
    scene.segment(|segment| {
        segment.set_start(50.seconds());
        segment.set_stop(60.seconds());
        segment.set_rate(-4.0);
    });
    scene.step(50_800, &[], &[FACE]);
    scene.step(50_799, &[], &[]);
}

#[test]
fn frames_without_a_time_count_by_the_frame_rate() {
    let mut scene = Scene::new("roi-hold=100");
    scene.step(None, &[FACE], &[FACE]);
    for _ in 0..3 {
        scene.step(None, &[], &[FACE]);
    }
    scene.step(None, &[], &[]);
}

#[test]
fn a_flush_forgets_the_boxes() {
    let mut scene = Scene::new("");
    scene.step(0, &[FACE], &[FACE]);
    scene.event(gst::event::FlushStart::new());
    scene.event(gst::event::FlushStop::new(true));
    scene.segment(|_| ());
    scene.step(10, &[], &[]);
}

#[test]
fn boxes_are_held_from_frames_that_were_not_filtered() {
    let mut scene = Scene::new("mode=none");
    scene.step(0, &[FACE], &[]);
    scene.rig.set(WHITEN);
    scene.step(40, &[], &[FACE]);

    let late = gst::event::Qos::new(gst::QOSType::Underflow, 1.0, 0, 1100.mseconds());
    assert!(scene.rig.harness.push_upstream_event(late));
    let dropped = scene.frame(1000, &[OTHER_FACE]);
    scene.rig.harness.push(dropped).unwrap();
    assert!(scene.rig.harness.try_pull().is_none());
    scene.step(1150, &[], &[OTHER_FACE]);
}

#[test]
fn held_boxes_follow_a_change_of_size() {
    let mut scene = Scene::new("");
    scene.step(0, &[FACE], &[FACE]);
    scene.picture = Picture::new("GRAY8", (256, 32), |_, _, _| 0.0);
    scene.rig.harness.set_src_caps(scene.picture.caps.clone());
    scene.step(40, &[], &[("", (20, 10, 60, 8))]);
}

#[test]
fn past_the_limit_on_boxes_whole_frames_are_filtered() {
    let dots: Vec<Found> = (0..4097)
        .map(|i| ("face", (i % 128, i / 128, 1, 1)))
        .collect();
    let (within, last) = dots.split_at(4096);
    let mut scene = Scene::new("");
    for time in [0, 40] {
        scene.step(time, within, &[("", (0, 0, 128, 32))]);
    }
    assert!(scene.rig.warnings().is_empty());

    scene.step(80, last, &[EVERYTHING]);
    scene.step(280, &[], &[EVERYTHING]);
    scene.step(281, &[FACE], &[FACE]);
    scene.rig.set("invert-regions=true");
    scene.step(320, &dots, &[EVERYTHING]);
    let warnings = scene.rig.warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("4096")));
}

#[test]
fn a_stream_that_ends_without_a_match_gets_a_warning() {
    for (found, complaint) in [
        (&[][..], Some("had no boxes")),
        (&[PLATE], Some("\"licence plate\"")),
        (&[PLATE, FACE], None),
    ] {
        let mut scene = Scene::new("");
        let input = scene.frame(0, found);
        scene.rig.push(input);
        scene.event(gst::event::Eos::new());
        let warnings = scene.rig.warnings();
        assert_eq!(warnings.len(), complaint.iter().len());
        assert!((warnings.iter().zip(complaint)).all(|(warning, part)| warning.contains(part)));
    }
}

#[test]
fn metas_stay_on_filtered_passed_and_converted_frames() {
    let picture = Picture::scene("YUY2", (64, 48), 2);
    for roi_type in ["face", "cat"] {
        for accepted in ["video/x-raw", "video/x-raw,format=BGRx"] {
            let mut input = with_boxes(&picture, &[FACE, PLATE]);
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
            let output = Rig::into_caps(&settings, &picture.caps, accepted).push(input.clone());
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
