//! The pixels of a stream whose caps, properties or position change.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use gst::prelude::*;
use gst::{SeekFlags, State};
use gst_video::VideoRegionOfInterestMeta;
use parking_lot::Mutex;

use crate::support::{
    CheckedPipeline, EFFECTS, FRAME_TIME, Fixture, Frame, assert_matches, at_both_queue_depths,
    gst_tool, run_command,
};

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

#[test]
fn a_change_takes_effect_on_the_next_frame() {
    let frame = Frame::pattern("NV12", (70, 50), 1);
    let mut fixture = Fixture::new("", &frame.caps);
    let changes = [
        "mode=none",
        "mode=gaussian",
        "sigma=40",
        "sigma=0",
        "sigma=1",
        "mode=box",
        "radius=30",
        "mode=sobel",
        "gain=0.1",
        "edge-color=0xff00ff00",
        "background-color=0x00000000",
    ];
    let mut settings = String::new();
    for change in changes.iter().chain(EFFECTS) {
        fixture.set(change);
        settings = format!("{settings} {change}");
        assert_matches(&settings, &frame, &fixture.filter(&frame));
    }
}

pub const SOURCE: &str = "videotestsrc horizontal-speed=3 \
    ! video/x-raw,format=NV12,width=64,height=48,framerate=25/1";

pub fn pattern(depth: &str) -> CheckedPipeline {
    CheckedPipeline::new(&format!("{SOURCE} ! rustpostfx name=fx ! fakesink"), depth)
}

pub fn frames(start: u64, end: u64) -> [gst::ClockTime; 2] {
    [FRAME_TIME * start, FRAME_TIME * end]
}

#[test]
fn a_hundred_flushing_seeks_each_preroll_with_no_frame_from_before() {
    at_both_queue_depths(|depth| {
        let video = pattern(depth);
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..100 {
            video.set_state([State::Paused, State::Playing][round / 5 % 2]);
            let start = rng.u64(..100_000);
            video.seek(1.0, SeekFlags::ACCURATE, frames(start, 1_000_000));
            video.wait_for_preroll();
            let numbers = video.frame_numbers();
            assert_eq!(numbers.first(), Some(&start));
            assert!(numbers.is_sorted_by(|a, b| a + 1 == *b), "{numbers:?}");
        }
    });
}

#[test]
fn size_and_format_may_change_in_mid_stream() {
    at_both_queue_depths(|depth| {
        let parts = [("I420", 320, 240), ("NV12", 1281, 721), ("RGBA", 64, 48)];
        let sources = parts.map(|(format, width, height)| {
            format!(
                "videotestsrc horizontal-speed=3 num-buffers=4 \
                 ! video/x-raw,format={format},width={width},height={height} ! all. "
            )
        });
        let video = CheckedPipeline::new(
            &format!(
                "concat name=all ! rustpostfx name=fx ! fakesink {}",
                sources.concat()
            ),
            &format!("{depth} sigma=1"),
        );
        video.play_to_end();
        assert_eq!(video.frames(), 12);
    });
}

/// Logs what the source pad sends, and delays each buffer so that later frames queue up.
pub fn log_and_delay_output(fixture: &Fixture) -> Arc<Mutex<Vec<String>>> {
    use gst::PadProbeType as Kind;
    let log = Arc::new(Mutex::new(Vec::new()));
    let lines = Arc::clone(&log);
    let kinds = Kind::DATA_DOWNSTREAM | Kind::QUERY_DOWNSTREAM | Kind::PUSH;
    fixture.src_pad().add_probe(kinds, move |_, probe| {
        let line = if let Some(buffer) = probe.buffer() {
            thread::sleep(Duration::from_millis(15));
            Some(buffer.offset().to_string())
        } else if let Some(event) = probe.event() {
            Some(event.type_().name().to_string())
        } else {
            (probe.query().filter(|query| query.is_serialized())).map(|_| "query".into())
        };
        lines.lock().extend(line);
        gst::PadProbeReturn::Ok
    });
    log
}

#[test]
fn each_frame_keeps_its_times_flags_metas_and_settings() {
    use gst::BufferFlags as Flags;
    const EFFECTS: [&str; 4] = [
        "mode=none",
        "mode=box radius=2",
        "mode=sobel",
        "mode=gaussian",
    ];
    // The second case is converted after filtering, and the third both before and after.
    let conversions = [("I420", "I420"), ("I420", "NV12"), ("GBR", "GBR")];
    for (seed, (format, output_format)) in (0..).zip(conversions) {
        for depth in [1, 3, 8] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let caps = Frame::pattern(format, (33, 22), 0).caps;
            let accepted = format!("video/x-raw,format={output_format}");
            let mut fixture =
                Fixture::with_output_caps(&format!("frames-in-flight={depth}"), &caps, &accepted);
            log_and_delay_output(&fixture);
            let sent = Vec::from_iter((0..24).map(|number| {
                let frame = Frame::pattern(format, (33, 22), number);
                let mut input = frame.to_buffer();
                let buffer = input.make_mut();
                buffer.set_pts(FRAME_TIME * number);
                buffer.set_duration(rng.u64(1..40).mseconds());
                buffer.set_offset(number);
                let flags = [
                    Flags::DISCONT,
                    Flags::MARKER,
                    Flags::empty(),
                    Flags::empty(),
                ];
                buffer.set_flags(rng.choice(flags).unwrap());
                VideoRegionOfInterestMeta::add(buffer, "face", (number as u32, 2, 3, 4));
                let effect = rng.choice(EFFECTS).unwrap();
                let sigma = rng.u8(1..6);
                let settings = format!("{effect} sigma={sigma} zero-copy={}", rng.bool());
                fixture.set(&settings);
                fixture.harness.push(input.clone()).unwrap();
                (settings, frame, input)
            }));

            let describe = |buffer: &gst::Buffer| {
                let roi = buffer.meta::<VideoRegionOfInterestMeta>().map(|m| m.rect());
                let flags = buffer.flags() - Flags::TAG_MEMORY;
                (buffer.pts(), buffer.duration(), buffer.offset(), flags, roi)
            };
            for (settings, frame, input) in sent {
                let output = fixture.harness.pull().unwrap();
                assert_eq!(describe(&output), describe(&input));
                let result = Frame::from_buffer(&fixture.output_caps(), &output);
                assert_matches(&settings, &frame, &result);
            }
        }
    }
}

#[test]
fn gst_launch_filters_a_file() {
    let frame = Frame::pattern("I420", (101, 75), 1);
    let folder = tempfile::tempdir().unwrap();
    let input = frame.to_buffer();
    std::fs::write(folder.path().join("in"), &*input.map_readable().unwrap()).unwrap();

    for settings in [
        "frames-in-flight=1 mode=gaussian sigma=8",
        "frames-in-flight=3 sigma=20 regions=<<4,4,40,30>,<70,-6,90,50>>",
    ] {
        let pipeline = format!(
            "filesrc location=in ! rawvideoparse format=i420 width=101 height=75 \
             ! rustpostfx {settings} ! filesink location=out"
        );
        let mut command = gst_tool("gst-launch-1.0", &pipeline);
        command.current_dir(&folder);
        let (code, log) = run_command(command);
        assert_eq!(code, Some(0), "{log}");

        let output = gst::Buffer::from_slice(std::fs::read(folder.path().join("out")).unwrap());
        assert_matches(settings, &frame, &Frame::from_buffer(&frame.caps, &output));
    }
}
