//! The output has the input's format unless downstream will not take it.

use crate::support::{FORMATS, Fixture, Frame, assert_matches};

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
