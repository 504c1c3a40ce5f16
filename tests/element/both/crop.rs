//! Buffers with a crop meta.

use gst_video::VideoCropMeta;

use crate::support::{FORMATS, Fixture, Frame, Padding, assert_matches};

const EFFECT: &str = "sigma=2 regions=<<0,0,9,7>>";

pub fn cropped(mut buffer: gst::Buffer, window: (u32, u32, u32, u32)) -> gst::Buffer {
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
    let frame = Frame::pattern("I420", (40, 24), 1);
    let window = (11, 6, 20, 10);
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
