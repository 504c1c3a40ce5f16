//! Frames in GL memory that is shared with Vulkan: negotiation, synchronization and batches.

use std::env;

use gst::State;
use gst::prelude::*;
use gst_gl::{GLMemory, GLSyncMeta};
use gst_video::VideoRegionOfInterestMeta;

use crate::both::gl::{check_every_effect_and_format, filter};
use crate::support::gl::{
    GL_CAPS, GL_FORMATS, Uploader, all_shared, gl_counts, gl_variables, with_gl,
};
use crate::support::{
    FRAME_TIME, Fixture, Frame, Stats, TIMEOUT, assert_matches, at_both_queue_depths,
    in_subprocess, launch, numbered_frame, play_to_end,
};

#[test]
fn gles_gives_the_same_results() {
    let variables = [gl_variables(), vec![("GST_GL_API", "gles2".into())]].concat();
    in_subprocess(variables, check_every_effect_and_format);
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
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::Relaxed;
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
fn streaming<'a>(
    uploader: &'a mut Uploader,
    settings: &str,
) -> (Fixture, impl FnMut(u64) -> gst::Buffer + use<'a>) {
    let mut fixture = Fixture::in_gl_memory(settings, &numbered_frame(0).0);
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
        let (mut fixture, mut upload) = streaming(&mut uploader, "");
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
        for (backend, sends_qos, expected) in
            [("gpu", false, 8), ("gpu", true, 3), ("cpu", false, 3)]
        {
            let (mut fixture, upload) = streaming(&mut uploader, &format!("backend={backend}"));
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
fn system_memory_under_gl_caps_is_an_error() {
    let frame = Frame::pattern("RGBA", (48, 32), 1);
    let error = Fixture::in_gl_memory("", &frame).expect_error(frame.to_buffer());
    assert!(error.contains("holds other memory"), "{error}");
}
