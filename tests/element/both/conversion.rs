//! Conversion for a downstream that takes another format.

use fastrand::Rng;
use gst_video::VideoFormat;

use crate::both::random;
use crate::reference;
use crate::support::{EFFECTS, FORMATS, Fixture, Frame, Stats, check, run};

const TARGETS: [&str; 8] = [
    "BGRx", "RGBx", "xRGB", "xBGR", "RGBA", "BGRA", "ARGB", "ABGR",
];

pub fn converting_to(settings: &str, source: &Frame, target: &str) -> Fixture {
    Fixture::with_output_caps(
        settings,
        &source.caps,
        &format!("video/x-raw,format={target}"),
    )
}

fn assert_converted(source: &Frame, result: &Frame) {
    for (c, grid) in result.components.iter().enumerate() {
        for (i, value) in grid.values.iter().enumerate() {
            let x = i % grid.width;
            let y = i / grid.width;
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
        if Frame::pattern(&format, (1, 1), 0).info.is_yuv() {
            let colorimetry = rng.choice(["bt601", "bt709", "bt2020", "1:4:0:0"]).unwrap();
            let site = rng.choice(["jpeg", "mpeg2", "cosited"]).unwrap();
            format += &format!(",colorimetry={colorimetry},chroma-site={site}");
        }
        let size = (rng.u32(1..280), rng.u32(1..14));
        let effect = rng.choice([EFFECTS, &["mode=none"]].concat()).unwrap();
        let settings = format!("{effect} {}", random::regions(rng, size));
        let frame = Frame::pattern(&format, size, seed);
        let unconverted = check(&settings, &frame);

        let mut fixture = converting_to(&settings, &frame, rng.choice(TARGETS).unwrap());
        let input = frame.to_padded_buffer(random::padding(rng));
        for zero_copy in [false, true] {
            fixture.set(&format!("zero-copy={zero_copy}"));
            let output = fixture.push(input.clone());
            assert_converted(
                &unconverted,
                &Frame::from_buffer(&fixture.output_caps(), &output),
            );
        }
    }
}

#[test]
fn a_frame_with_nothing_to_filter_is_converted_like_its_neighbours() {
    let frame = Frame::pattern("YUY2", (33, 9), 1);
    for no_op in ["mode=none", "roi-type=face"] {
        let mut fixture = converting_to(no_op, &frame, "BGRx");
        assert_converted(&frame, &fixture.filter(&frame));
        assert_eq!(Stats::of(&fixture.element).zero_copy_out, 1);
    }
}

#[test]
fn the_unused_byte_is_opaque() {
    let frame = Frame::pattern("AYUV", (9, 9), 1);
    let output = converting_to("", &frame, "BGRx").push(frame.to_buffer());
    let bytes = output.map_readable().unwrap();
    assert!(bytes.chunks(4).all(|pixel| pixel[3] == 255));
}

#[test]
fn fields_keep_their_own_chroma() {
    for (format, written_in_place) in [("YUY2", 1), ("NV12", 0)] {
        // The top field is grey, and the bottom one blue.
        let striped = |c, _, y: usize| if c == 1 && y % 2 == 1 { 200.0 } else { 128.0 };
        let frame = Frame::new(
            &format!("{format},interlace-mode=interleaved"),
            (16, 16),
            striped,
        );
        let mut fixture = converting_to("", &frame, "BGRx");
        let blue = &fixture.filter(&frame).components[2];
        let column = Vec::from_iter((0..16).map(|y| blue.at(8, y)));
        assert!(
            (column.chunks(2)).all(|pair| (120.0..140.0).contains(&pair[0]) && pair[1] > 240.0),
            "{format}: {column:?}"
        );
        assert_eq!(Stats::of(&fixture.element).zero_copy_out, written_in_place);
    }
}

#[test]
fn rgb_becomes_yuv_with_chroma_from_around_its_site() {
    let frame = Frame::pattern("RGB", (37, 21), 1);
    for (target, across) in [
        ("Y444_10LE,colorimetry=bt2020", &[(0, 1.0)][..]),
        (
            "I420,colorimetry=bt709,chroma-site=jpeg",
            &[(0, 0.5), (1, 0.5)],
        ),
        (
            "YUY2,colorimetry=1:4:0:0,chroma-site=mpeg2",
            &[(-1, 0.25), (0, 0.5), (1, 0.25)],
        ),
    ] {
        let result = converting_to("mode=none", &frame, target).filter(&frame);
        let code = |c: usize, x: isize, y: usize| {
            let [r, g, b, _] = reference::rgba(&frame, x.clamp(0, 36) as usize, y.min(20));
            reference::codes(&result, [r, g, b])[c]
        };
        result.map(|value, c, x, y| {
            let (columns, rows) = result.subsampling(c);
            let taps = if c == 0 { &[(0, 1.0)] } else { across };
            let row = |y| -> f64 {
                let tap =
                    |&(dx, weight): &(isize, f64)| weight * code(c, (x * columns) as isize + dx, y);
                taps.iter().map(tap).sum()
            };
            let exact = (y * rows..(y + 1) * rows).map(row).sum::<f64>() / rows as f64;
            assert!(
                (value - exact).abs() <= 0.51,
                "{target}: {c} at ({x}, {y}) is {value}, not {exact}"
            );
            value
        });
    }
}

#[test]
fn grey_is_the_luma_of_any_matrix() {
    for matrix in ["bt601", "bt709", "bt2020"] {
        let frame = Frame::pattern(&format!("NV12,colorimetry={matrix}"), (33, 9), 1);
        let result = converting_to("mode=none", &frame, "GRAY8").filter(&frame);
        let stretch = |luma: f64, _, _| ((luma - 16.0) * 255.0 / 219.0).round().clamp(0.0, 255.0);
        assert_eq!(result.components, [frame.components[0].map(stretch)]);
    }
}

#[test]
fn a_camera_plays_into_a_sink_that_takes_only_bgrx() {
    // The middle of the frame is the green of the colour bars.
    for (settings, middle) in [
        ("mode=none", [0.0, 255.0, 0.0]),
        ("mode=gaussian sigma=1", [0.0, 255.0, 0.0]),
        ("mode=sobel", [0.0; 3]),
    ] {
        let video = run(&format!(
            "videotestsrc num-buffers=3 ! video/x-raw,format=YUY2,width=160,height=120 \
             ! rustpostfx name=fx {settings} ! video/x-raw,format=BGRx ! fakesink"
        ))
        .unwrap();
        assert_eq!(video.outputs.len(), 3);
        let output = &video.outputs[2];
        assert_eq!(output.info.format(), VideoFormat::Bgrx);
        for (grid, expected) in output.components.iter().zip(middle) {
            assert!((grid.at(80, 40) - expected).abs() <= 1.0, "{settings}");
        }
    }
}

#[test]
fn full_range_is_converted_as_full_range() {
    for colorimetry in ["1:4:0:0", "1:0:0:0"] {
        let format = format!("I420,colorimetry={colorimetry}");
        let dark = Frame::new(&format, (16, 16), |c, _, _| [16.0, 128.0, 128.0][c]);
        let result =
            Fixture::with_output_caps("", &dark.caps, "video/x-raw,format=BGRx").filter(&dark);
        assert!((result.components[1].at(8, 8) - 16.0).abs() <= 1.0);
    }
}

#[test]
fn a_change_of_range_alone_is_converted() {
    for (input, accepted, ends, expected) in [
        ("GRAY8", "I420", [0.0, 255.0], [16.0, 235.0]),
        ("I420", "GRAY8", [16.0, 235.0], [0.0, 255.0]),
        (
            "I420,colorimetry=1:4:0:0",
            "I420,colorimetry=bt601",
            [0.0, 255.0],
            [16.0, 235.0],
        ),
        (
            "YUY2,colorimetry=bt601",
            "I420,colorimetry=1:4:0:0",
            [16.0, 235.0],
            [0.0, 255.0],
        ),
    ] {
        let halves = |c, x: usize, _| if c == 0 { ends[x / 16] } else { 128.0 };
        let frame = Frame::new(input, (32, 4), halves);
        let accepted = format!("video/x-raw,format={accepted}");
        let result = Fixture::with_output_caps("sigma=1", &frame.caps, &accepted).filter(&frame);
        for (c, grid) in result.components.iter().enumerate() {
            let left = grid.at(0, 0);
            let right = grid.at(grid.width - 1, 0);
            let expected = if c == 0 { expected } else { [128.0; 2] };
            let error = (left - expected[0]).abs().max((right - expected[1]).abs());
            assert!(error == 0.0, "{input} to {accepted}: {left} and {right}");
        }
    }
}

#[test]
fn an_encoder_gets_the_range_that_is_usual_for_its_format() {
    for (input, encoder, black_and_white) in [
        ("I420,colorimetry=bt709", "pngenc", [0.0, 255.0]),
        ("YUY2,colorimetry=2:4:7:1", "pngenc", [0.0, 255.0]),
        ("RGB,colorimetry=sRGB", "vp8enc", [16.0, 235.0]),
    ] {
        for (pattern, level) in ["black", "white"].into_iter().zip(black_and_white) {
            let video = run(&format!(
                "videotestsrc num-buffers=1 pattern={pattern} \
                 ! video/x-raw,width=32,height=16,format={input} \
                 ! rustpostfx name=fx ! {encoder} ! fakesink"
            ));
            let first = video.unwrap().outputs[0].components[0].at(9, 9);
            assert_eq!(first, level, "{input} {pattern}");
        }
    }
}
