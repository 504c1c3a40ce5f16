//! Frames so wide that the CPU computes them in vertical strips.

use fastrand::Rng;

use crate::both::conversion::converting_to;
use crate::support::{FORMATS, Frame, check};

#[test]
fn a_strip_may_begin_and_end_anywhere() {
    let effects = ["sigma=3.5", "mode=box radius=6", "mode=outline", "sigma=6"];
    for seed in 0..64 {
        let rng = &mut Rng::with_seed(seed);
        // Planes of half the width have the shortest blocks.
        let any_format = rng.choice(FORMATS).unwrap();
        let format = rng.choice(["I420", any_format]).unwrap();
        let frame = Frame::pattern(format, (rng.u32(11000..16384), 2), seed);
        let settings = effects[seed as usize % effects.len()];
        let unconverted = check(settings, &frame);
        let converted = converting_to(settings, &frame, "BGRx").filter(&frame);
        let in_turn = converting_to("mode=none", &frame, "BGRx").filter(&unconverted);
        assert!(converted.components == in_turn.components, "seed {seed}");
    }
}
