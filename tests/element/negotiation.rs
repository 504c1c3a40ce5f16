//! The output has the input's format unless downstream will not take it.

use gst_video::VideoFormat;

use crate::support::{FORMATS, Fixture, Frame, assert_matches, run};

const HDR: &str = "P010_10LE,colorimetry=bt2100-pq,content-light-level=(string)1000:400,\
    mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:10000000:1";

fn negotiated(input: &str, accepted: &str) -> gst::Caps {
    let frame = Frame::pattern(input, (32, 16), 1);
    let mut fixture = Fixture::with_output_caps("", &frame.caps, accepted);
    fixture.push(frame.to_buffer());
    fixture.output_caps()
}

fn field(caps: &gst::Caps, name: &str) -> Option<String> {
    caps.structure(0).unwrap().get(name).ok()
}

#[test]
fn caps_are_kept_whole_when_downstream_takes_them() {
    for format in FORMATS.iter().copied().chain([
        "I420,colorimetry=1:4:0:0,chroma-site=mpeg2",
        "I420,colorimetry=1:0:0:0",
        "NV12,interlace-mode=interleaved,field-order=bottom-field-first",
        HDR,
        &HDR.replace("P010_10LE", "Y444_12LE"),
        "NV12,framerate=0/1,pixel-aspect-ratio=4/3",
    ]) {
        let input = Frame::pattern(format, (32, 16), 1).caps;
        assert_eq!(negotiated(format, "video/x-raw"), input);
    }
}

#[test]
fn the_input_format_wins_over_downstreams_preference() {
    for accepted in [
        "video/x-raw,format={BGRx,I420,YUY2}",
        "video/x-raw,format=BGRx; video/x-raw,format=YUY2",
    ] {
        assert_eq!(
            field(&negotiated("YUY2", accepted), "format").unwrap(),
            "YUY2"
        );
    }
}

#[test]
fn a_conversion_loses_as_little_as_it_can() {
    for (input, accepted, expected) in [
        ("YUY2", "{GRAY8,I420,Y444,Y42B,BGRx}", "Y42B"),
        ("NV12", "{GRAY8,Y444,I420,BGRx}", "I420"),
        ("P010_10LE", "{NV12,Y444_10LE,I420_10LE}", "I420_10LE"),
        ("RGBA", "{BGRx,I420,ARGB}", "ARGB"),
        ("BGRx", "{RGB16,I420,Y444,RGB}", "RGB"),
    ] {
        let caps = negotiated(input, &format!("video/x-raw,format={accepted}"));
        assert_eq!(field(&caps, "format").unwrap(), expected);
    }
}

#[test]
fn a_conversion_within_yuv_keeps_colorimetry_and_samples() {
    let frame = Frame::pattern("I420,colorimetry=1:4:0:0,chroma-site=mpeg2", (33, 17), 2);
    let mut fixture = Fixture::with_output_caps("", &frame.caps, "video/x-raw,format=NV12");
    assert_matches("", &frame, &fixture.filter(&frame));
    let caps = fixture.output_caps();
    assert_eq!(field(&caps, "colorimetry").unwrap(), "1:4:0:0");
    assert_eq!(field(&caps, "chroma-site").unwrap(), "mpeg2");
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
            let (left, right) = (grid.at(0, 0), grid.at(grid.width - 1, 0));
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

#[test]
fn caps_may_change_mid_stream() {
    let frames = [
        ("I420", (320, 240)),
        ("NV12", (129, 73)),
        ("RGBA", (64, 48)),
    ]
    .map(|(format, size)| Frame::pattern(format, size, 3));
    let mut fixture = Fixture::new("", &frames[0].caps);
    for frame in &frames {
        fixture.harness.set_src_caps(frame.caps.clone());
        let result = fixture.filter(frame);
        assert_eq!(result.caps, frame.caps);
        assert_matches("", frame, &result);
    }
}
