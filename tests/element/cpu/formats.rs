//! The list of formats, and their layouts.

use gst::prelude::*;
use gst_video::VideoInfo;

use crate::both::formats::{SIZE, convert, deep_pattern, in_format, non_native_formats};
use crate::support::{FORMATS, Fixture, Frame, add_video_meta, new_element};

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
        assert_eq!(
            rest,
            non_native_formats()
                .map(|f| f.to_string())
                .collect::<Vec<_>>()
        );
    }
}

/// This checks `Frame`'s packing, on which all other tests rely.
#[test]
fn native_formats_are_laid_out_as_gstreamers_converter_reads_them() {
    for format in FORMATS {
        let blank = Frame::new(format, SIZE, |_, _, _| 0.0);
        let share = |c: usize| [0.25, 0.5, 0.625, 0.875][c];
        let flat = blank.map(|_, c, _, _| share(c) * (blank.max_code() + 1.0));
        let deep = deep_pattern(flat.info.format());
        let widened = convert(&flat.to_buffer(), &flat.info, &deep.info);
        let widened = Frame::from_buffer(&deep.caps, &widened).components;
        for (c, grid) in widened.iter().enumerate().take(flat.components.len()) {
            let close = |value: &f64| (value / 65536.0 - share(c)).abs() < 0.005;
            assert!(grid.values.iter().all(close), "component {c} of {format}");
        }
    }
}

#[test]
fn repacking_loses_nothing() {
    for (format, size) in
        non_native_formats().flat_map(|format| [SIZE, (1, 1), (65, 45)].map(|s| (format, s)))
    {
        let info = VideoInfo::builder(format, size.0, size.1).build().unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let bytes = Vec::from_iter((0..info.size() + 16).map(|_| rng.u8(..)));
        let plain = gst::Buffer::from_slice(bytes[16..].to_vec());
        let mut shifted = gst::Buffer::from_slice(bytes);
        let offsets = Vec::from_iter(info.offset().iter().map(|offset| offset + 16));
        add_video_meta(&mut shifted, &info, size.1, &offsets, info.stride());

        let same = format!("video/x-raw,format={format}");
        let output =
            Fixture::with_output_caps("mode=none", &info.to_caps().unwrap(), &same).push(shifted);
        let deep = VideoInfo::builder(deep_pattern(format).info.format(), size.0, size.1);
        let deep = deep.build().unwrap();
        let [expected, result] = [plain, output].map(|buffer| {
            let widened = convert(&buffer, &info, &deep);
            widened.map_readable().unwrap().to_vec()
        });
        assert!(result == expected, "{format} at {size:?}");
    }
}

#[test]
fn a_short_buffer_is_refused_in_every_non_native_format() {
    for format in non_native_formats() {
        let info = in_format(&deep_pattern(format), format);
        let caps = info.to_caps().unwrap();
        let mut plain = gst::Buffer::from_mut_slice(vec![0; info.size()]);
        let mut with_meta = plain.copy_deep().unwrap();
        let no_flags = gst_video::VideoFrameFlags::empty();
        gst_video::VideoMeta::add(with_meta.make_mut(), no_flags, format, SIZE.0, SIZE.1).unwrap();

        let mut fixture = Fixture::new("", &caps);
        for buffer in [&mut plain, &mut with_meta] {
            fixture.push(buffer.copy_deep().unwrap());
            buffer.make_mut().set_size(info.size() / 2);
            assert!(
                fixture.expect_error(buffer.clone()).contains("needs"),
                "{format}"
            );
        }
    }
}
