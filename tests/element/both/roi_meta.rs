//! The pixels under boxes that arrive as region-of-interest metas.

use gst_video::VideoRegionOfInterestMeta;

use crate::both::regions::FILL_WHITE;
use crate::support::{Fixture, Frame, Stats, assert_matches};

pub type Roi<'a> = (&'a str, (u32, u32, u32, u32));

pub const FACE: Roi = ("face", (10, 20, 30, 15));
pub const OTHER_FACE: Roi = ("face", (50, 5, 8, 8));
pub const PLATE: Roi = ("licence plate", (2, 50, 20, 6));

/// The element set to fill with white, on black frames, so that the output shows what was filtered.
pub struct RoiTest {
    pub fixture: Fixture,
    frame: Frame,
}

impl RoiTest {
    pub fn new(settings: &str) -> Self {
        let frame = Frame::new("GRAY8", (128, 64), |_, _, _| 0.0);
        let settings = format!("{FILL_WHITE} roi-type=face roi-margin=0 {settings}");
        let fixture = Fixture::new(&settings, &frame.caps);
        Self { fixture, frame }
    }

    pub fn buffer(&self, milliseconds: impl Into<Option<u64>>, rois: &[Roi]) -> gst::Buffer {
        let mut buffer = with_boxes(&self.frame, rois);
        let time = milliseconds.into().map(gst::ClockTime::from_mseconds);
        buffer.make_mut().set_pts(time);
        buffer
    }

    /// Pushes `input`, and checks that exactly the boxes `filtered` were filtered.
    #[track_caller]
    pub fn assert_filters(&mut self, input: gst::Buffer, filtered: &[Roi]) {
        let expected = self.frame.map(|_, _, x, y| {
            let covers = |&(_, (left, top, width, height)): &Roi| {
                (left..left + width).contains(&(x as u32))
                    && (top..top + height).contains(&(y as u32))
            };
            if filtered.iter().any(covers) {
                255.0
            } else {
                0.0
            }
        });
        let result = Frame::from_buffer(&self.frame.caps, &self.fixture.push(input));
        assert!(result.components == expected.components, "not {filtered:?}");
    }

    #[track_caller]
    pub fn step(&mut self, milliseconds: impl Into<Option<u64>>, rois: &[Roi], filtered: &[Roi]) {
        self.assert_filters(self.buffer(milliseconds, rois), filtered);
    }
}

pub const WHOLE_FRAME: Roi = ("", (0, 0, 128, 64));

pub fn with_boxes(frame: &Frame, rois: &[Roi]) -> gst::Buffer {
    let mut buffer = frame.to_buffer();
    for &(roi_type, rect) in rois {
        VideoRegionOfInterestMeta::add(buffer.make_mut(), roi_type, rect);
    }
    buffer
}

#[test]
fn boxes_grow_by_their_margin_and_join_the_listed_regions() {
    for format in ["NV12", "I422_10LE", "P010_10LE", "YUY2", "BGRA"] {
        let frame = Frame::pattern(format, (75, 61), 1);
        for style in ["", "region-shape=ellipse feather=5", "invert-regions=true"] {
            let settings = format!("sigma=5 roi-type=face regions=<<60,40,9,9>> {style}");
            let input = with_boxes(&frame, &[FACE, PLATE, OTHER_FACE]);
            let output = Fixture::new(&settings, &frame.caps).push(input);
            assert_matches(
                &format!("{settings} regions=<<60,40,9,9>,<7,18,36,19>,<49,4,10,10>>"),
                &frame,
                &Frame::from_buffer(&frame.caps, &output),
            );
        }
    }
}

#[test]
fn out_of_range_boxes_and_invalid_types_are_tolerated() {
    let left_of_frame = ("face", ((-5i32).cast_unsigned(), 3, 12, 4));
    RoiTest::new("").step(0, &[left_of_frame], &[("", (0, 3, 7, 4))]);
    let endless = ("face", (0, 0, u32::MAX, u32::MAX));
    RoiTest::new("roi-margin=4").step(0, &[endless], &[WHOLE_FRAME]);
    RoiTest::new("feather=9").step(0, &[("face", (5, 5, 0, 9))], &[]);

    for roi_type in [std::ptr::null(), c"\xff".as_ptr()] {
        let (mut test, (x, y, width, height)) = (RoiTest::new("roi-type=*"), FACE.1);
        let mut input = test.buffer(0, &[]);
        // SAFETY: the buffer is writable, and the type may be null or any C string.
        unsafe {
            let buffer = input.make_mut().as_mut_ptr();
            let add = gst_video::ffi::gst_buffer_add_video_region_of_interest_meta;
            add(buffer, roi_type, x, y, width, height);
        }
        test.assert_filters(input, &[FACE]);
    }
}

#[test]
fn a_frame_without_a_box_never_reaches_the_gpu_unless_inverted() {
    let mut test = RoiTest::new("");
    let input = test.buffer(0, &[PLATE]);
    assert_eq!(test.fixture.push(input.clone()).as_ptr(), input.as_ptr());
    assert_eq!(Stats::of(&test.fixture.element).frames, 0);

    test.fixture.set("invert-regions=true");
    test.step(40, &[PLATE], &[WHOLE_FRAME]);
}

#[test]
fn each_box_is_held_for_its_own_time() {
    let mut test = RoiTest::new("");
    test.step(1000, &[FACE], &[FACE]);
    test.step(1100, &[OTHER_FACE], &[FACE, OTHER_FACE]);
    test.step(1200, &[], &[FACE, OTHER_FACE]);
    test.step(1201, &[], &[OTHER_FACE]);
    test.step(1250, &[OTHER_FACE], &[OTHER_FACE]);
    test.step(1450, &[], &[OTHER_FACE]);
    test.step(1451, &[], &[]);

    test.fixture.set("roi-hold=0");
    test.step(2000, &[FACE], &[FACE]);
    test.step(2000, &[], &[]);
}

#[test]
fn held_boxes_follow_a_change_of_size() {
    let mut test = RoiTest::new("");
    test.step(0, &[FACE], &[FACE]);
    test.frame = Frame::new("GRAY8", (256, 32), |_, _, _| 0.0);
    test.fixture.harness.set_src_caps(test.frame.caps.clone());
    test.step(40, &[], &[("", (20, 10, 60, 8))]);
}

#[test]
fn past_the_limit_on_boxes_whole_frames_are_filtered() {
    let dots: Vec<Roi> = (0..4097)
        .map(|i| ("face", (i % 128, i / 128, 1, 1)))
        .collect();
    let (within, last) = dots.split_at(4096);
    let mut test = RoiTest::new("");
    for time in [0, 40] {
        test.step(time, within, &[("", (0, 0, 128, 32))]);
    }
    assert!(test.fixture.warnings().is_empty());

    test.step(80, last, &[WHOLE_FRAME]);
    test.step(280, &[], &[WHOLE_FRAME]);
    test.step(281, &[FACE], &[FACE]);
    test.fixture.set("invert-regions=true");
    test.step(320, &dots, &[WHOLE_FRAME]);
    let warnings = test.fixture.warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("4096")));
}
