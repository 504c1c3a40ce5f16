//! Every installed decoder that an installed encoder can feed, straight into the element.

use std::process::Command;

use gst::ElementFactoryType as Type;
use gst::prelude::*;
use gst_video::VideoInfo;

use crate::support::{Fixture, Frame, gst_tool, init, run_command};

fn installed(kind: Type) -> Vec<gst::ElementFactory> {
    let kind = kind | Type::MEDIA_VIDEO | Type::MEDIA_IMAGE;
    let mut factories = Vec::from_iter(gst::ElementFactory::factories_with_type(
        kind,
        gst::Rank::NONE,
    ));
    factories.sort_by_key(|factory| factory.name());
    factories
}

fn feeds(encoder: &gst::ElementFactory, decoder: &gst::ElementFactory) -> bool {
    encoder.static_pad_templates().iter().any(|pad| {
        // gst-libav gives one name to all the codecs that it has no caps for.
        let is_named = !pad.caps().is_any() && !pad.caps().to_string().contains("unknown");
        pad.direction() == gst::PadDirection::Src
            && is_named
            && decoder.can_sink_any_caps(&pad.caps())
    })
}

/// The filtered frames, or `None` if the pipeline fails or gives none.
fn filtered(codec: &str, [width, height]: [u32; 2], before_filter: &str) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let pipeline = format!(
        "--no-fault videotestsrc num-buffers=4 \
         ! video/x-raw,format=I420,width={width},height={height},framerate=25/1 ! videoconvert \
         ! {codec} ! {before_filter} rustpostfx sigma=1 ! filesink location=out"
    );
    let launch = gst_tool("gst-launch-1.0", &pipeline);
    let mut command = Command::new("timeout");
    command
        .args(["--signal=KILL", "30"])
        .arg(launch.get_program())
        .args(launch.get_args());
    command.current_dir(&folder);
    let has_succeeded = run_command(command).0 == Some(0);
    let frames = std::fs::read(folder.path().join("out")).ok();
    frames.filter(|frames| has_succeeded && !frames.is_empty())
}

#[test]
fn each_decoder_gives_the_same_frames_with_and_without_the_elements_pool() {
    init();
    let mut encoders = installed(Type::ENCODER);
    // These hang where their hardware is missing.
    encoders.retain(|encoder| !encoder.name().ends_with("_omx"));
    let mut tested = Vec::new();
    for decoder in installed(Type::DECODER) {
        for size in [[176, 144], [180, 100]] {
            let usable = encoders.iter().filter(|encoder| feeds(encoder, &decoder));
            let mut codecs =
                usable.map(|encoder| format!("{} ! {}", encoder.name(), decoder.name()));
            // Some encoders do not start, or not at this size.
            let Some((expected, codec)) = codecs.find_map(|codec| {
                Some((
                    filtered(&codec, size, "identity drop-allocation=true !")?,
                    codec,
                ))
            }) else {
                continue;
            };
            assert!(
                filtered(&codec, size, "") == Some(expected),
                "{codec} at {size:?}"
            );
            tested.push(decoder.name());
        }
    }
    for name in "av1dec avdec_h264 avdec_h265 avdec_mjpeg avdec_mpeg2video jpegdec mpeg2dec pngdec theoradec vp9dec".split(' ') {
        assert_eq!(tested.iter().filter(|&tested| tested == name).count(), 2, "{name}");
    }
}

#[test]
fn a_palette_keeps_its_colours_and_is_opaque_if_it_has_no_alpha() {
    init();
    let info = VideoInfo::builder(gst_video::VideoFormat::Rgb8p, 8, 4)
        .fps(30)
        .build()
        .unwrap();
    for (alpha, expected_alpha) in [(0, 255.0), (0x80, 128.0), (0xff, 255.0)] {
        let palette = [u32::from_be_bytes([alpha, 10, 130, 250]); 256].map(u32::to_ne_bytes);
        let buffer = gst::Buffer::from_slice([&[7; 32], palette.as_flattened()].concat());
        let mut fixture = Fixture::new("sigma=2", &info.to_caps().unwrap());
        let output = fixture.push(buffer);
        let output = Frame::from_buffer(&fixture.output_caps(), &output);
        let expected =
            output.map(|_, component, _, _| [10.0, 130.0, 250.0, expected_alpha][component]);
        assert_eq!(output.components, expected.components);
    }
}

#[test]
fn no_byte_of_a_converted_output_comes_from_freed_memory() {
    for format in ["Y41B", "YUV9", "NV24", "GBR", "RGB16", "v210", "A420"] {
        // With this variable, glibc fills memory with another pattern when it is freed or allocated.
        let outputs = ["1", "2"].map(|pattern| {
            let folder = tempfile::tempdir().unwrap();
            let pipeline = format!(
                "videotestsrc num-buffers=4 ! video/x-raw,format={format},width=181,height=101 \
                 ! rustpostfx sigma=1 ! filesink location=out"
            );
            let mut launch = gst_tool("gst-launch-1.0", &pipeline);
            launch.current_dir(&folder).env("MALLOC_PERTURB_", pattern);
            assert_eq!(run_command(launch).0, Some(0), "{format}");
            std::fs::read(folder.path().join("out")).unwrap()
        });
        assert!(outputs[0] == outputs[1], "{format}");
    }
}
