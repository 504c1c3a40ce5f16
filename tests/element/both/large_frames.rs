//! Frames so tall or so wide that a back end must process them in parts.

use crate::support::{EFFECTS, Frame, LONG_CHAINS, check};

#[test]
fn long_chains_of_steps_match_the_reference() {
    let formats = [
        "NV12",
        "RGBA",
        "GRAY8",
        "ARGB64",
        "P010_10LE",
        "YUY2,interlace-mode=interleaved",
    ];
    for (seed, format) in (0..).zip(formats) {
        let frame = Frame::pattern(format, (13, 501), seed);
        for settings in LONG_CHAINS {
            check(settings, &frame);
        }
    }
}

#[test]
fn rows_that_no_region_touches_may_be_skipped() {
    let frame = Frame::pattern("I420", (24, 700), 1);
    let regions = "regions=<<2,5,9,3>,<6,15,9,2>,<0,60,24,1>,<3,300,9,40>,<8,690,30,30>>";
    for settings in LONG_CHAINS {
        check(&format!("{settings} {regions}"), &frame);
    }
}

#[test]
fn the_widest_frames_have_no_seams() {
    let regions = "regions=<<900,-3,9000,7>,<12000,1,400,3>> region-shape=ellipse feather=300";
    let formats = ["NV12", "RGBA", "YUY2", "RGB", "I420_10LE"];
    let chains = [
        "sigma=25",
        "mode=box radius=9 iterations=3",
        "mode=dual iterations=4",
    ];
    for (seed, settings) in (0..).zip(EFFECTS.iter().chain(&chains)) {
        let frame = Frame::pattern(formats[seed % 5], (16381, 9), seed as u64);
        check(&format!("{settings} {}", ["", regions][seed % 2]), &frame);
    }
}
