//! Seeks, loops, gaps and changes in mid-stream, in whole pipelines.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use gst::prelude::*;
use gst::{MessageType, SeekFlags, State};

use crate::support::{
    CheckedPipeline, EFFECTS, FRAME_TIME, at_both_queue_depths, wait_until, with_timeout,
};

const SOURCE: &str = "videotestsrc horizontal-speed=3 \
    ! video/x-raw,format=NV12,width=64,height=48,framerate=25/1";

fn pattern(depth: &str) -> CheckedPipeline {
    CheckedPipeline::new(&format!("{SOURCE} ! rustpostfx name=fx ! fakesink"), depth)
}

fn frames(start: u64, end: u64) -> [gst::ClockTime; 2] {
    [FRAME_TIME * start, FRAME_TIME * end]
}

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
fn a_hundred_flushing_seeks_each_preroll_with_no_frame_from_before() {
    at_both_queue_depths(|depth| {
        let (video, mut rng) = (pattern(depth), fastrand::Rng::with_seed(1));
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

#[test]
fn downstream_may_be_replaced_in_mid_stream() {
    at_both_queue_depths(|depth| {
        let video = pattern(depth);
        video.set_state(State::Playing);
        let pad = video.element.static_pad("src").unwrap();
        for format in ["I420", "NV12", "NV21", "YV12"] {
            let blocking = gst::PadProbeType::BLOCK | gst::PadProbeType::BUFFER;
            let upstream = video.element.static_pad("sink").unwrap().peer().unwrap();
            let block = upstream.add_probe(blocking, |_, _| gst::PadProbeReturn::Ok);
            wait_until(|| upstream.is_blocking());
            assert!(
                upstream.peer_query(&mut gst::query::Drain::new()) || video.frames_in_flight() == 0
            );

            let old = pad.peer().unwrap().parent_element().unwrap();
            video.bin.remove(&old).unwrap();
            old.set_state(State::Null).unwrap();
            let new = format!("capsfilter caps=video/x-raw,format={format} ! fakesink async=false");
            let new = gst::parse::bin_from_description(&new, true).unwrap();
            video.bin.add(&new).unwrap();
            video.element.link(&new).unwrap();
            new.sync_state_with_parent().unwrap();
            upstream.remove_probe(block.unwrap());

            video.wait_for_frames(6);
            assert!(pad.current_caps().unwrap().to_string().contains(format));
        }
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

#[test]
fn eight_branches_of_a_tee_all_end() {
    at_both_queue_depths(|depth| {
        let branch = format!("t. ! queue ! rustpostfx {depth} ! fakesink ");
        let video = CheckedPipeline::new(
            &format!(
                "videotestsrc horizontal-speed=3 num-buffers=40 \
                 ! video/x-raw,format=NV12,width=64,height=48 \
                 ! tee name=t ! queue ! rustpostfx name=fx ! fakesink {}",
                branch.repeat(7)
            ),
            depth,
        );
        video.play_to_end();
        let filters = video.bin.iterate_all_by_element_factory_name("rustpostfx");
        let counts = filters
            .into_iter()
            .map(|fx| crate::support::Stats::of(&fx.unwrap()).frames);
        assert_eq!(Vec::from_iter(counts), [40; 8]);
    });
}

#[test]
fn properties_may_be_set_and_read_from_other_threads() {
    at_both_queue_depths(|depth| {
        let (video, is_done) = (pattern(depth), AtomicBool::new(false));
        video.set_state(State::Playing);
        thread::scope(|threads| {
            threads.spawn(|| {
                for zero_copy in [false, true]
                    .iter()
                    .cycle()
                    .take_while(|_| !is_done.load(Relaxed))
                {
                    video.element.set_property("zero-copy", zero_copy);
                    video.element.property_value("stats");
                    thread::yield_now();
                }
            });
            let changes = threads.spawn(|| {
                for effect in EFFECTS {
                    video.set(effect);
                    video.wait_for_frames(2);
                }
            });
            let outcome = changes.join();
            is_done.store(true, Relaxed);
            outcome.unwrap();
        });
    });
}
