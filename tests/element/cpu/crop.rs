//! Crop metas on frames that reach no back end.

use gst_video::{VideoFormat, VideoFormatInfo, VideoInfo};

use crate::both::crop::cropped;
use crate::both::formats::{convert, deep_pattern};
use crate::support::{Fixture, Frame, Padding, add_video_meta, init};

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
