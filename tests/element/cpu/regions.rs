//! How the `regions` property is read, and filtering in place.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use gst::prelude::*;

use crate::both::regions::{FILL_WHITE, REGIONS, list};
use crate::support::{Fixture, Frame, Stats, assert_matches};

#[test]
fn regions_outside_the_frame_pass_the_buffer_through() {
    let frame = Frame::pattern("NV12", (40, 30), 6);
    let mut fixture = Fixture::new("regions=<<40,0,9,9>,<0,-9,9,9>>", &frame.caps);
    let input = frame.to_buffer();
    assert_eq!(fixture.push(input.clone()).as_ptr(), input.as_ptr());
    assert_eq!(Stats::of(&fixture.element).frames, 0);
}

#[test]
fn a_malformed_entry_stops_the_stream_and_is_named() {
    let frame = Frame::pattern("NV12", (40, 30), 7);
    for (regions, expected) in [
        (
            "<<1,2,3,4>,<5,6,7>>",
            "Entry 2 of regions, <5,6,7>, is not four",
        ),
        (
            "<<1,2,3,4,5>>",
            "Entry 1 of regions, <1,2,3,4,5>, is not four",
        ),
        ("<<1,2,3.5,4>>", "<1,2,3.5,4>, is not four"),
        ("<<1,2,3.0,4>>", "<1,2,3.0,4>, is not four"),
        ("<<1,2,wide,4>>", "<1,2,wide,4>, is not four"),
        ("<<1,2,(gint64)5000000000,4>>", "5000000000,4>, is not four"),
        ("<<>>", "<>, is not four"),
        ("<1,2,3,4>", "Entry 1 of regions, 1, is not four"),
        ("<<1,2,0,4>>", "<1,2,0,4>, has no positive size"),
        ("<<1,2,3,-4>>", "<1,2,3,-4>, has no positive size"),
    ] {
        // It is an error even after a valid list, and in a mode that filters nothing.
        for mode in ["gaussian", "none"] {
            let mut fixture = Fixture::new(&format!("mode={mode} {REGIONS}"), &frame.caps);
            fixture.filter(&frame);
            fixture.set(&format!("regions={regions}"));
            let error = fixture.expect_error(frame.to_buffer());
            assert!(error.contains(expected), "{error}");
        }
    }
}

#[test]
fn a_list_may_have_spaces_and_any_integer_type() {
    let frame = Frame::pattern("NV12", (40, 30), 8);
    for typed in [
        "< < 5, 3, 21, 14 > >",
        "<<(uint)5,(gint64)3,(guint64)21,(int)14>>",
    ] {
        let mut fixture = Fixture::new("", &frame.caps);
        fixture.element.set_property_from_str("regions", typed);
        assert_matches("regions=<<5,3,21,14>>", &frame, &fixture.filter(&frame));
    }
}

#[test]
fn each_frame_sees_one_whole_list_while_another_thread_replaces_it() {
    let black = Frame::new("GRAY8", (32, 2), |_, _, _| 0.0);
    let row_of_dots = |y| list((0..32).map(|x| [x, y, 1, 1]));
    let mut fixture = Fixture::new(FILL_WHITE, &black.caps);
    let element = fixture.element.clone();
    let done = AtomicBool::new(false);
    element.set_property("regions", row_of_dots(0));

    let frames: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            for turn in (0..1_000_000).take_while(|_| !done.load(Ordering::Relaxed)) {
                element.set_property("regions", row_of_dots(turn % 2));
            }
        });
        let frames = (0..200)
            .map(|_| fixture.filter(&black).components)
            .collect();
        done.store(true, Ordering::Relaxed);
        frames
    });
    let whole = [0, 1].map(|row| black.map(|_, _, _, y| if y == row { 255.0 } else { 0.0 }));
    let seen = whole.map(|whole| frames.iter().filter(|&f| *f == whole.components).count());
    assert_eq!(seen[0] + seen[1], frames.len());
}

#[test]
fn the_cpu_filters_a_small_region_in_place_only_if_nobody_shares_the_frame() {
    let frame = Frame::pattern("NV12", (640, 96), 1);
    let settings = "sigma=9 regions=<<300,30,40,20>>";
    let mut fixture = Fixture::new(settings, &frame.caps);
    let mut is_in_place = |input: gst::Buffer| {
        let address = input.map_readable().unwrap().as_ptr();
        let output = fixture.push(input);
        assert_matches(settings, &frame, &Frame::from_buffer(&frame.caps, &output));
        output.map_readable().unwrap().as_ptr() == address
    };
    let kept = frame.to_system_buffer();
    // The first shares the buffer, and the second its memory.
    assert!(!is_in_place(kept.clone()) && !is_in_place(kept.copy()));
    assert!(Frame::from_buffer(&frame.caps, &kept).components == frame.components);
    assert!(is_in_place(kept));
}

#[test]
fn the_bytes_of_an_output_do_not_depend_on_whether_its_input_was_writable() {
    for (format, size, cut) in [
        ("I420", (854, 96), 0),
        ("RGB", (854, 96), 2),
        ("NV12,interlace-mode=interleaved", (720, 102), 720),
        ("NV12", (640, 96), 0),
    ] {
        let frame = Frame::pattern(format, size, 1);
        let input = || {
            // With a meta, a buffer may end at its last sample.
            let mut buffer = frame.to_system_buffer();
            let info = &frame.info;
            crate::support::add_video_meta(&mut buffer, info, size.1, info.offset(), info.stride());
            buffer.make_mut().set_size(info.size() - cut);
            buffer
        };
        let mut fixture = Fixture::new("regions=<<300,30,40,20>>", &frame.caps);
        let kept = input();
        let [own, shared] = [input(), kept.clone()]
            .map(|input| fixture.push(input).map_readable().unwrap().to_vec());
        assert!(own == shared, "{format}");
    }
}

#[test]
fn regions_and_the_feather_scale_from_the_reference_height() {
    let frame = Frame::pattern("I420", (96, 54), 1);
    let settings = "sigma=4 regions=<<210,100,400,305>> feather=120 reference-height=1080";
    let result = Fixture::new(settings, &frame.caps).filter(&frame);
    assert_matches("sigma=4 regions=<<10,5,21,16>> feather=6", &frame, &result);
}
