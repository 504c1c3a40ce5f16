//! Pictures that are higher than an effect reaches, so that no back end can hold all it needs.

use crate::support::{LONG_CHAINS, Picture, check};

#[test]
fn long_chains_of_steps_match_the_reference() {
    let formats = [
        "NV12",
        "RGBA",
        "GRAY8",
        "P010_10LE",
        "YUY2,interlace-mode=interleaved",
    ];
    for (seed, format) in (0..).zip(formats) {
        let picture = Picture::scene(format, (21, 701), seed);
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
