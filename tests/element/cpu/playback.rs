//! Seeks, loops, gaps and changes in mid-stream, in whole pipelines.

use gst::prelude::*;
use gst::{MessageType, SeekFlags, State};

use crate::both::streams::{SOURCE, frames, pattern};
use crate::support::{CheckedPipeline, at_both_queue_depths, wait_until, with_timeout};

/// Fifty frames of H.264, with a keyframe at every tenth.
fn clip() -> tempfile::NamedTempFile {
    crate::support::init();
    let file = tempfile::NamedTempFile::new().unwrap();
    let writer = CheckedPipeline::new(
        "videotestsrc horizontal-speed=3 num-buffers=50 \
         ! video/x-raw,format=I420,width=66,height=50,framerate=25/1 ! rustpostfx name=fx \
         ! x264enc key-int-max=10 ! mp4mux ! filesink name=file",
        "mode=none",
    );
    (writer.by_name("file")).set_property("location", file.path());
    writer.play_to_end();
    file
}

#[test]
fn scrubbing_ends_on_the_last_position() {
    at_both_queue_depths(|depth| {
        let video = CheckedPipeline::new(
            &format!("{SOURCE} ! rustpostfx name=fx ! queue max-size-buffers=4 ! fakesink"),
            depth,
        );
        video.set_state(State::Paused);
        for start in (0..60).rev() {
            video.seek(1.0, SeekFlags::empty(), frames(start * 7 + 3, 1000));
        }
        video.wait_for_preroll();
        assert_eq!(video.frame_numbers()[0], 3);
    });
}

#[test]
fn a_change_while_paused_shows_on_the_very_next_frame() {
    at_both_queue_depths(|depth| {
        let video = pattern(depth);
        video.set_state(State::Paused);
        video.set("mode=sobel");
        video.seek(1.0, SeekFlags::empty(), frames(4, 9));
        video.wait_for_preroll();
        assert_eq!(video.frames_in_flight(), 0);
    });
}

#[test]
fn playbin_seeks_accurately_and_plays_fast_and_in_reverse_through_an_encoders_clip() {
    at_both_queue_depths(|depth| {
        let (file, element) = (clip(), crate::support::new_element());
        let sink = gst::parse::launch("fakesink").unwrap();
        let player = gst::ElementFactory::make("playbin")
            .property("uri", glib::filename_to_uri(file.path(), None).unwrap())
            .property("video-filter", &element)
            .property("video-sink", sink);
        let video = CheckedPipeline::with_element(
            element.clone(),
            player.build().unwrap().downcast().unwrap(),
            depth,
        );
        video.play_to_end();
        // The first PTS is not zero, because of the encoder's delay.
        let all = video.frame_numbers();
        assert_eq!(all.len(), 50);

        for rate in [1.0, 4.0, -1.0, -2.0] {
            video.seek(rate, SeekFlags::ACCURATE, frames(13, 37));
            video.wait_for(MessageType::Eos);
            let mut expected = all[13..37].to_vec();
            let mut numbers = video.frame_numbers();
            if rate < 0.0 {
                expected.reverse();
                // In reverse, the decoder goes a little past the start.
                numbers.truncate(expected.len());
            }
            assert_eq!(numbers, expected, "at rate {rate}");
        }
    });
}

/// `playsink` holds a lock during its caps queries, so a query back upstream would deadlock.
#[test]
fn playbin_plays_into_a_sink_bin_that_starts_with_the_element() {
    for name in ["playbin", "playbin3"] {
        with_timeout(name, move || {
            let file = clip();
            let description = format!("rustpostfx name=fx backend={} ! fakesink", crate::BACKEND);
            let sink = gst::parse::bin_from_description(&description, true).unwrap();
            let player = gst::ElementFactory::make(name)
                .property("uri", glib::filename_to_uri(file.path(), None).unwrap())
                .property("video-sink", &sink);
            let player = player.build().unwrap().downcast().unwrap();
            let video = CheckedPipeline::with_element(sink.by_name("fx").unwrap(), player, "");
            video.play_to_end();
            assert_eq!(video.frames(), 50);
        });
    }
}

#[test]
fn segment_loops_lose_no_frame() {
    at_both_queue_depths(|depth| {
        let file = clip();
        let video = CheckedPipeline::new(
            "filesrc name=file ! qtdemux ! avdec_h264 ! rustpostfx name=fx ! fakesink",
            depth,
        );
        video.by_name("file").set_property("location", file.path());
        video.set_state(State::Paused);
        video.seek(1.0, SeekFlags::SEGMENT, frames(10, 20));
        video.set_state(State::Playing);
        for flags in [SeekFlags::SEGMENT, SeekFlags::SEGMENT, SeekFlags::empty()] {
            video.wait_for(MessageType::SegmentDone);
            video.seek_with(1.0, flags, frames(10, 20));
        }
        video.wait_for(MessageType::Eos);
        let numbers = video.frame_numbers();
        assert_eq!(
            numbers,
            Vec::from_iter(numbers[0]..numbers[0] + 10).repeat(4)
        );
    });
}

#[test]
fn gap_events_stay_in_order_with_frames() {
    at_both_queue_depths(|depth| {
        let video = CheckedPipeline::new(
            &format!("{SOURCE} ! identity drop-probability=0.3 ! rustpostfx name=fx ! fakesink"),
            depth,
        );
        video.set_state(State::Playing);
        video.wait_for_frames(100);
        assert!(!video.frame_numbers().is_sorted_by(|a, b| a + 1 == *b));
    });
}

#[test]
fn videocrop_upstream_sends_no_crop_meta_even_as_it_changes() {
    at_both_queue_depths(|depth| {
        let video = CheckedPipeline::new(
            &format!("{SOURCE} ! videocrop name=crop ! rustpostfx name=fx ! fakesink"),
            depth,
        );
        let pad = video.element.static_pad("sink").unwrap();
        pad.add_probe(gst::PadProbeType::BUFFER, |_, probe| {
            match probe.buffer().unwrap().meta::<gst_video::VideoCropMeta>() {
                // Dropping the buffer makes the test fail, as its wait for frames times out.
                Some(_) => gst::PadProbeReturn::Handled,
                None => gst::PadProbeReturn::Ok,
            }
        });
        video.set_state(State::Playing);
        for left in [6, 13, 0, 31] {
            video.by_name("crop").set_property("left", left);
            let width = || pad.current_caps()?.structure(0)?.get::<i32>("width").ok();
            wait_until(|| width() == Some(64 - left));
            video.wait_for_frames(6);
        }
    });
}
