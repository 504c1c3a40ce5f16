//! Formats that are converted to a native format for filtering, and back.

use gst_video::{VideoFormat, VideoFormatInfo, VideoFrameRef, VideoInfo};

use crate::support::{FORMATS, Fixture, Frame, Padding, assert_matches, init};

pub const SIZE: (u32, u32) = (64, 64);

pub fn non_native_formats() -> impl Iterator<Item = VideoFormat> {
    init();
    VideoFormat::iter_raw().filter(|format| !FORMATS.contains(&format.to_str().as_str()))
}

pub fn in_format(frame: &Frame, format: VideoFormat) -> VideoInfo {
    let builder = VideoInfo::builder(format, SIZE.0, SIZE.1);
    builder.fps(frame.info.fps()).build().unwrap()
}

/// Converts with GStreamer's converter, without the element.
pub fn convert(buffer: &gst::Buffer, from: &VideoInfo, to: &VideoInfo) -> gst::Buffer {
    let mut config = gst_video::VideoConverterConfig::new();
    config.set_dither_method(gst_video::VideoDitherMethod::None);
    let converter = gst_video::VideoConverter::new(from, to, Some(config)).unwrap();
    let mut result = gst::Buffer::from_mut_slice(vec![0; to.size()]);
    converter.frame_ref(
        &VideoFrameRef::from_buffer_ref_readable(buffer, from).unwrap(),
        &mut VideoFrameRef::from_buffer_ref_writable(result.make_mut(), to).unwrap(),
    );
    result
}

/// A test pattern in the 16-bit format of the same colour model as `format`.
pub fn deep_pattern(format: VideoFormat) -> Frame {
    let info = VideoFormatInfo::from_format(format);
    let deep = match (info.is_rgb(), info.is_yuv()) {
        (true, _) => "ARGB64",
        (_, true) => "AYUV64",
        _ => "GRAY16_LE",
    };
    let opaque = |c| c == 3 && !info.has_alpha();
    Frame::pattern(deep, SIZE, 1).map(|value, c, _, _| if opaque(c) { 65535.0 } else { value })
}

/// The element's input and output in `format`, both converted to 16 bits for comparison.
fn input_and_output(settings: &str, format: VideoFormat) -> [Frame; 2] {
    let pattern = deep_pattern(format);
    let info = in_format(&pattern, format);
    let (caps, input) = (
        info.to_caps().unwrap(),
        convert(&pattern.to_buffer(), &pattern.info, &info),
    );
    let accepted = if format == VideoFormat::Rgb8p {
        "video/x-raw,format=RGB8P"
    } else {
        "video/x-raw"
    };
    let mut fixture = Fixture::with_output_caps(settings, &caps, accepted);
    let output = fixture.push(input.clone());
    assert_eq!(fixture.output_caps(), caps);
    assert_ne!(output.as_ptr(), input.as_ptr());
    [input, output].map(|b| Frame::from_buffer(&pattern.caps, &convert(&b, &info, &pattern.info)))
}

#[test]
fn the_round_trip_loses_nothing() {
    for format in non_native_formats() {
        // No gradient reaches this threshold, so the frame is filtered but not changed.
        let [before, after] = input_and_output("mode=outline threshold=8", format);
        assert!(before.components == after.components, "{format}");
    }
}

#[test]
fn every_non_native_format_is_filtered() {
    // A palette has too few colours to hold a blur to any accuracy.
    for format in non_native_formats().filter(|&format| format != VideoFormat::Rgb8p) {
        let [before, after] = input_and_output("sigma=6", format);
        let exact = crate::reference::apply("sigma=6", &before);
        let bits = VideoFormatInfo::from_format(format).depth()[0].min(8);
        let allowed = 2.0 * f64::from(1 << (16 - bits));
        let (exact, after) = (&exact.components[0].values, &after.components[0].values);
        let worst = (exact.iter().zip(after)).fold(0.0, |worst, (a, b)| (a - b).abs().max(worst));
        assert!(worst <= allowed, "{format} is off by {worst}");
    }
}

#[test]
fn every_non_native_format_is_filtered_only_in_its_regions() {
    for format in non_native_formats().filter(|&format| format != VideoFormat::Rgb8p) {
        // A flat colour is the same at any chroma subsampling.
        let fill = "mode=fill fill-color=0xff3060c0";
        let [before, filled] = input_and_output(fill, format);
        let [_, after] = input_and_output(&format!("{fill} regions=<<19,19,26,26>>"), format);
        let info = VideoFormatInfo::from_format(format);
        for (c, grid) in after.components.iter().enumerate().take(3) {
            // Converting to 4:4:4 interpolates chroma, which blurs the region's border.
            let margin_step = (1 << info.w_sub()[c].max(info.h_sub()[c])) - 1;
            let within = |x, y, margin: usize| {
                [x, y]
                    .iter()
                    .all(|at| (19 - margin..45 + margin).contains(at))
            };
            let expected =
                grid.map(
                    |value, x, y| match (within(x, y, 0), within(x, y, 3 * margin_step)) {
                        (true, _) => filled.components[c].at(x, y),
                        (_, true) => value,
                        _ => before.components[c].at(x, y),
                    },
                );
            assert!(*grid == expected, "component {c} of {format}");
        }
    }
}

#[test]
fn a_region_takes_the_whole_chroma_sample_of_the_streams_own_format() {
    for format in ["A420", "A422_10LE", "Y41B", "YUV9"] {
        let frame = Frame::pattern(format, (40, 24), 3);
        let settings = "mode=sobel gain=0 background-color=0xc03060c0 regions=<<7,7,10,6>>";
        let output = Fixture::new(settings, &frame.caps).push(frame.to_buffer());
        let result = Frame::from_buffer(&frame.caps, &output);
        assert_matches(settings, &frame, &result);
    }
}

#[test]
fn deep_formats_keep_their_depth_and_their_strides() {
    for format in ["Y444_12LE", "GBR_10LE", "GBRA_12LE", "Y444_16LE", "NV24"] {
        let frame = Frame::pattern(format, (38, 21), 2);
        let padding = Padding {
            bytes_after_row: 12,
            ..Padding::default()
        };
        let output = Fixture::new("", &frame.caps).push(frame.to_padded_buffer(padding));
        assert_matches("", &frame, &Frame::from_buffer(&frame.caps, &output));
    }
}

#[test]
fn no_row_of_a_frame_with_few_rows_comes_from_the_frame_before() {
    let conversions = [
        ("RGBA", "BGRA"),
        ("GBR", "GBR"),
        ("NV12", "RGB"),
        ("A420", "A420"),
        ("RGB", "NV21"),
        ("NV12,interlace-mode=interleaved", "RGB"),
        ("RGB,interlace-mode=interleaved", "NV21"),
    ];
    let mut stale = Vec::new();
    for (from, to) in conversions {
        for height in 1..=20 {
            for settings in ["mode=none", "mode=mean2"] {
                let frames = [1, 2].map(|seed| Frame::pattern(from, (6, height), seed));
                let last_of = |frames: &[Frame]| {
                    let mut fixture = Fixture::new(settings, &frames[0].caps);
                    (fixture.harness).set_sink_caps_str(&format!("video/x-raw,format={to}"));
                    let outputs = Vec::from_iter(frames.iter().map(|p| fixture.filter(p)));
                    outputs.last().unwrap().components.clone()
                };
                if last_of(&frames) != last_of(&frames[1..]) {
                    stale.push((from, height));
                }
            }
        }
    }
    assert_eq!(stale, []);
}

/// The code value and bit depth of each colour component, for a grey `level` from 0 to 1.
fn grey_codes(info: &VideoInfo, level: f64) -> Vec<(f64, u32)> {
    let code = |c: u8| {
        let depth = info.comp_depth(c);
        let code = match (info.is_yuv(), c) {
            (true, 0) => (16.0 + 219.0 * level) * f64::from(1 << (depth - 8)),
            (true, _) => f64::from(1 << (depth - 1)),
            (false, _) => level * f64::from((1 << depth) - 1),
        };
        (code, depth)
    };
    (0..info.n_components().min(3) as u8).map(code).collect()
}

#[test]
fn black_grey_and_white_stay_so_in_every_conversion() {
    init();
    let common = ["BGRx", "RGB", "I420", "P010_10LE", "GRAY8", "AYUV64"];
    let common = common.map(VideoFormat::from_string);
    // Formats with a palette or fewer than 8 bits cannot represent these greys.
    let is_deep = |format: &VideoFormat| {
        let info = VideoFormatInfo::from_format(*format);
        info.depth()[0] >= 8 && !info.has_palette()
    };
    let formats = VideoFormat::iter_raw().filter(is_deep);
    let pairs = formats.flat_map(|a| common.into_iter().flat_map(move |b| [(a, b), (b, a)]));
    for (from, to) in pairs {
        let [(wide_in, input), (wide_out, output)] = [from, to].map(|format| {
            let pattern = deep_pattern(format);
            let info = in_format(&pattern, format);
            (pattern, info)
        });
        let accepted = output.to_caps().unwrap().to_string();
        let mut fixture = Fixture::with_output_caps("", &input.to_caps().unwrap(), &accepted);
        for (mode, target_level) in [
            ("none", 0.0),
            ("none", 1.0),
            ("none", 0.4),
            ("mean2", 1.0),
            ("mean2", 0.0),
            ("mean2", 0.7),
        ] {
            let codes = grey_codes(&input, target_level);
            let wide = |&(code, depth): &(f64, u32)| code.round() * f64::from(1 << (16 - depth));
            let flat = wide_in.map(|_, c, _, _| codes.get(c).map_or(65535.0, wide));
            let [black, white] = [0.0, 1.0].map(|end| grey_codes(&input, end)[0].0);
            let level = (codes[0].0.round() - black) / (white - black);

            fixture.set(&format!("mode={mode}"));
            let result = fixture.push(convert(&flat.to_buffer(), &flat.info, &input));
            let result = convert(&result, &output, &wide_out.info);
            let result = Frame::from_buffer(&wide_out.caps, &result).components;
            for (grid, (exact, depth)) in result.iter().zip(grey_codes(&output, level)) {
                let mut codes =
                    (grid.values.iter()).map(|wide| f64::from(*wide as u32 >> (16 - depth)));
                let wrong = codes.find(|code| (code - exact).abs() > 0.51);
                assert_eq!(
                    wrong, None,
                    "{from} to {to} under {mode}: {level} is not {exact}"
                );
            }
        }
    }
}

#[test]
fn v210_is_filtered_at_every_width() {
    for width in (1..14).chain([48, 49]) {
        let frame = Frame::pattern("I422_10LE", (width, 35), width.into());
        let mut caps = frame.caps.clone();
        caps.make_mut().set("format", "v210");
        let stride = width.div_ceil(48) as usize * 128;
        // A row's samples run U Y V Y, three to a word.
        let place = |c: usize, x: usize, y: usize| {
            let index = [2 * x + 1, 4 * x, 4 * x + 2][c];
            (y * stride / 4 + index / 3, 10 * (index % 3))
        };
        let mut words = vec![0u32; 35 * stride / 4];
        for (c, grid) in frame.components.iter().enumerate() {
            for (index, &value) in grid.values.iter().enumerate() {
                let (word, shift) = place(c, index % grid.width, index / grid.width);
                words[word] |= (value as u32) << shift;
            }
        }
        let input =
            gst::Buffer::from_slice(Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes)));
        let output = crate::support::Fixture::new("sigma=1", &caps).push(input);
        let output = output.map_readable().unwrap();
        let result = frame.clone().map(|_, c, x, y| {
            let (word, shift) = place(c, x, y);
            f64::from(u32::from_le_bytes(output.as_chunks().0[word]) >> shift & 0x3ff)
        });
        crate::support::assert_matches("sigma=1", &frame, &result);
    }
}
