//! The passes that filter a frame together with its weights, as a wide blur with `isolate` does.

use crate::support::{FORMATS, Frame, check};

const AROUND_OVAL: &str =
    "isolate=true regions=<<21,9,40,27>> region-shape=ellipse feather=5 invert-regions=true";

#[test]
fn every_format_is_isolated_in_a_wide_blur() {
    let interlaced = "NV12,interlace-mode=interleaved";
    for (seed, format) in (0..).zip(FORMATS.iter().chain([&interlaced])) {
        let frame = Frame::pattern(format, (83, 47), seed);
        check(&format!("sigma=7 {AROUND_OVAL}"), &frame);
    }
}

/// The least reduction takes the most of a tile's memory.
#[test]
fn a_row_of_many_tiles_is_isolated() {
    let frame = Frame::pattern("YUY2", (1301, 24), 1);
    for effect in [
        "sigma=4.1",
        "sigma=31 spread-y=0.1",
        "sigma=20 graded=true",
        "mode=dual spacing=4",
        "mode=pixelate block-size=2",
    ] {
        let regions = "regions=<<200,3,130,9>,<500,9,600,30>> feather=30";
        check(&format!("{effect} isolate=true {regions}"), &frame);
    }
}

/// Both terms of the quotient are tiny there, and 16 bits would not hold them.
#[test]
fn a_flat_frame_stays_flat_where_little_of_the_mask_is_in_reach() {
    let frame = Frame::new("NV12", (160, 120), |_, _, _| 201.0);
    for sigma in [5, 16, 60] {
        let settings = format!("sigma={sigma} isolate=true regions=<<71,51,1,1>> feather=2");
        assert_eq!(check(&settings, &frame).components, frame.components);
    }
}
