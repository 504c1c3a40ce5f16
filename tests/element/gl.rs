//! Frames in GL memory, on either back end.

use std::env;

use fastrand::Rng;
use gst::prelude::*;
use gst::{SeekFlags, State};
use gst_gl::{GLMemory, GLSyncMeta};
use gst_video::{VideoCropMeta, VideoRegionOfInterestMeta};

use crate::support::gl::{
    GL_CAPS, GL_FORMATS, Uploader, all_shared, gl_counts, gl_variables, with_gl,
};
use crate::support::{
    CheckedPipeline, EFFECTS, FRAME_TIME, Fixture, Frame, Padding, Stats, TIMEOUT, assert_matches,
    assert_matches_with_mask, at_both_queue_depths, in_subprocess, launch, numbered_frame,
    play_to_end,
};
use crate::{masks, random};

/// Filters `input` through shared memory and through a map, and checks that the samples are the same.
fn filter(settings: &str, frame: &Frame, input: &gst::Buffer) -> Frame {
    let mut fixture = Fixture::in_gl_memory(&format!("{settings} disable-passthrough=true"), frame);
    let [shared, mapped] = [true, false].map(|zero_copy| {
        fixture.element.set_property("zero-copy", zero_copy);
        let output = fixture.push(input.clone());
        assert!(
            output
                .iter_memories()
                .all(|memory| memory.is_memory_type::<GLMemory>())
        );
        Frame::from_buffer(&frame.caps, &output)
    });
    let [in_shared, in_mapped] = all_shared(1);
    assert_eq!(
        gl_counts(&fixture.element),
        [in_shared, in_mapped + 1],
        "{}",
        frame.caps
    );
    assert!(
        shared.components == mapped.components,
        "the ways differ for {settings} on {}",
        frame.caps
    );
    shared
}

fn check_every_effect_and_format() {
    let mut uploader = Uploader::new();
    for (seed, format) in (0..).zip(GL_FORMATS) {
        let frame = Frame::pattern(format, (83, 47), seed);
        let input = uploader.upload(&frame, frame.to_buffer());
        for effect in EFFECTS {
            assert_matches(effect, &frame, &filter(effect, &frame, &input));
        }
    }
}

#[test]
fn every_effect_matches_the_reference_in_every_format() {
    with_gl(check_every_effect_and_format);
}

#[test]
fn gles_gives_the_same_results() {
    let variables = [gl_variables(), vec![("GST_GL_API", "gles2".into())]].concat();
    in_subprocess(variables, check_every_effect_and_format);
}

#[test]
fn any_frame_matches_the_reference() {
    with_gl(|| {
        let mut uploader = Uploader::new();
        for seed in 0..90 {
            let rng = &mut Rng::with_seed(seed);
            let [width, height] = [300.0, 70.0].map(|max| 1 + random::log_uniform(rng, max) as u32);
            let interlacing = rng.choice(["", "", ",interlace-mode=interleaved"]).unwrap();
            let format = format!("{}{interlacing}", rng.choice(GL_FORMATS).unwrap());
            let frame = Frame::pattern(&format, (width, height), seed);
            let settings = format!(
                "{} {}",
                random::settings(rng),
                random::regions(rng, (width, height))
            );
            println!("seed {seed}");
            // `glupload` needs rows of whole words.
            let buffer = match width % 8 {
                0 => frame.to_padded_buffer(Padding {
                    bytes_after_row: 4 * rng.usize(1..9),
                    ..Padding::default()
                }),
                _ => frame.to_buffer(),
            };
            let input = uploader.upload(&frame, buffer);
            assert_matches(&settings, &frame, &filter(&settings, &frame, &input));
        }
    });
}

#[test]
fn a_mask_applies() {
    with_gl(|| {
        let (mut uploader, mask) = (Uploader::new(), masks::mask((30, 19), 1));
        for format in GL_FORMATS {
            let frame = Frame::pattern(format, (83, 47), 2);
            let in_gl = Frame {
                caps: frame.gl_caps(),
                ..frame.clone()
            };
            let input = uploader.upload(&frame, frame.to_buffer());
            let input = masks::attach(&in_gl, input, Some((&mask, mask.to_buffer())));
            let settings = "sigma=6 isolate=true";
            assert_matches_with_mask(
                settings,
                &frame,
                Some(&mask.components[0]),
                &filter(settings, &frame, &input),
            );
        }
    });
}

/// A missing barrier shows only on a real GPU, and best with large frames: `GL_TEST_SIZE` sets their size.
#[test]
fn hundreds_of_distinct_frames_equal_those_from_system_memory() {
    const FRAMES: u64 = 300;
    with_gl(|| {
        at_both_queue_depths(|depth| {
            let size = env::var("GL_TEST_SIZE").unwrap_or("width=64,height=48".into());
            for (format, renderer) in GL_FORMATS.into_iter().zip(["gleffects_identity !", "", ""]) {
                let (effect, sink) = (format!("{depth} sigma=1"), "sync=false max-buffers=4");
                let pipeline = launch(&format!(
                    "videotestsrc pattern=snow num-buffers={FRAMES} ! video/x-raw,format={format},{size} ! tee name=t \
                     t. ! queue ! rustpostfx {effect} ! appsink name=system {sink} \
                     t. ! queue ! glupload ! {renderer} rustpostfx name=fx {effect} ! appsink name=gl {sink}"
                ));
                let sinks = ["system", "gl"].map(|name| {
                    pipeline
                        .by_name(name)
                        .and_downcast::<gst_app::AppSink>()
                        .unwrap()
                });
                pipeline.set_state(State::Playing).unwrap();
                let mut last = Vec::new();
                for number in 0..FRAMES {
                    let [expected, actual] = sinks.each_ref().map(|sink| {
                        let sample = sink.try_pull_sample(TIMEOUT).unwrap();
                        sample.buffer().unwrap().map_readable().unwrap().to_vec()
                    });
                    assert!(
                        actual == expected && actual != last,
                        "frame {number} of {format}"
                    );
                    last = actual;
                }
                pipeline.set_state(State::Null).unwrap();
                assert_eq!(
                    gl_counts(&pipeline.by_name("fx").unwrap()),
                    all_shared(FRAMES)
                );
            }
        });
    });
}

#[test]
fn every_frame_is_right_across_seeks_states_and_caps() {
    with_gl(|| {
        at_both_queue_depths(|depth| {
            let caps = |format, width| {
                format!("{GL_CAPS},format={format},width={width},height=30,framerate=25/1")
            };
            let video = CheckedPipeline::new(
                &format!(
                    "videotestsrc horizontal-speed=3 ! video/x-raw,format=RGBA ! glupload ! glcolorconvert \
                     ! capsfilter name=caps caps-change-mode=delayed caps=\"{}\" ! rustpostfx name=fx ! fakesink",
                    caps("RGBA", 40)
                ),
                depth,
            );
            let rng = &mut Rng::with_seed(1);
            for _ in 0..60 {
                video.set_state(State::Playing);
                // Pending caps must settle before the next action.
                video.wait_for_frames(8);
                match rng.u8(..10) {
                    0..3 => {
                        video.seek(
                            1.0,
                            SeekFlags::ACCURATE,
                            [rng.u64(..999), 99_999].map(|frame| FRAME_TIME * frame),
                        );
                        video.wait_for_preroll();
                    }
                    3..6 => {
                        let caps = caps(rng.choice(GL_FORMATS).unwrap(), 2 * rng.u32(1..40));
                        video.by_name("caps").set_property_from_str("caps", &caps);
                    }
                    6 => video.set_state(rng.choice([State::Ready, State::Paused]).unwrap()),
                    _ => video.set(
                        rng.choice(["mode=none", "mode=sobel", "mode=gaussian"])
                            .unwrap(),
                    ),
                }
            }
            video.set("mode=gaussian");
            video.set_state(State::Playing);
            video.wait_for_frames(8);
            let counts = gl_counts(&video.element);
            assert_eq!(counts, all_shared(counts.iter().sum::<u64>().max(1)));
        });
    });
}

#[test]
fn gl_memory_is_negotiated_only_where_system_memory_cannot_be() {
    with_gl(|| {
        let (fx, either) = ("rustpostfx name=fx", "gltestsrc num-buffers=2 ! gldownload");
        for (description, is_gl) in [
            (
                format!("videotestsrc num-buffers=2 ! {fx} ! glupload"),
                false,
            ),
            (format!("{either} ! {fx}"), false),
            (format!("{either} ! {fx} ! glupload"), false),
            (
                format!(
                    "{either} ! rustpostfx ! queue ! {fx} ! glupload ! gldownload ! rustpostfx"
                ),
                false,
            ),
            (format!("{either} ! {fx} ! gleffects_identity"), true),
            (format!("gltestsrc num-buffers=2 ! {fx} ! glupload"), true),
            (
                format!("gltestsrc num-buffers=2 ! ( {fx} ) ! gldownload ! video/x-raw"),
                true,
            ),
            (
                format!(
                    "gltestsrc num-buffers=2 ! glvideomixer ! {GL_CAPS} ! rustpostfx ! {fx} ! glcolorconvert"
                ),
                true,
            ),
        ] {
            let pipeline = launch(&format!("{description} ! fakesink"));
            assert_eq!(play_to_end(&pipeline), Ok(()), "{description}");
            let element = pipeline.by_name("fx").unwrap();
            assert_eq!(Stats::of(&element).frames, 2, "{description}");
            assert_eq!(
                gl_counts(&element),
                all_shared(2 * u64::from(is_gl)),
                "{description}"
            );
        }
    });
}

#[test]
fn an_output_has_the_inputs_context_and_metadata_and_a_sync_point_of_its_own() {
    with_gl(|| {
        let frame = Frame::pattern("NV12", (48, 32), 1);
        let context = |buffer: &gst::Buffer| {
            buffer
                .peek_memory(0)
                .downcast_memory_ref::<GLMemory>()
                .unwrap()
                .context()
                .clone()
        };
        let mut fixture = Fixture::in_gl_memory("", &frame);
        // Each has another context, as the branches before an `input-selector` may.
        for mut uploader in [Uploader::new(), Uploader::new()] {
            let mut input = uploader.upload(&frame, frame.to_buffer());
            input.make_mut().set_pts(FRAME_TIME);
            VideoRegionOfInterestMeta::add(input.make_mut(), "face", (1, 2, 3, 4));
            let output = fixture.push(input.clone());
            assert_eq!(
                (context(&output), output.pts()),
                (context(&input), input.pts())
            );
            assert_eq!(
                output.meta::<VideoRegionOfInterestMeta>().unwrap().rect(),
                (1, 2, 3, 4)
            );
            let [meta] = &Vec::from_iter(output.iter_meta::<GLSyncMeta>())[..] else {
                panic!("{output:?}");
            };
            // SAFETY: the meta is alive, and the field is only compared with null.
            let fence = unsafe { (*meta.as_ptr()).data };
            assert!(!fence.is_null());
            assert_matches("", &frame, &Frame::from_buffer(&frame.caps, &output));
        }
        assert_eq!(gl_counts(&fixture.element), all_shared(2));
    });
}

#[test]
fn the_inputs_sync_point_is_waited_for() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    static WAITS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn count(_: *mut gst_gl::ffi::GstGLSyncMeta, _: *mut gst_gl::ffi::GstGLContext) {
        WAITS.fetch_add(1, Relaxed);
    }
    with_gl(|| {
        let frame = Frame::pattern("RGBA", (48, 32), 1);
        let mut input = Uploader::new().upload(&frame, frame.to_buffer());
        let mut meta = input.make_mut().meta_mut::<GLSyncMeta>().unwrap();
        // SAFETY: the buffer is writable, and the field is there for a producer to set.
        unsafe { (*meta.as_mut_ptr()).wait = Some(count) };
        filter("", &frame, &input);
        assert_eq!(WAITS.load(Relaxed), 2);
    });
}

/// Not live, and past the first frame, which never overlaps another.
fn streaming(uploader: &mut Uploader) -> (Fixture, impl FnMut(u64) -> gst::Buffer) {
    let mut fixture = Fixture::in_gl_memory("", &numbered_frame(0).0);
    fixture.harness.set_live(false);
    let mut upload = |number| {
        let (frame, buffer) = numbered_frame(number);
        uploader.upload(&frame, buffer)
    };
    fixture.push(upload(0));
    (fixture, upload)
}

#[test]
fn a_batch_that_is_not_full_is_pushed() {
    with_gl(|| {
        let mut uploader = Uploader::new();
        let (mut fixture, mut upload) = streaming(&mut uploader);
        for numbers in [1..2, 2..5, 5..25] {
            let inputs = Vec::from_iter(numbers.clone().map(&mut upload));
            inputs
                .into_iter()
                .for_each(|input| _ = fixture.harness.push(input).unwrap());
            numbers.for_each(|number| _ = fixture.expect_frame(number));
        }
    });
}

#[test]
fn eight_shared_frames_are_in_flight_unless_the_sink_follows_a_clock() {
    with_gl(|| {
        let mut uploader = Uploader::new();
        let unpaced = if crate::BACKEND == "gpu" { 8 } else { 3 };
        for (sends_qos, expected) in [(false, unpaced), (true, 3)] {
            let (mut fixture, upload) = streaming(&mut uploader);
            if sends_qos {
                fixture.set("qos=false");
                let event =
                    gst::event::Qos::new(gst::QOSType::Overflow, 1.0, 0, gst::ClockTime::ZERO);
                fixture.harness.push_upstream_event(event);
            }
            fixture.assert_frames_in_flight(expected, upload);
        }
    });
}

#[test]
fn an_unchanged_frame_is_passed_through() {
    with_gl(|| {
        let frame = Frame::pattern("I420", (33, 21), 1);
        let input = Uploader::new().upload(&frame, frame.to_buffer());
        let output = Fixture::in_gl_memory("mode=none", &frame).push(input.clone());
        assert_eq!(output.as_ptr(), input.as_ptr());
    });
}

#[test]
fn textures_that_are_larger_than_the_frame_are_mapped() {
    with_gl(|| {
        // No offset into the planes describes the last crop, so it is copied.
        let interlaced = "NV12,interlace-mode=interleaved";
        for (format, x, y) in [("NV12", 0, 0), ("NV12", 4, 2), (interlaced, 4, 2)] {
            let stored = Frame::pattern(format, (64, 48), 1).map(|code, c, _, _| {
                if c > 0 && format == interlaced {
                    99.0
                } else {
                    code
                }
            });
            let part = |c: usize, at_x, at_y| {
                let (across, down) = stored.subsampling(c);
                stored.components[c].at(at_x + x / across, at_y + y / down)
            };
            let frame = Frame::new(format, (40, 30), part);
            let mut input = Uploader::new().upload(&stored, stored.to_buffer());
            VideoCropMeta::add(input.make_mut(), (x as u32, y as u32, 40, 30));
            for settings in ["sigma=3", "mode=none disable-passthrough=true"] {
                let mut fixture = Fixture::in_gl_memory(settings, &frame);
                let output = fixture.push(input.clone());
                assert_matches(settings, &frame, &Frame::from_buffer(&frame.caps, &output));
                assert_eq!(gl_counts(&fixture.element), [0, 1]);
            }
        }
    });
}

#[test]
fn system_memory_under_gl_caps_is_an_error() {
    let frame = Frame::pattern("RGBA", (48, 32), 1);
    let error = Fixture::in_gl_memory("", &frame).expect_error(frame.to_buffer());
    assert!(error.contains("holds other memory"), "{error}");
}
