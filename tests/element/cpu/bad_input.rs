//! Bad input gives one error that names it, no wrong frame, and a pipeline that can start again.

use gst::prelude::*;

use crate::support::{
    CheckedPipeline, FORMATS, Fixture, Frame, Padding, add_video_meta, at_both_queue_depths, run,
};

#[test]
fn a_size_past_the_limit_in_mid_stream_is_one_error() {
    at_both_queue_depths(|depth| {
        let video = CheckedPipeline::new(
            "videotestsrc ! capsfilter name=size caps-change-mode=delayed \
             ! rustpostfx name=fx ! fakesink",
            depth,
        );
        let resize = |width| {
            let caps = format!("video/x-raw,format=GRAY8,width={width},height=16");
            video.by_name("size").set_property_from_str("caps", &caps);
        };
        for _ in 0..2 {
            resize(64);
            video.set_state(gst::State::Playing);
            video.wait_for_frames(5);
            assert_eq!(
                video.errors_after(|| resize(20000)),
                ["A frame of 20000×16 is past the limit of 16384 pixels a side."]
            );
        }
    });
}

#[test]
fn a_short_buffer_is_an_error_that_gives_both_sizes() {
    for format in FORMATS {
        let frame = Frame::pattern(format, (64, 48), 3);
        for settings in ["mode=gaussian", "mode=none"] {
            for mut buffer in [
                frame.to_buffer(),
                frame.to_padded_buffer(Padding::default()),
            ] {
                let size = buffer.size() - 1;
                let needed = buffer.size();
                buffer.make_mut().set_size(size);
                assert_eq!(
                    Fixture::new(settings, &frame.caps).expect_error(buffer),
                    format!("A buffer holds {size} bytes, but its frame needs {needed}.")
                );
            }
        }
    }
}

#[test]
fn a_wrong_video_meta_is_an_error_that_names_the_fault() {
    let frame = Frame::pattern("NV12", (64, 48), 5);
    for (height, offsets, strides, cause) in [
        (40, [0, 3072], [64, 64], "NV12 at 64×40"),
        (48, [0, 3072], [63, 64], "stride of 63"),
        (48, [0, 3072], [64, 0], "stride of 0"),
        (48, [0, 3072], [-64, 64], "plane 0 lies outside"),
        (48, [0, usize::MAX], [64, 64], "plane 1 lies outside"),
        (48, [0, 9000], [64, 64], "needs 10536"),
        (48, [0, 3072], [i32::MAX, 64], "holds 4608 bytes"),
    ] {
        let mut buffer = frame.to_buffer();
        add_video_meta(&mut buffer, &frame.info, height, &offsets, &strides);
        let error = Fixture::new("", &frame.caps).expect_error(buffer);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_frame_past_the_size_limit_is_refused() {
    for (size, limit) in [
        ("width=20000,height=16", "16384 pixels a side"),
        ("width=16,height=16385", "16384 pixels a side"),
        ("width=9000,height=9000", "67108864 pixels"),
    ] {
        let outcome = run(&format!(
            "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,{size} \
             ! rustpostfx name=fx ! fakesink"
        ));
        let error = outcome.err().unwrap();
        assert!(error.contains(limit), "{error}");
    }
}

#[test]
fn a_strength_past_the_limit_of_a_mode_stops_the_stream() {
    let frame = Frame::pattern("NV12", (16, 16), 1);
    for (settings, message) in [
        (
            "radius=16.5 mode=median",
            "radius=16.5 is past the limit of 16 for mode=median.",
        ),
        (
            "mode=bilateral sigma=40",
            "sigma=40 is past the limit of 16 for mode=bilateral.",
        ),
    ] {
        assert_eq!(
            Fixture::new(settings, &frame.caps).expect_error(frame.to_buffer()),
            message
        );
    }
}

#[test]
fn interlace_mode_fields_is_refused() {
    let frame = Frame::pattern("I420,interlace-mode=fields", (16, 16), 3);
    let error = Fixture::new("", &frame.caps).expect_error(frame.to_buffer());
    assert!(error.contains("interlace-mode=fields"), "{error}");
}
