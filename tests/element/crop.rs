//! Buffers with a crop meta.

use gst_video::{VideoCropMeta, VideoFormat, VideoFormatInfo, VideoInfo};

use crate::formats::{convert, deep_pattern};
use crate::support::{FORMATS, Fixture, Frame, Padding, add_video_meta, assert_matches, init};

const EFFECT: &str = "sigma=2 regions=<<0,0,9,7>>";

fn cropped(mut buffer: gst::Buffer, window: (u32, u32, u32, u32)) -> gst::Buffer {
    VideoCropMeta::add(buffer.make_mut(), window);
    buffer
}

/// Crops as `videocrop` does: chroma starts with the sample of the window's first pixel.
fn window_of(stored: &Frame, format: &str, (x, y, width, height): (u32, u32, u32, u32)) -> Frame {
    Frame::new(format, (width, height), |c, column, row| {
        let (across, down) = stored.subsampling(c);
        stored.components[c].at(x as usize / across + column, y as usize / down + row)
    })
}

#[test]
fn only_the_window_is_filtered_passed_on_or_converted() {
    let windows = [
        (8, 4, 22, 12),
        (5, 3, 21, 11),
        (1, 0, 20, 12),
        (0, 7, 9, 9),
        (19, 9, 21, 15),
    ];
    for format in FORMATS.iter().chain(&["A420", "NV24", "GBR_10LE"]) {
        let stored = Frame::pattern(format, (40, 24), 1);
        for (index, window) in windows.into_iter().enumerate() {
            let shown = window_of(&stored, format, window);
            let padding = Padding {
                bytes_after_row: 8,
                bottom_up: index == 1,
                ..Padding::default()
            };
            let input = cropped(stored.to_padded_buffer(padding), window);
            for accepted in [
                "video/x-raw",
                "video/x-raw,format=BGRx",
                "video/x-raw,format=Y444",
            ] {
                let mut fixture = Fixture::with_output_caps("", &shown.caps, accepted);
                for settings in [EFFECT, "mode=none"] {
                    fixture.set(settings);
                    let output = fixture.push(input.clone());
                    assert!(output.meta::<VideoCropMeta>().is_none());
                    let result = Frame::from_buffer(&fixture.output_caps(), &output);
                    let is_right = result.components == fixture.filter(&shown).components;
                    assert!(is_right, "{format} {window:?} {settings} {accepted}");
                    // The reference models no conversion.
                    if accepted == "video/x-raw" && FORMATS.contains(format) {
                        assert_matches(settings, &shown, &result);
                    }
                }
            }
        }
    }
}

#[test]
fn the_window_is_found_in_every_format_and_in_fields() {
    init();
    let formats = VideoFormat::iter_raw().filter(|&format| format != VideoFormat::Rgb8p);
    let scans = ["progressive", "interleaved"];
    let cases = formats.flat_map(|format| scans.map(|scan| (format, scan)));
    // An interlaced tiled frame needs more tiles than the progressive buffers made here have.
    let is_tiled = |format| VideoFormatInfo::from_format(format).is_tiled();
    for (format, scan) in cases.filter(|&(format, scan)| scan == scans[0] || !is_tiled(format)) {
        let pattern = deep_pattern(format);
        let info = |format, side| VideoInfo::builder(format, side, side).build().unwrap();
        let [stored, shown] = [64, 32].map(|side| info(format, side));
        let widen = |buffer: &gst::Buffer, from: &VideoInfo| {
            let wide = info(pattern.info.format(), from.width());
            let wide = Frame::from_buffer(&wide.to_caps().unwrap(), &convert(buffer, from, &wide));
            // GStreamer fills the spare bits of some formats only in every second pixel.
            wide.map(|value, _, _, _| f64::from(value as u32 >> (16 - from.comp_depth(0))))
        };
        let mut input = convert(
            &pattern.to_buffer(),
            &info(pattern.info.format(), 64),
            &stored,
        );
        let before = widen(&input, &stored);
        add_video_meta(&mut input, &stored, 64, stored.offset(), stored.stride());

        let mut caps = shown.to_caps().unwrap();
        caps.make_mut().set("interlace-mode", scan);
        let mut fixture = Fixture::new("mode=none", &caps);
        for (x, y) in [(7, 5), (24, 2), (32, 32)] {
            let output = fixture.push(cropped(input.clone(), (x as u32, y as u32, 32, 32)));
            let after = widen(&output, &shown);
            // Converting to 4:4:4 interpolates chroma, so for subsampled formats only luma is
            // compared.
            let is_subsampled = VideoFormatInfo::from_format(format)
                .w_sub()
                .iter()
                .any(|&n| n > 0);
            for (c, grid) in
                after
                    .components
                    .iter()
                    .enumerate()
                    .take(if is_subsampled { 1 } else { 3 })
            {
                let expected =
                    grid.map(|_, column, row| before.components[c].at(x + column, y + row));
                assert!(*grid == expected, "{format} {scan} at ({x}, {y})");
            }
        }
    }
}

#[test]
fn a_window_at_any_row_keeps_each_fields_chroma() {
    let format = "NV12,interlace-mode=interleaved";
    let stored = Frame::new(format, (16, 24), |_, _, y| [60.0, 200.0][y % 2]);
    for y in 1..5 {
        let expected = Frame::new(format, (16, 16), |_, _, row| [60.0, 200.0][(y + row) % 2]);
        let input = cropped(
            stored.to_padded_buffer(Padding::default()),
            (0, y as u32, 16, 16),
        );
        let output = Fixture::new("", &expected.caps).push(input);
        let result = Frame::from_buffer(&expected.caps, &output);
        assert_eq!(result.components, expected.components, "from row {y}");
    }
}

#[test]
fn a_window_within_the_caps_stays_for_the_sink_and_regions_count_from_it() {
    let (frame, window) = (Frame::pattern("I420", (40, 24), 1), (11, 6, 20, 10));
    let mut fixture = Fixture::new(EFFECT, &frame.caps);
    let output = fixture.push(cropped(frame.to_buffer(), window));
    assert_eq!(output.meta::<VideoCropMeta>().unwrap().rect(), window);
    let result = Frame::from_buffer(&frame.caps, &output);
    assert_matches("sigma=2 regions=<<11,6,9,7>>", &frame, &result);
    assert!(fixture.warnings().is_empty());

    fixture.set("regions=<<20,0,9,7>>");
    fixture.push(cropped(frame.to_buffer(), window));
    assert!(fixture.warnings()[0].contains("outside the frame of 20×10"));
}

#[test]
fn a_window_outside_its_frame_is_an_error() {
    let [stored, shown] = [(40, 24), (20, 10)].map(|size| Frame::pattern("NV12", size, 1));
    let large = || stored.to_padded_buffer(Padding::default());
    let mut short = large();
    short.make_mut().set_size(large().size() - 1);
    for (buffer, window, cause) in [
        (
            large(),
            (21, 0, 20, 10),
            "20×10 at (21, 0) does not lie within a frame of 40×24",
        ),
        (large(), (0, 15, 20, 10), "crop meta"),
        (large(), (u32::MAX, u32::MAX, 20, 10), "crop meta"),
        (large(), (0, 0, 30, 20), "a frame of 20×10"),
        (large(), (0, 0, 0, 0), "crop meta"),
        (shown.to_buffer(), (2, 2, 20, 10), "a frame of 20×10"),
        (short, (20, 14, 20, 10), "its frame needs"),
    ] {
        for settings in ["", "mode=none"] {
            let error =
                Fixture::new(settings, &shown.caps).expect_error(cropped(buffer.clone(), window));
            assert!(error.contains(cause), "{error}");
        }
    }
}
