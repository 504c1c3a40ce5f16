//! Pictures that are so high or so wide that a back end must take them in parts.

use crate::support::{EFFECTS, LONG_CHAINS, Picture, check};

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
        let picture = Picture::scene(format, (13, 501), seed);
        for settings in LONG_CHAINS {
            check(settings, &picture);
        }
    }
}

#[test]
fn rows_that_no_region_touches_may_be_skipped() {
    let picture = Picture::scene("I420", (24, 700), 1);
    let regions = "regions=<<2,5,9,3>,<6,15,9,2>,<0,60,24,1>,<3,300,9,40>,<8,690,30,30>>";
    for settings in LONG_CHAINS {
        check(&format!("{settings} {regions}"), &picture);
    }
}

#[test]
fn the_widest_pictures_have_no_seams() {
    let regions = "regions=<<900,-3,9000,7>,<12000,1,400,3>> region-shape=ellipse feather=300";
    let formats = ["NV12", "RGBA", "YUY2", "RGB", "I420_10LE"];
    let chains = [
        "sigma=25",
        "mode=box radius=9 iterations=3",
        "mode=dual iterations=4",
    ];
    for (seed, settings) in (0..).zip(EFFECTS.iter().chain(&chains)) {
        let picture = Picture::scene(formats[seed % 5], (16381, 9), seed as u64);
        check(&format!("{settings} {}", ["", regions][seed % 2]), &picture);
    }
}
