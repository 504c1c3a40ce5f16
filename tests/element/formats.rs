//! Formats that are filtered by way of a native one.

use gst::prelude::*;
use gst_video::{VideoFormat, VideoFormatInfo, VideoFrameRef, VideoInfo};

use crate::support::{
    FORMATS, Picture, Rig, Spacing, add_video_meta, assert_matches, init, new_element,
};

const SIZE: (u32, u32) = (64, 64);

fn others() -> impl Iterator<Item = VideoFormat> {
    init();
    VideoFormat::iter_raw().filter(|format| !FORMATS.contains(&format.to_str().as_str()))
}

fn in_format(picture: &Picture, format: VideoFormat) -> VideoInfo {
    let builder = VideoInfo::builder(format, SIZE.0, SIZE.1);
    builder.fps(picture.info.fps()).build().unwrap()
}

/// By GStreamer alone.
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

/// A scene in the deepest format of the same colour model.
pub fn deep_scene(format: VideoFormat) -> Picture {
    let info = VideoFormatInfo::from_format(format);
    let deep = match (info.is_rgb(), info.is_yuv()) {
        (true, _) => "ARGB64",
        (_, true) => "AYUV64",
        _ => "GRAY16_LE",
    };
    let opaque = |c| c == 3 && !info.has_alpha();
    Picture::scene(deep, SIZE, 1).map(|value, c, _, _| if opaque(c) { 65535.0 } else { value })
}

/// The picture in `format` before and after the element, both widened again.
fn through(settings: &str, format: VideoFormat) -> [Picture; 2] {
    let scene = deep_scene(format);
    let info = in_format(&scene, format);
    let (caps, input) = (
        info.to_caps().unwrap(),
        convert(&scene.to_buffer(), &scene.info, &info),
    );
    let mut rig = Rig::new(settings, &caps);
    let output = rig.push(input.clone());
    assert_eq!(rig.output_caps(), caps);
    assert_ne!(output.as_ptr(), input.as_ptr());
    [input, output].map(|b| Picture::from_buffer(&scene.caps, &convert(&b, &info, &scene.info)))
}

#[test]
fn the_caps_list_every_format_with_the_native_ones_first() {
    for pad in new_element().pads() {
        let caps = pad.pad_template_caps();
        let list: gst::List = caps.structure(0).unwrap().get("format").unwrap();
        let names: Vec<String> = list.iter().map(|name| name.get().unwrap()).collect();
        let (native, rest) = names.split_at(FORMATS.len());
        assert!(
            FORMATS
                .iter()
                .all(|format| native.iter().any(|n| n == format))
        );
        assert_eq!(rest, others().map(|f| f.to_string()).collect::<Vec<_>>());
    }
}

/// The tests' own idea of each format rests on this.
#[test]
fn native_formats_are_laid_out_as_gstreamers_converter_reads_them() {
    for format in FORMATS {
        let blank = Picture::new(format, SIZE, |_, _, _| 0.0);
        let share = |c: usize| [0.25, 0.5, 0.625, 0.875][c];
        let flat = blank.map(|_, c, _, _| share(c) * (blank.max_code() + 1.0));
        let deep = deep_scene(flat.info.format());
        let widened = convert(&flat.to_buffer(), &flat.info, &deep.info);
        let widened = Picture::from_buffer(&deep.caps, &widened).components;
        for (c, grid) in widened.iter().enumerate().take(flat.components.len()) {
            let close = |value: &f64| (value / 65536.0 - share(c)).abs() < 0.005;
            assert!(grid.values.iter().all(close), "component {c} of {format}");
        }
    }
}

#[test]
fn the_round_trip_loses_nothing() {
    for format in others() {
        // No gradient reaches this, so the frame is filtered but not changed.
        let [before, after] = through("mode=outline threshold=8", format);
        assert!(before.components == after.components, "{format}");
    }
}

#[test]
fn repacking_loses_nothing() {
    for (format, size) in others().flat_map(|format| [SIZE, (1, 1), (65, 45)].map(|s| (format, s)))
    {
        let info = VideoInfo::builder(format, size.0, size.1).build().unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let bytes = Vec::from_iter((0..info.size() + 16).map(|_| rng.u8(..)));
        let plain = gst::Buffer::from_slice(bytes[16..].to_vec());
        let mut shifted = gst::Buffer::from_slice(bytes);
        let offsets = Vec::from_iter(info.offset().iter().map(|offset| offset + 16));
        add_video_meta(&mut shifted, &info, size.1, &offsets, info.stride());

        let output = Rig::new("mode=none", &info.to_caps().unwrap()).push(shifted);
        let deep = VideoInfo::builder(deep_scene(format).info.format(), size.0, size.1);
        let deep = deep.build().unwrap();
        let [expected, result] = [plain, output].map(|buffer| {
            let widened = convert(&buffer, &info, &deep);
            widened.map_readable().unwrap().to_vec()
        });
        assert!(result == expected, "{format} at {size:?}");
    }
}

#[test]
fn every_other_format_is_filtered() {
    // A palette has too few colours to hold a blur to any accuracy.
    for format in others().filter(|&format| format != VideoFormat::Rgb8p) {
        let [before, after] = through("sigma=6", format);
        let exact = crate::reference::apply("sigma=6", &before);
        let bits = VideoFormatInfo::from_format(format).depth()[0].min(8);
        let allowed = 2.0 * f64::from(1 << (16 - bits));
        let (exact, after) = (&exact.components[0].values, &after.components[0].values);
        let worst = (exact.iter().zip(after)).fold(0.0, |worst, (a, b)| (a - b).abs().max(worst));
        assert!(worst <= allowed, "{format} is off by {worst}");
    }
}

#[test]
fn every_other_format_keeps_to_its_regions() {
    for format in others().filter(|&format| format != VideoFormat::Rgb8p) {
        // No subsampling can make a difference to a flat colour.
        let paint = "mode=fill fill-color=0xff3060c0";
        let [before, painted] = through(paint, format);
        let [_, after] = through(&format!("{paint} regions=<<19,19,26,26>>"), format);
        let info = VideoFormatInfo::from_format(format);
        for (c, grid) in after.components.iter().enumerate().take(3) {
            // Widening interpolates between chroma samples, which blurs the border.
            let slack = (1 << info.w_sub()[c].max(info.h_sub()[c])) - 1;
            let within = |x, y, margin: usize| {
                [x, y]
                    .iter()
                    .all(|at| (19 - margin..45 + margin).contains(at))
            };
            let expected =
                grid.map(
                    |value, x, y| match (within(x, y, 0), within(x, y, 3 * slack)) {
                        (true, _) => painted.components[c].at(x, y),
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
        let picture = Picture::scene(format, (40, 24), 3);
        let settings = "mode=sobel gain=0 background-color=0xc03060c0 regions=<<7,7,10,6>>";
        let output = Rig::new(settings, &picture.caps).push(picture.to_buffer());
        let result = Picture::from_buffer(&picture.caps, &output);
        assert_matches(settings, &picture, &result);
    }
}

#[test]
fn deep_formats_keep_their_depth_and_their_strides() {
    for format in ["Y444_12LE", "GBR_10LE", "GBRA_12LE", "Y444_16LE", "NV24"] {
        let picture = Picture::scene(format, (38, 21), 2);
        let spacing = Spacing {
            bytes_after_row: 12,
            ..Spacing::default()
        };
        let output = Rig::new("", &picture.caps).push(picture.to_spaced_buffer(spacing));
        assert_matches("", &picture, &Picture::from_buffer(&picture.caps, &output));
    }
}

#[test]
fn a_short_buffer_is_refused_in_every_other_format() {
    for format in others() {
        let info = in_format(&deep_scene(format), format);
        let caps = info.to_caps().unwrap();
        let mut plain = gst::Buffer::from_mut_slice(vec![0; info.size()]);
        let mut with_meta = plain.copy_deep().unwrap();
        let no_flags = gst_video::VideoFrameFlags::empty();
        gst_video::VideoMeta::add(with_meta.make_mut(), no_flags, format, SIZE.0, SIZE.1).unwrap();

        let mut rig = Rig::new("", &caps);
        for buffer in [&mut plain, &mut with_meta] {
            rig.push(buffer.copy_deep().unwrap());
            buffer.make_mut().set_size(info.size() / 2);
            assert!(rig.refusal(buffer.clone()).contains("needs"), "{format}");
        }
    }
}

#[test]
fn no_row_of_a_low_frame_comes_from_the_frame_before() {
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
                let pictures = [1, 2].map(|seed| Picture::scene(from, (6, height), seed));
                let last_of = |pictures: &[Picture]| {
                    let mut rig = Rig::new(settings, &pictures[0].caps);
                    (rig.harness).set_sink_caps_str(&format!("video/x-raw,format={to}"));
                    let outputs = Vec::from_iter(pictures.iter().map(|p| rig.filter(p)));
                    outputs.last().unwrap().components.clone()
                };
                if last_of(&pictures) != last_of(&pictures[1..]) {
                    stale.push((from, height));
                }
            }
        }
    }
    assert_eq!(stale, []);
}

/// The codes of a grey from 0 to 1, for each colour component, at its own depth.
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
    let partners = ["BGRx", "RGB", "I420", "P010_10LE", "GRAY8", "AYUV64"];
    let partners = partners.map(VideoFormat::from_string);
    // A palette, and fewer than 8 bits, have no common grey.
    let is_deep = |format: &VideoFormat| {
        let info = VideoFormatInfo::from_format(*format);
        info.depth()[0] >= 8 && !info.has_palette()
    };
    let formats = VideoFormat::iter_raw().filter(is_deep);
    let pairs = formats.flat_map(|a| partners.into_iter().flat_map(move |b| [(a, b), (b, a)]));
    for (from, to) in pairs {
        let [(wide_in, input), (wide_out, output)] = [from, to].map(|format| {
            let scene = deep_scene(format);
            let info = in_format(&scene, format);
            (scene, info)
        });
        let accepted = output.to_caps().unwrap().to_string();
        let mut rig = Rig::into_caps("", &input.to_caps().unwrap(), &accepted);
        for (mode, wish) in [
            ("none", 0.0),
            ("none", 1.0),
            ("none", 0.4),
            ("mean2", 1.0),
            ("mean2", 0.0),
            ("mean2", 0.7),
        ] {
            let codes = grey_codes(&input, wish);
            let wide = |&(code, depth): &(f64, u32)| code.round() * f64::from(1 << (16 - depth));
            let flat = wide_in.map(|_, c, _, _| codes.get(c).map_or(65535.0, wide));
            let [black, white] = [0.0, 1.0].map(|end| grey_codes(&input, end)[0].0);
            let level = (codes[0].0.round() - black) / (white - black);

            rig.set(&format!("mode={mode}"));
            let result = rig.push(convert(&flat.to_buffer(), &flat.info, &input));
            let result = convert(&result, &output, &wide_out.info);
            let result = Picture::from_buffer(&wide_out.caps, &result).components;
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
