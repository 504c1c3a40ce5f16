//! Each fault gives one error that names it, no wrong frame, and a pipeline that can start again.

use gst::prelude::*;

use crate::support::{
    Picture, Rig, Witness, add_video_meta, at_both_depths, file_buffer, numbered,
};

#[test]
fn a_bad_buffer_is_one_error_after_the_frames_before_it() {
    type Bad = (&'static str, fn(Picture) -> gst::Buffer);
    const BUFFERS: [Bad; 3] = [
        ("holds 7 bytes", |_| gst::Buffer::from_slice([0; 7])),
        ("could not be mapped", |picture| {
            file_buffer(
                std::fs::File::open("/dev/null").unwrap(),
                picture.info.size(),
            )
        }),
        ("plane 1 lies outside", |picture| {
            let (mut buffer, info) = (picture.to_buffer(), &picture.info);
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
    at_both_depths(|depth| {
        for (cause, make) in BUFFERS {
            let mut rig = Rig::flowing(depth, false);
            (1..=3).for_each(|number| rig.send(number).unwrap());
            assert_eq!(
                rig.harness.push(make(numbered(4).0)),
                Err(gst::FlowError::Error)
            );
            assert_eq!(rig.harness.buffers_in_queue(), 3);
            let errors = rig.errors();
            assert!(
                matches!(&errors[..], [only] if only.contains(cause)),
                "{errors:?}"
            );
            (1..=3).for_each(|number| _ = rig.expect_frame(number));

            rig.restart();
            rig.send(5).unwrap();
            rig.expect_frame(5);
        }
    });
}

#[test]
fn a_size_past_the_limit_in_mid_stream_is_one_error() {
    at_both_depths(|depth| {
        let video = Witness::new(
            "videotestsrc ! capsfilter name=size caps-change-mode=delayed \
             ! rustpostfx name=fx ! fakesink",
            depth,
        );
        let resize = |width| {
            let caps = format!("video/x-raw,format=GRAY8,width={width},height=16");
            video.named("size").set_property_from_str("caps", &caps);
        };
        for _ in 0..2 {
            resize(64);
            video.go(gst::State::Playing);
            video.wait_for_frames(5);
            assert_eq!(
                video.errors_after(|| resize(20000)),
                ["A frame of 20000×16 is past the limit of 16384 pixels a side."]
            );
        }
    });
}
