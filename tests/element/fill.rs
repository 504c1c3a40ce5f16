//! `mode=fill`, and the colour of pixels that end up transparent.

use crate::reference;
use crate::support::{FORMATS, Picture, Rig, assert_matches, blurs, check};

#[test]
fn an_opaque_fill_leaves_nothing_of_the_source_in_any_component() {
    for format in FORMATS.iter().chain(&["A420", "A444_10LE", "GBRA_12LE"]) {
        let [first, second] = [1, 2].map(|seed| {
            let picture = Picture::scene(format, (37, 21), seed);
            let result =
                Rig::new("mode=fill fill-color=0xff2080e0", &picture.caps).filter(&picture);
            assert_matches("mode=fill fill-color=0xff2080e0", &picture, &result);
            result
        });
        assert!(first.components == second.components, "{format}");
        let mut alphas = first.components.iter().skip(3).flat_map(|a| &a.values);
        assert!(alphas.all(|&alpha| alpha == first.max_code()), "{format}");
    }
}

#[test]
fn a_translucent_fill_is_laid_over_alpha_too() {
    // Transparent green, half-transparent blue and opaque blue, under a fifth of red.
    let pixels = [[0, 255, 0, 0], [0, 0, 255, 85], [0, 0, 255, 255]];
    let picture = Picture::new("RGBA", (3, 1), |c, x, _| pixels[x][c].into());
    let result = check("mode=fill fill-color=0x33ff0000", &picture);
    let expected = [[255, 0, 0, 51], [109, 0, 146, 119], [51, 0, 204, 255]];
    assert_eq!(
        result.components,
        picture.map(|_, c, x, _| expected[x][c].into()).components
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
        // So far that nothing of the scene on the left reaches the right end.
        let scene = Picture::scene(format, (200, 12), 1);
        let picture = scene.map(|value, c, x, _| if c == 3 && x >= 40 { 0.0 } else { value });
        let black = reference::codes(&picture, [0.0; 3]);
        for effect in blurs().chain(["mode=sharpen", "mode=box radius=20 iterations=4"]) {
            let result = Rig::new(effect, &picture.caps).filter(&picture);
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
