//! The `regions` property: shapes, pixels outside them, and invalid lists.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use gst::prelude::*;

use crate::support::{EFFECTS, FORMATS, Fixture, Frame, Stats, assert_matches, check};

/// Regions at odd coordinates: two that overlap, and two that cross the frame's borders.
const REGIONS: &str = "regions=<<5,3,21,14>,<19,9,16,18>,<-6,25,15,30>,<43,-4,20,11>>";

const STYLES: [&str; 4] = [
    "region-shape=rectangle",
    "region-shape=ellipse feather=4.5",
    "region-shape=ellipse invert-regions=true",
    "feather=3 invert-regions=true",
];

/// Makes every pixel white.
pub const FILL_WHITE: &str = "mode=fill fill-color=0xffffffff";

fn list(regions: impl IntoIterator<Item = [i32; 4]>) -> gst::Array {
    gst::Array::new(regions.into_iter().map(gst::Array::new))
}

#[test]
fn every_effect_is_confined_to_its_regions_in_every_format() {
    for (index, format) in FORMATS.iter().enumerate() {
        let frame = Frame::pattern(format, (53, 37), 1);
        // The styles rotate, so that each effect is tested with each style in some format.
        for (effect, style) in EFFECTS.iter().zip(STYLES.iter().cycle().skip(index)) {
            check(&format!("{effect} {REGIONS} {style}"), &frame);
        }
    }
}

#[test]
fn regions_count_rows_of_the_frame_in_both_fields() {
    for format in ["I420", "P010_10LE", "YUY2", "RGBA"] {
        for height in [1, 2, 3, 6, 37, 38, 40] {
            let format = format!("{format},interlace-mode=interleaved");
            let frame = Frame::pattern(&format, (53, height), 2);
            for style in STYLES {
                check(&format!("{REGIONS} {style}"), &frame);
            }
        }
    }
}

#[test]
fn a_feather_fades_by_smoothstep_from_the_pixels_centre() {
    let black = Frame::new("GRAY8", (9, 1), |_, _, _| 0.0);
    let row = |style| {
        let result = check(&format!("{FILL_WHITE} regions=<<0,0,3,1>> {style}"), &black);
        result.components[0].values.clone()
    };
    let faded = [255, 255, 255, 244, 174, 81, 11, 0, 0].map(f64::from);
    assert_eq!(row("feather=4"), faded);
    assert_eq!(row("feather=4 region-shape=ellipse"), faded);
    assert_eq!(
        row("feather=4 invert-regions=true"),
        faded.map(|v| 255.0 - v)
    );
}

#[test]
fn one_pixel_takes_its_whole_chroma_sample() {
    let green = Frame::new("I420", (4, 4), |_, _, _| 0.0);
    let result = check(&format!("{FILL_WHITE} regions=<<3,1,1,1>>"), &green);
    assert_eq!(result.components[1].values, [0.0, 128.0, 0.0, 0.0]);
}

#[test]
fn the_outline_of_a_large_ellipse_is_right_to_the_pixel() {
    let black = Frame::new("GRAY8", (1024, 512), |_, _, _| 0.0);
    let mut fixture = Fixture::new(&format!("{FILL_WHITE} region-shape=ellipse"), &black.caps);
    // Each ellipse has a pixel so near its outline that 32-bit floats put it on the wrong side.
    for region in ["1,1,1012,495", "-300,-200,4015,3018", "-900,-900,8158,8164"] {
        let regions = format!("regions=<<{region}>>");
        fixture.set(&regions);
        let settings = format!("{FILL_WHITE} region-shape=ellipse {regions}");
        assert_matches(&settings, &black, &fixture.filter(&black));
    }
}

#[test]
fn extreme_regions_and_feathers_match_the_reference() {
    let frame = Frame::pattern("NV12", (40, 30), 3);
    for regions in [
        "<<0,0,2147483647,2147483647>>",
        "<<-2147483640,7,2147483647,9>>",
        "<<2147483647,-2147483648,2147483647,1>>",
        "<<-30,10,28,5>,<45,35,1,1>>",
        "<<20,15,1,1>>",
    ] {
        for feather in [0.0, 1e-40, 1e-3, 9.0, 1024.0] {
            check(&format!("regions={regions} feather={feather}"), &frame);
        }
    }
    for regions in ["<<20,15,1,1>>", "<<-1000000000,9,2000000000,7>>"] {
        for feather in [0.0, 1e-3, 9.0, 1024.0] {
            let style = format!("region-shape=ellipse feather={feather}");
            check(&format!("regions={regions} {style}"), &frame);
        }
    }
}

#[test]
fn even_unused_bits_are_unchanged_outside_the_regions() {
    // These formats have padding bytes, padding bits, or colour under an alpha of zero.
    for format in ["BGRx", "xRGB", "P010_10LE", "I420_10LE", "Y210", "RGBA"] {
        let frame = Frame::new(format, (32, 16), |_, _, _| 0.0);
        let mut rng = fastrand::Rng::with_seed(4);
        let noise = (0..frame.info.size()).map(|_| rng.u8(..) * rng.u8(..2));
        let input: Vec<u8> = noise.collect();
        let mut fixture = Fixture::new("regions=<<0,0,32,2>>", &frame.caps);
        let output = fixture.push(gst::Buffer::from_slice(input.clone()));
        let output = output.map_readable().unwrap();

        let ends = frame.info.offset()[1..].iter().copied();
        for (plane, end) in ends.chain([input.len()]).enumerate() {
            let (start, stride) = (frame.info.offset()[plane], frame.info.stride()[plane]);
            let below = start + stride as usize * if plane == 0 { 2 } else { 1 };
            assert_ne!(output[start..below], input[start..below], "{format}");
            assert_eq!(output[below..end], input[below..end], "{format}");
        }
    }
}

#[test]
fn without_a_list_the_whole_frame_is_filtered_even_if_inverted() {
    let frame = Frame::pattern("NV12", (40, 30), 5);
    let whole = check("", &frame).components;
    for settings in ["invert-regions=true", "regions=<> roi-type= feather=9"] {
        assert_eq!(check(settings, &frame).components, whole);
    }
}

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
fn every_region_up_to_the_limit_counts_and_one_more_is_refused() {
    let black = Frame::new("GRAY8", (64, 32), |_, _, _| 0.0);
    let dots = |count| list((0..count).map(|i| [i % 32 * 2, i / 32, 1, 1]));
    let mut fixture = Fixture::new(FILL_WHITE, &black.caps);
    fixture.element.set_property("regions", dots(1024));
    let stripes = black.map(|_, _, x, _| if x % 2 == 0 { 255.0 } else { 0.0 });
    assert_eq!(fixture.filter(&black).components, stripes.components);

    fixture.element.set_property("regions", dots(1025));
    let error = fixture.expect_error(black.to_buffer());
    assert!(error.contains("1025") && error.contains("1024"), "{error}");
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
    let (element, done) = (fixture.element.clone(), AtomicBool::new(false));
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
    let (frame, settings) = (
        Frame::pattern("NV12", (640, 96), 1),
        "sigma=9 regions=<<300,30,40,20>>",
    );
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
    assert_eq!(is_in_place(kept), crate::BACKEND == "cpu");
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
            let (mut buffer, info) = (frame.to_system_buffer(), &frame.info);
            crate::support::add_video_meta(&mut buffer, info, size.1, info.offset(), info.stride());
            buffer.make_mut().set_size(info.size() - cut);
            buffer
        };
        let (mut fixture, kept) = (
            Fixture::new("regions=<<300,30,40,20>>", &frame.caps),
            input(),
        );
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
