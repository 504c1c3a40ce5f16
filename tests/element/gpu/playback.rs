//! Whole pipelines in which imports change, or streams share the device.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use gst::State;
use gst::prelude::*;

use crate::both::streams::pattern;
use crate::support::{CheckedPipeline, EFFECTS, at_both_queue_depths, wait_until};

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
        let video = pattern(depth);
        let is_done = AtomicBool::new(false);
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
