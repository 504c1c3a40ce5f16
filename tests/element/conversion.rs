//! The GPU converts its result to four bytes of RGB.

use fastrand::Rng;

use crate::support::{EFFECTS, FORMATS, Picture, Rig, Stats, check};
use crate::{random, reference};

const TARGETS: [&str; 8] = [
    "BGRx", "RGBx", "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR",
];

fn rig(settings: &str, source: &Picture, target: &str) -> Rig {
    Rig::into_caps(
        settings,
        &source.caps,
        &format!("video/x-raw,format={target}"),
    )
}

fn assert_converted(source: &Picture, result: &Picture) {
    for (c, grid) in result.components.iter().enumerate() {
        for (i, value) in grid.values.iter().enumerate() {
            let (x, y) = (i % grid.width, i / grid.width);
            let exact = 255.0 * reference::rgba(source, x, y)[c];
            assert!(
                (value - exact).abs() <= 0.51,
                "{} to {}: component {c} at ({x}, {y}) is {value}, not {exact:.2}",
                source.caps,
                result.caps,
            );
        }
    }
}

#[test]
fn any_result_is_converted_as_the_reference_says_on_both_transfer_paths() {
    for (seed, format) in (0..).zip(FORMATS.iter().cycle().take(5 * FORMATS.len())) {
        let rng = &mut Rng::with_seed(seed);
        let mut format = format.to_string();
        if Picture::scene(&format, (1, 1), 0).info.is_yuv() {
            let colorimetry = rng.choice(["bt601", "bt709", "bt2020", "1:4:0:0"]).unwrap();
            let site = rng.choice(["jpeg", "mpeg2", "cosited"]).unwrap();
            format += &format!(",colorimetry={colorimetry},chroma-site={site}");
        }
        let size = (rng.u32(1..280), rng.u32(1..14));
        let effect = rng.choice([EFFECTS, &["mode=none"]].concat()).unwrap();
        let settings = format!("{effect} {}", random::regions(rng, size));
        let picture = Picture::scene(&format, size, seed);
        let unconverted = check(&settings, &picture);

        let mut rig = rig(&settings, &picture, rng.choice(TARGETS).unwrap());
        let input = picture.to_spaced_buffer(random::spacing(rng));
        for zero_copy in [false, true] {
            rig.set(&format!("zero-copy={zero_copy}"));
            let output = rig.push(input.clone());
            assert_converted(
                &unconverted,
                &Picture::from_buffer(&rig.output_caps(), &output),
            );
        }
    }
}

#[test]
fn a_frame_with_nothing_to_filter_is_converted_like_its_neighbours() {
    let picture = Picture::scene("YUY2", (33, 9), 1);
    for idle in ["mode=none", "roi-type=face"] {
        let mut rig = rig(idle, &picture, "BGRx");
        assert_converted(&picture, &rig.filter(&picture));
        assert_eq!(Stats::of(&rig.element).zero_copy_out, 1);
    }
}

#[test]
fn the_unused_byte_is_opaque() {
    let picture = Picture::scene("AYUV", (9, 9), 1);
    let output = rig("", &picture, "BGRx").push(picture.to_buffer());
    let bytes = output.map_readable().unwrap();
    assert!(bytes.chunks(4).all(|pixel| pixel[3] == 255));
}

#[test]
fn fields_keep_their_own_chroma() {
    for (format, on_gpu) in [("YUY2", 1), ("NV12", 0)] {
        // The top field is grey, and the bottom one blue.
        let striped = |c, _, y: usize| if c == 1 && y % 2 == 1 { 200.0 } else { 128.0 };
        let picture = Picture::new(
            &format!("{format},interlace-mode=interleaved"),
            (16, 16),
            striped,
        );
        let mut rig = rig("", &picture, "BGRx");
        let blue = &rig.filter(&picture).components[2];
        let column = Vec::from_iter((0..16).map(|y| blue.at(8, y)));
        assert!(
            (column.chunks(2)).all(|pair| (120.0..140.0).contains(&pair[0]) && pair[1] > 240.0),
            "{format}: {column:?}"
        );
        assert_eq!(Stats::of(&rig.element).zero_copy_out, on_gpu);
    }
}
