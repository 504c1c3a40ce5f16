//! How `rustpostfxmask` reads a mask and attaches it.

use crate::both::masks::{attach, mask, masked};
use crate::support::{FORMATS, Fixture, Frame};

#[test]
fn a_mask_counts_from_black_to_white_in_its_range_and_by_its_opacity() {
    let frame = Frame::new("GRAY8", (40, 24), |_, _, _| 0.0);
    let ranges = [("2:4:5:4", [16.0, 235.0]), ("1:4:5:4", [0.0, 255.0])];
    for (seed, format) in (0..).zip(FORMATS) {
        for (colorimetry, [black, white]) in ranges {
            let mut mask = Frame::pattern(
                &format!("{format},colorimetry={colorimetry}"),
                (40, 24),
                seed,
            );
            if mask.info.is_rgb() {
                mask = Frame::pattern(format, (40, 24), seed);
            }
            let mut fixture = Fixture::new("mode=fill fill-color=0xffffffff", &frame.caps);
            let result = Frame::from_buffer(&frame.caps, &fixture.push(masked(&frame, &mask)));
            let max = mask.max_code();
            result.components[0].map(|level, x, y| {
                let at = |component: usize| mask.components[component].at(x, y);
                let luma = if mask.info.is_rgb() {
                    (0.2126 * at(0) + 0.7152 * at(1) + 0.0722 * at(2)) / max
                } else if black == 0.0 {
                    at(0) / max
                } else {
                    (at(0) * 256.0 / (max + 1.0) - black) / (white - black)
                };
                let opacity = if mask.info.has_alpha() {
                    at(3) / max
                } else {
                    1.0
                };
                let expected = 255.0 * luma.clamp(0.0, 1.0) * opacity;
                let allowed = if expected % 255.0 == 0.0 { 0.0 } else { 1.5 };
                assert!(
                    (level - expected).abs() <= allowed,
                    "{}: {level}, not {expected}",
                    mask.caps
                );
                level
            });
        }
    }
}

#[test]
fn the_video_buffer_is_passed_on_without_a_copy() {
    let frame = Frame::pattern("NV12", (16, 8), 14);
    let mask = mask((4, 4), 15);
    let buffer = frame.to_buffer();
    let address = buffer.as_ptr();
    assert_eq!(
        attach(&frame, buffer, Some((&mask, mask.to_buffer()))).as_ptr(),
        address
    );
}
