//! `mode=fill`, and the colour of pixels that end up transparent.

use crate::reference;
use crate::support::{FORMATS, Fixture, Frame, assert_matches, blurs, check};

#[test]
fn an_opaque_fill_leaves_nothing_of_the_source_in_any_component() {
    for format in FORMATS.iter().chain(&["A420", "A444_10LE", "GBRA_12LE"]) {
        let [first, second] = [1, 2].map(|seed| {
            let frame = Frame::pattern(format, (37, 21), seed);
            let result =
                Fixture::new("mode=fill fill-color=0xff2080e0", &frame.caps).filter(&frame);
            assert_matches("mode=fill fill-color=0xff2080e0", &frame, &result);
            result
        });
        assert!(first.components == second.components, "{format}");
        let mut alphas = first.components.iter().skip(3).flat_map(|a| &a.values);
        assert!(alphas.all(|&alpha| alpha == first.max_code()), "{format}");
    }
}

#[test]
fn a_translucent_fill_is_composited_over_alpha_too() {
    // Transparent green, translucent blue and opaque blue are filled with red at 20% opacity.
    let pixels = [[0, 255, 0, 0], [0, 0, 255, 85], [0, 0, 255, 255]];
    let frame = Frame::new("RGBA", (3, 1), |c, x, _| pixels[x][c].into());
    let result = check("mode=fill fill-color=0x33ff0000", &frame);
    let expected = [[255, 0, 0, 51], [109, 0, 146, 119], [51, 0, 204, 255]];
    assert_eq!(
        result.components,
        frame.map(|_, c, x, _| expected[x][c].into()).components
    );
}

#[test]
fn what_a_blur_leaves_transparent_is_black() {
    let formats = [
        "AYUV",
        "AYUV,colorimetry=1:4:0:0",
        "AYUV64",
        "A420",
        "A444_10LE",
        "BGRA",
    ];
    for format in formats {
        // The frame is wide enough that no blur carries the opaque left part to the right end.
        let pattern = Frame::pattern(format, (200, 12), 1);
        let frame = pattern.map(|value, c, x, _| if c == 3 && x >= 40 { 0.0 } else { value });
        let black = reference::codes(&frame, [0.0; 3]);
        for effect in blurs().chain(["mode=sharpen", "mode=box radius=20 iterations=4"]) {
            let result = Fixture::new(effect, &frame.caps).filter(&frame);
            for (c, grid) in result.components.iter().enumerate() {
                let expected = black.get(c).copied().unwrap_or(0.0);
                let ends = grid
                    .values
                    .chunks(grid.width)
                    .flat_map(|row| &row[grid.width * 3 / 4..]);
                let wrong = ends.copied().find(|&value| value != expected);
                assert_eq!(wrong, None, "component {c} of {format} under {effect}");
            }
        }
    }
}
