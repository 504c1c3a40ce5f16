//! The `regions` property: shapes, and the pixels outside them.

use gst::prelude::*;

use crate::support::{EFFECTS, FORMATS, Fixture, Frame, assert_matches, check};

/// Regions at odd coordinates: two that overlap, and two that cross the frame's borders.
pub const REGIONS: &str = "regions=<<5,3,21,14>,<19,9,16,18>,<-6,25,15,30>,<43,-4,20,11>>";

const STYLES: [&str; 4] = [
    "region-shape=rectangle",
    "region-shape=ellipse feather=4.5",
    "region-shape=ellipse invert-regions=true",
    "feather=3 invert-regions=true",
];

/// Makes every pixel white.
pub const FILL_WHITE: &str = "mode=fill fill-color=0xffffffff";

pub fn list(regions: impl IntoIterator<Item = [i32; 4]>) -> gst::Array {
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
            let start = frame.info.offset()[plane];
            let stride = frame.info.stride()[plane];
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
