//! Interlaced video.

use gst_video::VideoBufferFlags;
use gst_video::prelude::*;

use crate::support::{EFFECTS, FORMATS, Fixture, Frame, Padding, assert_matches, blurs, check};

fn combed(_: usize, _: usize, y: usize) -> f64 {
    if y.is_multiple_of(2) { 200.0 } else { 0.0 }
}

#[test]
fn a_blur_keeps_the_fields_apart() {
    // NV24 and A420 are converted before they are filtered.
    for format in FORMATS.iter().chain(&["NV24", "A420"]) {
        let format = format!("{format},interlace-mode=interleaved");
        let opaque = |c, x, y| if c == 3 { 255.0 } else { combed(c, x, y) };
        let frame = Frame::new(&format, (24, 16), opaque);
        let mut fixture = Fixture::new("", &frame.caps);
        for blur in blurs() {
            fixture.set(blur);
            let unchanged = fixture.filter(&frame).components == frame.components;
            assert!(unchanged, "{blur} on {format}");
        }
    }
}

#[test]
fn every_effect_matches_the_reference_at_every_kind_of_height() {
    for height in [1, 2, 3, 28, 29, 30, 31] {
        let frame = Frame::pattern("I420,interlace-mode=interleaved", (22, height), 1);
        for effect in EFFECTS.iter().chain(&["mode=sobel pre-blur=2"]) {
            check(effect, &frame);
        }
    }
}

#[test]
fn a_mixed_stream_is_filtered_as_each_buffer_says() {
    for format in ["NV12", "NV24"] {
        let mut frame = Frame::new(&format!("{format},interlace-mode=mixed"), (24, 16), combed);
        let mut fixture = Fixture::new("", &frame.caps);
        for interlaced in [true, false, true] {
            let mut buffer = frame.to_buffer();
            if interlaced {
                buffer
                    .make_mut()
                    .set_video_flags(VideoBufferFlags::INTERLACED);
            }
            let output = fixture.push(buffer);
            let flagged = output.video_flags().contains(VideoBufferFlags::INTERLACED);
            assert_eq!(flagged, interlaced);
            frame.interlaced = interlaced;
            assert_matches("", &frame, &Frame::from_buffer(&frame.caps, &output));
        }
    }
}

#[test]
fn a_conversion_leaves_interlaced_planes_alone_if_they_keep_their_size() {
    let formats = ["I420", "YV12", "Y42B", "Y444", "NV12", "YUY2"];
    for (from, to) in formats.iter().flat_map(|a| formats.map(|b| (a, b))) {
        let frame = Frame::pattern(&format!("{from},interlace-mode=interleaved"), (34, 16), 2);
        let padded = frame.to_padded_buffer(Padding {
            bytes_after_row: 8,
            ..Padding::default()
        });
        let mut fixture = Fixture::with_output_caps(
            "mode=none",
            &frame.caps,
            &format!("video/x-raw,format={to}"),
        );
        let output = fixture.push(padded);
        let result = Frame::from_buffer(&fixture.output_caps(), &output);
        for (before, after) in frame.components.iter().zip(&result.components) {
            let resized = before.values.len() != after.values.len();
            assert!(resized || before == after, "{from} to {to}");
        }
    }
}

#[test]
fn a_conversion_stays_within_frames_whose_bottom_field_lacks_a_chroma_row() {
    let short = ["P010_10LE", "P016_LE", "I420", "NV12", "AV12", "YUV9"];
    let pairs = short
        .iter()
        .flat_map(|&format| [(format, "Y444"), ("Y444", format), (format, format)]);
    for ((from, to), height) in pairs.flat_map(|pair| [2, 12, 22].map(|height| (pair, height))) {
        let blank = Frame::new(
            &format!("{from},interlace-mode=interleaved"),
            (3200, height),
            combed,
        );
        let flat = blank.map(|_, _, _, _| (blank.max_code() + 1.0) * 0.375);
        let mut fixture = Fixture::with_output_caps(
            "mode=mean3",
            &flat.caps,
            &format!("video/x-raw,format={to}"),
        );
        // The cases are: unfiltered, unfiltered from a buffer that ends with its last row, and
        // filtered.
        for (mode, buffer) in [
            ("mode=none", flat.to_buffer()),
            ("mode=none", flat.to_padded_buffer(Padding::default())),
            ("mode=mean3", flat.to_buffer()),
        ] {
            fixture.set(mode);
            let output = fixture.push(buffer);
            let result = Frame::from_buffer(&fixture.output_caps(), &output);
            let fraction = |value: &f64| value / (result.max_code() + 1.0);
            let mut fractions = result.components[..3]
                .iter()
                .flat_map(|c| &c.values)
                .map(fraction);
            assert!(
                fractions.all(|fraction| (fraction - 0.375).abs() < 0.005),
                "{from} to {to} at {height}"
            );
        }
    }
}

#[test]
fn the_padding_chroma_row_repeats_the_last_row_of_its_field() {
    for from in ["I420", "NV12", "Y444"] {
        let frame = Frame::new(
            &format!("{from},interlace-mode=interleaved"),
            (8, 6),
            combed,
        );
        let output = Fixture::with_output_caps("", &frame.caps, "video/x-raw,format=I420")
            .push(frame.to_buffer());
        let bytes = output.map_readable().unwrap();
        let first_column: Vec<u8> = bytes[8 * 6..].iter().step_by(4).copied().collect();
        assert_eq!(first_column, [200, 0].repeat(4), "{from}");
    }
}
