//! Bad input gives one error that names it, no wrong frame, and a pipeline that can start again.

use gst::prelude::*;

use crate::support::{
    CheckedPipeline, Fixture, Frame, add_video_meta, at_both_queue_depths, file_buffer,
    numbered_frame,
};

#[test]
fn a_bad_buffer_is_one_error_after_the_frames_before_it() {
    type Bad = (&'static str, fn(Frame) -> gst::Buffer);
    const BUFFERS: [Bad; 3] = [
        ("holds 7 bytes", |_| gst::Buffer::from_slice([0; 7])),
        ("could not be mapped", |frame| {
            file_buffer(std::fs::File::open("/dev/null").unwrap(), frame.info.size())
        }),
        ("plane 1 lies outside", |frame| {
            let (mut buffer, info) = (frame.to_buffer(), &frame.info);
            add_video_meta(
                &mut buffer,
                info,
                info.height(),
                &[0, usize::MAX],
                info.stride(),
            );
            buffer
        }),
    ];
    at_both_queue_depths(|depth| {
        for (cause, make) in BUFFERS {
            let mut fixture = Fixture::streaming(depth, false);
            (1..=3).for_each(|number| fixture.send(number).unwrap());
            assert_eq!(
                fixture.harness.push(make(numbered_frame(4).0)),
                Err(gst::FlowError::Error)
            );
            assert_eq!(fixture.harness.buffers_in_queue(), 3);
            let errors = fixture.errors();
            assert!(
                matches!(&errors[..], [only] if only.contains(cause)),
                "{errors:?}"
            );
            (1..=3).for_each(|number| _ = fixture.expect_frame(number));

            fixture.restart();
            fixture.send(5).unwrap();
            fixture.expect_frame(5);
        }
    });
}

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
