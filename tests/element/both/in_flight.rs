//! Several frames in flight: their number, their latency, and their order among events and queries.

use std::sync::mpsc;
use std::thread;

use gst::prelude::*;

use crate::both::streams::log_and_delay_output;
use crate::support::{
    CheckedPipeline, FRAME_TIME, Fixture, Frame, at_both_queue_depths, numbered_frame, wait_until,
    with_timeout,
};

#[test]
fn as_many_frames_are_in_flight_as_asked() {
    let explicit = [1, 2, 3, 8]
        .into_iter()
        .flat_map(|n| [(n, false, n), (n, true, n)]);
    for (asked, is_live, expected) in explicit.chain([(0, false, 3), (0, true, 1)]) {
        with_timeout("counting", move || {
            let mut fixture = Fixture::streaming(&format!("frames-in-flight={asked}"), is_live);
            println!("frames-in-flight={asked}, live: {is_live}");
            fixture.assert_frames_in_flight(expected, |number| numbered_frame(number).1);
        });
    }
}

#[test]
fn a_frame_is_pushed_without_waiting_for_the_next() {
    for asked in [0, 1, 3, 8] {
        let mut fixture = Fixture::streaming(&format!("frames-in-flight={asked}"), false);
        for number in 1..5 {
            fixture.send(number).unwrap();
            fixture.expect_frame(number);
        }
    }
}

#[test]
fn a_still_image_prerolls() {
    for depth in ["", "frames-in-flight=1", "frames-in-flight=3"] {
        let video = CheckedPipeline::new(
            "videotestsrc num-buffers=1 ! video/x-raw,width=64,height=48 ! pngenc ! pngdec \
             ! rustpostfx name=fx ! fakesink",
            depth,
        );
        video.set_state(gst::State::Paused);
        assert_eq!(video.frames(), 1);
    }
}

#[test]
fn the_frames_that_may_be_held_are_added_to_the_latency() {
    for (asked, is_live, held) in [(0, true, 0), (1, true, 0), (3, true, 2), (0, false, 2)] {
        let mut fixture = Fixture::streaming(&format!("frames-in-flight={asked}"), is_live);
        fixture.harness.set_upstream_latency(7.mseconds());
        let mut query = gst::query::Latency::new();
        assert!(fixture.src_pad().query(&mut query));
        let expected = (is_live, 7.mseconds() + FRAME_TIME * held, None);
        assert_eq!(query.result(), expected, "{asked}");
    }
}

#[test]
fn a_new_latency_is_announced_once() {
    let mut fixture = Fixture::streaming("", true);
    assert_eq!(fixture.harness.query_latency(), Some(gst::ClockTime::ZERO));
    for (asked, messages, held) in [(1, 0, 0), (4, 1, 3), (0, 1, 0)] {
        fixture.set(&format!("frames-in-flight={asked}"));
        for _ in 0..3 {
            fixture.push(numbered_frame(1).1);
        }
        assert_eq!(fixture.messages(gst::MessageType::Latency).len(), messages);
        assert_eq!(fixture.harness.query_latency(), Some(FRAME_TIME * held));
    }
}

#[test]
fn frames_in_flight_are_pushed_before_later_events_queries_and_buffers() {
    fn event(fixture: &mut Fixture, event: gst::Event) {
        assert!(fixture.harness.push_event(event));
    }
    fn query(fixture: &Fixture, query: &mut gst::QueryRef) {
        fixture.harness.srcpad().unwrap().peer_query(query);
    }
    use gst::event::{CustomDownstream, Eos, Gap, Segment, SegmentDone, StreamStart, Tag};
    type Follower = (&'static str, fn(&mut Fixture));
    const FOLLOWERS: &[Follower] = &[
        ("eos", |fixture| event(fixture, Eos::new())),
        ("gap", |fixture| {
            event(fixture, Gap::new(1.seconds(), FRAME_TIME))
        }),
        ("tag", |fixture| {
            event(fixture, Tag::new(gst::TagList::new()))
        }),
        ("stream-start", |fixture| {
            event(fixture, StreamStart::new("next"))
        }),
        ("segment-done", |fixture| {
            event(fixture, SegmentDone::new(1.seconds()))
        }),
        ("segment", |fixture| {
            event(
                fixture,
                Segment::new(&gst::FormattedSegment::<gst::ClockTime>::new()),
            );
        }),
        ("custom-downstream", |fixture| {
            event(
                fixture,
                CustomDownstream::new(gst::Structure::new_empty("mark")),
            );
        }),
        ("caps", |fixture| {
            event(
                fixture,
                gst::event::Caps::new(&Frame::pattern("RGBA", (8, 8), 0).caps),
            );
        }),
        ("query", |fixture| {
            query(fixture, &mut gst::query::Drain::new())
        }),
        ("4", |fixture| {
            fixture.set("mode=none");
            fixture.send(4).unwrap();
        }),
    ];
    at_both_queue_depths(|depth| {
        for (name, follow) in FOLLOWERS {
            let mut fixture = Fixture::streaming(depth, false);
            let log = log_and_delay_output(&fixture);
            (1..=3).for_each(|number| fixture.send(number).unwrap());
            follow(&mut fixture);
            assert_eq!(log.lock()[..4], ["1", "2", "3", name]);
        }

        let mut fixture = Fixture::streaming(depth, false);
        let log = log_and_delay_output(&fixture);
        (1..=3).for_each(|number| fixture.send(number).unwrap());
        let caps = fixture.output_caps();
        query(
            &fixture,
            &mut gst::query::Allocation::new(Some(&caps), true),
        );
        assert_eq!(*log.lock(), ["1", "2", "3"]);
    });
}

#[test]
fn frames_in_flight_are_pushed_before_renegotiation() {
    at_both_queue_depths(|depth| {
        let mut fixture = Fixture::streaming(depth, false);
        let log = log_and_delay_output(&fixture);
        (1..=3).for_each(|number| fixture.send(number).unwrap());
        fixture.harness.set_sink_caps_str("video/x-raw,format=I420");
        fixture.send(4).unwrap();
        wait_until(|| log.lock().contains(&"4".into()));
        assert_eq!(*log.lock(), ["1", "2", "3", "caps", "query", "4"]);
    });
}

#[test]
fn a_flush_discards_frames_in_flight_and_unblocks_upstream() {
    at_both_queue_depths(|depth| {
        let mut fixture = Fixture::streaming(depth, false);
        let block = fixture.block_src_pad();
        let pad = fixture.harness.srcpad().unwrap();
        let inputs = Vec::from_iter((1..9).map(|number| numbered_frame(number).1));
        let shared = inputs.clone();
        let upstream =
            thread::spawn(move || shared.into_iter().try_for_each(|b| pad.push(b).map(drop)));
        wait_until(|| fixture.src_pad().is_blocking());

        assert!(fixture.harness.push_event(gst::event::FlushStart::new()));
        assert_eq!(upstream.join().unwrap(), Err(gst::FlowError::Flushing));
        drop(block);
        fixture.stop_flushing();
        assert!(inputs.iter().all(|input| input.is_writable()));
        for number in 20..24 {
            fixture.send(number).unwrap();
        }
        (20..24).for_each(|number| _ = fixture.expect_frame(number));
    });
}

#[test]
fn stopping_discards_frames_in_flight() {
    with_timeout("stopping", || {
        let mut fixture = Fixture::streaming("frames-in-flight=4", false);
        let _block = fixture.block_src_pad();
        let inputs = [1, 2, 3].map(|number| numbered_frame(number).1);
        for input in &inputs {
            fixture.harness.push(input.clone()).unwrap();
        }
        fixture.element.set_state(gst::State::Null).unwrap();
        assert!(inputs.iter().all(|input| input.is_writable()));
        assert!(fixture.harness.try_pull().is_none());
    });
}

fn pool_of(buffers: u32) -> gst::BufferPool {
    let (pool, frame) = (gst::BufferPool::new(), numbered_frame(0).0);
    let mut config = pool.config();
    config.set_params(Some(&frame.caps), frame.info.size() as u32, 0, buffers);
    pool.set_config(config).unwrap();
    pool
}

#[test]
fn a_small_upstream_pool_does_not_stall_the_stream() {
    at_both_queue_depths(|depth| {
        for buffers in [1, 2] {
            let (mut fixture, pool) = (Fixture::streaming(depth, false), pool_of(buffers));
            pool.set_active(true).unwrap();
            for number in 1..12 {
                let mut input = pool.acquire_buffer(None).unwrap();
                let pixels = numbered_frame(number)
                    .1
                    .into_mapped_buffer_readable()
                    .unwrap();
                input.make_mut().copy_from_slice(0, &pixels).unwrap();
                input.make_mut().set_offset(number);
                fixture.harness.push(input).unwrap();
            }
            (1..12).for_each(|number| _ = fixture.expect_frame(number));
        }
    });
}

#[test]
fn a_small_downstream_pool_does_not_stall_the_stream() {
    at_both_queue_depths(|depth| {
        let mut fixture = Fixture::streaming(depth, false);
        let (offered, offers) = mpsc::channel();
        let answered = gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PULL;
        fixture.src_pad().add_probe(answered, move |_, probe| {
            if let gst::QueryViewMut::Allocation(query) = probe.query_mut().unwrap().view_mut() {
                let size = numbered_frame(0).0.info.size() as u32;
                query.add_allocation_pool(Some(&pool_of(1)), size, 1, 1);
                offered.send(()).unwrap();
            }
            gst::PadProbeReturn::Ok
        });
        fixture.src_pad().mark_reconfigure();
        // The harness holds every buffer until it is pulled, which would exhaust the offered pool.
        (1..12).for_each(|number| fixture.send(number).unwrap());
        (1..12).for_each(|number| _ = fixture.expect_frame(number));
        assert!(offers.try_recv().is_ok());
    });
}

#[test]
fn upstream_is_asked_for_spare_buffers() {
    for (asked, is_live, spare) in [(0, true, 0), (0, false, 2), (5, true, 4)] {
        let fixture = Fixture::streaming(&format!("frames-in-flight={asked}"), is_live);
        let mut query = gst::query::Allocation::new(Some(&fixture.output_caps()), true);
        assert!(fixture.harness.srcpad().unwrap().peer_query(&mut query));
        let (_, _, min, max) = query.allocation_pools().next().unwrap();
        assert_eq!((min, max), (spare, 0));
    }
}

#[test]
fn the_position_is_the_end_of_the_last_frame_pushed() {
    at_both_queue_depths(|depth| {
        let mut fixture = Fixture::streaming(depth, false);
        for number in 1..4 {
            fixture.send(number).unwrap();
            fixture.expect_frame(number);
            let position = fixture.src_pad().query_position::<gst::ClockTime>();
            assert_eq!(position, Some(FRAME_TIME * (number + 1)));
        }
    });
}

#[test]
fn a_parser_that_prefers_pull_mode_works_in_push_mode() {
    let folder = tempfile::tempdir().unwrap();
    let (path, (frame, buffer)) = (folder.path().join("frame"), numbered_frame(1));
    std::fs::write(&path, buffer.map_readable().unwrap()).unwrap();
    let video = CheckedPipeline::new(
        "filesrc name=file blocksize=100000 ! capsfilter name=caps ! rustpostfx name=fx \
         ! rawvideoparse use-sink-caps=true ! fakesink",
        "",
    );
    video.by_name("file").set_property("location", path);
    video.by_name("caps").set_property("caps", frame.caps);
    video.play_to_end();
    assert_eq!(video.frames(), 1);
}

/// A state change to READY deactivates the source pad first, while upstream may still be pushing.
#[test]
fn a_push_during_a_stop_returns_flushing_and_no_error() {
    let mut fixture = Fixture::streaming("", false);
    fixture.src_pad().set_active(false).unwrap();
    let frame = Frame::pattern("I420", (16, 16), 1);
    let segment = gst::FormattedSegment::<gst::ClockTime>::new();
    let pad = fixture.element.static_pad("sink").unwrap();
    for event in [
        gst::event::StreamStart::new("next"),
        gst::event::Caps::new(&frame.caps),
        gst::event::Segment::new(&segment),
    ] {
        assert!(pad.send_event(event));
    }
    assert!(!pad.query(&mut gst::query::Allocation::new(Some(&frame.caps), true)));
    assert_eq!(
        fixture.harness.push(frame.to_buffer()),
        Err(gst::FlowError::Flushing)
    );
    assert!(fixture.warnings().is_empty());
}
