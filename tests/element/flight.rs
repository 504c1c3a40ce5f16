//! Several frames in flight: how many, and that nothing else shows it.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;
use parking_lot::Mutex;

use crate::support::{
    FRAME_TIME, Picture, Rig, TIMEOUT, Witness, assert_matches, at_both_depths, in_time, numbered,
    wait_until,
};

/// Logs what leaves, and dawdles over frames so that those behind them are held.
fn slow_log(rig: &Rig) -> Arc<Mutex<Vec<String>>> {
    use gst::PadProbeType as Kind;
    let log = Arc::new(Mutex::new(Vec::new()));
    let lines = Arc::clone(&log);
    let kinds = Kind::DATA_DOWNSTREAM | Kind::QUERY_DOWNSTREAM | Kind::PUSH;
    rig.src_pad().add_probe(kinds, move |_, probe| {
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
fn as_many_frames_are_in_flight_as_asked() {
    let explicit = [1, 2, 3, 8]
        .into_iter()
        .flat_map(|n| [(n, false, n), (n, true, n)]);
    for (asked, is_live, expected) in explicit.chain([(0, false, 3), (0, true, 1)]) {
        in_time("counting", move || {
            let mut rig = Rig::flowing(&format!("frames-in-flight={asked}"), is_live);
            let dam = rig.dam();
            let (pushed, returns) = mpsc::channel();
            let pad = rig.harness.srcpad().unwrap();
            thread::spawn(move || (1..=9).try_for_each(|n| pushed.send(pad.push(numbered(n).1))));
            for _ in 1..expected {
                returns.recv_timeout(TIMEOUT.into()).unwrap().unwrap();
            }
            let one_more = returns.recv_timeout(Duration::from_millis(100));
            assert!(one_more.is_err(), "{asked} holds more than {expected}");

            drop(dam);
            (1..=9).for_each(|number| _ = rig.expect_frame(number));
        });
    }
}

#[test]
fn a_frame_comes_back_without_another_behind_it() {
    for asked in [0, 1, 3, 8] {
        let mut rig = Rig::flowing(&format!("frames-in-flight={asked}"), false);
        for number in 1..5 {
            rig.send(number).unwrap();
            rig.expect_frame(number);
        }
    }
}

#[test]
fn a_still_image_prerolls() {
    for depth in ["", "frames-in-flight=1", "frames-in-flight=3"] {
        let video = Witness::new(
            "videotestsrc num-buffers=1 ! video/x-raw,width=64,height=48 ! pngenc ! pngdec \
             ! rustpostfx name=fx ! fakesink",
            depth,
        );
        video.go(gst::State::Paused);
        assert_eq!(video.frames(), 1);
    }
}

#[test]
fn the_frames_that_may_be_held_are_added_to_the_latency() {
    for (asked, is_live, held) in [(0, true, 0), (1, true, 0), (3, true, 2), (0, false, 2)] {
        let mut rig = Rig::flowing(&format!("frames-in-flight={asked}"), is_live);
        rig.harness.set_upstream_latency(7.mseconds());
        let mut query = gst::query::Latency::new();
        assert!(rig.src_pad().query(&mut query));
        let expected = (is_live, 7.mseconds() + FRAME_TIME * held, None);
        assert_eq!(query.result(), expected, "{asked}");
    }
}

#[test]
fn a_new_latency_is_announced_once() {
    let mut rig = Rig::flowing("", true);
    assert_eq!(rig.harness.query_latency(), Some(gst::ClockTime::ZERO));
    for (asked, messages, held) in [(1, 0, 0), (4, 1, 3), (0, 1, 0)] {
        rig.set(&format!("frames-in-flight={asked}"));
        for _ in 0..3 {
            rig.push(numbered(1).1);
        }
        assert_eq!(rig.messages(gst::MessageType::Latency).len(), messages);
        assert_eq!(rig.harness.query_latency(), Some(FRAME_TIME * held));
    }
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
    // The last two are converted after the GPU, and on both sides of it.
    let ways = [("I420", "I420"), ("I420", "NV12"), ("GBR", "GBR")];
    for (seed, (format, output_format)) in (0..).zip(ways) {
        for depth in [1, 3, 8] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let caps = Picture::scene(format, (33, 22), 0).caps;
            let accepted = format!("video/x-raw,format={output_format}");
            let mut rig = Rig::into_caps(&format!("frames-in-flight={depth}"), &caps, &accepted);
            slow_log(&rig);
            let sent = Vec::from_iter((0..24).map(|number| {
                let picture = Picture::scene(format, (33, 22), number);
                let mut input = picture.to_buffer();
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
                let (effect, sigma) = (rng.choice(EFFECTS).unwrap(), rng.u8(1..6));
                let settings = format!("{effect} sigma={sigma} zero-copy={}", rng.bool());
                rig.set(&settings);
                rig.harness.push(input.clone()).unwrap();
                (settings, picture, input)
            }));

            let describe = |buffer: &gst::Buffer| {
                let roi = buffer.meta::<VideoRegionOfInterestMeta>().map(|m| m.rect());
                let flags = buffer.flags() - Flags::TAG_MEMORY;
                (buffer.pts(), buffer.duration(), buffer.offset(), flags, roi)
            };
            for (settings, picture, input) in sent {
                let output = rig.harness.pull().unwrap();
                assert_eq!(describe(&output), describe(&input));
                let result = Picture::from_buffer(&rig.output_caps(), &output);
                assert_matches(&settings, &picture, &result);
            }
        }
    }
}

#[test]
fn held_frames_leave_before_whatever_follows_them() {
    fn event(rig: &mut Rig, event: gst::Event) {
        assert!(rig.harness.push_event(event));
    }
    fn query(rig: &Rig, query: &mut gst::QueryRef) {
        rig.harness.srcpad().unwrap().peer_query(query);
    }
    use gst::event::{CustomDownstream, Eos, Gap, Segment, SegmentDone, StreamStart, Tag};
    type Follower = (&'static str, fn(&mut Rig));
    const FOLLOWERS: &[Follower] = &[
        ("eos", |rig| event(rig, Eos::new())),
        ("gap", |rig| event(rig, Gap::new(1.seconds(), FRAME_TIME))),
        ("tag", |rig| event(rig, Tag::new(gst::TagList::new()))),
        ("stream-start", |rig| event(rig, StreamStart::new("next"))),
        ("segment-done", |rig| {
            event(rig, SegmentDone::new(1.seconds()))
        }),
        ("segment", |rig| {
            event(
                rig,
                Segment::new(&gst::FormattedSegment::<gst::ClockTime>::new()),
            );
        }),
        ("custom-downstream", |rig| {
            event(
                rig,
                CustomDownstream::new(gst::Structure::new_empty("mark")),
            );
        }),
        ("caps", |rig| {
            event(
                rig,
                gst::event::Caps::new(&Picture::scene("RGBA", (8, 8), 0).caps),
            );
        }),
        ("query", |rig| query(rig, &mut gst::query::Drain::new())),
        ("4", |rig| {
            rig.set("mode=none");
            rig.send(4).unwrap();
        }),
    ];
    at_both_depths(|depth| {
        for (name, follow) in FOLLOWERS {
            let mut rig = Rig::flowing(depth, false);
            let log = slow_log(&rig);
            (1..=3).for_each(|number| rig.send(number).unwrap());
            follow(&mut rig);
            assert_eq!(log.lock()[..4], ["1", "2", "3", name]);
        }

        let mut rig = Rig::flowing(depth, false);
        let log = slow_log(&rig);
        (1..=3).for_each(|number| rig.send(number).unwrap());
        let caps = rig.output_caps();
        query(&rig, &mut gst::query::Allocation::new(Some(&caps), true));
        assert_eq!(*log.lock(), ["1", "2", "3"]);
    });
}

#[test]
fn held_frames_leave_before_the_caps_that_downstream_asks_for() {
    at_both_depths(|depth| {
        let mut rig = Rig::flowing(depth, false);
        let log = slow_log(&rig);
        (1..=3).for_each(|number| rig.send(number).unwrap());
        rig.harness.set_sink_caps_str("video/x-raw,format=I420");
        rig.send(4).unwrap();
        wait_until(|| log.lock().contains(&"4".into()));
        assert_eq!(*log.lock(), ["1", "2", "3", "caps", "query", "4"]);
    });
}

#[test]
fn a_flush_discards_held_frames_and_frees_upstream() {
    at_both_depths(|depth| {
        let mut rig = Rig::flowing(depth, false);
        let dam = rig.dam();
        let pad = rig.harness.srcpad().unwrap();
        let inputs = Vec::from_iter((1..9).map(|number| numbered(number).1));
        let shared = inputs.clone();
        let upstream =
            thread::spawn(move || shared.into_iter().try_for_each(|b| pad.push(b).map(drop)));
        wait_until(|| rig.src_pad().is_blocking());

        assert!(rig.harness.push_event(gst::event::FlushStart::new()));
        assert_eq!(upstream.join().unwrap(), Err(gst::FlowError::Flushing));
        drop(dam);
        rig.stop_flushing();
        assert!(inputs.iter().all(|input| input.is_writable()));
        for number in 20..24 {
            rig.send(number).unwrap();
        }
        (20..24).for_each(|number| _ = rig.expect_frame(number));
    });
}

#[test]
fn stopping_discards_held_frames() {
    in_time("stopping", || {
        let mut rig = Rig::flowing("frames-in-flight=4", false);
        let _dam = rig.dam();
        let inputs = [1, 2, 3].map(|number| numbered(number).1);
        for input in &inputs {
            rig.harness.push(input.clone()).unwrap();
        }
        rig.element.set_state(gst::State::Null).unwrap();
        assert!(inputs.iter().all(|input| input.is_writable()));
        assert!(rig.harness.try_pull().is_none());
    });
}

fn pool_of(buffers: u32) -> gst::BufferPool {
    let (pool, picture) = (gst::BufferPool::new(), numbered(0).0);
    let mut config = pool.config();
    config.set_params(Some(&picture.caps), picture.info.size() as u32, 0, buffers);
    pool.set_config(config).unwrap();
    pool
}

#[test]
fn a_small_pool_upstream_never_runs_dry() {
    at_both_depths(|depth| {
        for buffers in [1, 2] {
            let (mut rig, pool) = (Rig::flowing(depth, false), pool_of(buffers));
            pool.set_active(true).unwrap();
            for number in 1..12 {
                let mut input = pool.acquire_buffer(None).unwrap();
                let pixels = numbered(number).1.into_mapped_buffer_readable().unwrap();
                input.make_mut().copy_from_slice(0, &pixels).unwrap();
                input.make_mut().set_offset(number);
                rig.harness.push(input).unwrap();
            }
            (1..12).for_each(|number| _ = rig.expect_frame(number));
        }
    });
}

#[test]
fn a_small_pool_downstream_never_runs_dry() {
    at_both_depths(|depth| {
        let mut rig = Rig::flowing(depth, false);
        let (offered, offers) = mpsc::channel();
        let answered = gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PULL;
        rig.src_pad().add_probe(answered, move |_, probe| {
            if let gst::QueryViewMut::Allocation(query) = probe.query_mut().unwrap().view_mut() {
                let size = numbered(0).0.info.size() as u32;
                query.add_allocation_pool(Some(&pool_of(1)), size, 1, 1);
                offered.send(()).unwrap();
            }
            gst::PadProbeReturn::Ok
        });
        rig.src_pad().mark_reconfigure();
        // The harness keeps every frame until it is pulled.
        (1..12).for_each(|number| rig.send(number).unwrap());
        (1..12).for_each(|number| _ = rig.expect_frame(number));
        assert!(offers.try_recv().is_ok());
    });
}

#[test]
fn upstream_is_asked_for_spare_buffers() {
    for (asked, is_live, spare) in [(0, true, 0), (0, false, 2), (5, true, 4)] {
        let rig = Rig::flowing(&format!("frames-in-flight={asked}"), is_live);
        let mut query = gst::query::Allocation::new(Some(&rig.output_caps()), true);
        assert!(rig.harness.srcpad().unwrap().peer_query(&mut query));
        let (_, _, min, max) = query.allocation_pools().next().unwrap();
        assert_eq!((min, max), (spare, 0));
    }
}

#[test]
fn the_position_is_that_of_the_last_frame_to_leave() {
    at_both_depths(|depth| {
        let mut rig = Rig::flowing(depth, false);
        for number in 1..4 {
            rig.send(number).unwrap();
            rig.expect_frame(number);
            let position = rig.src_pad().query_position::<gst::ClockTime>();
            assert_eq!(position, Some(FRAME_TIME * (number + 1)));
        }
    });
}

#[test]
fn a_parser_that_would_rather_pull_is_pushed_to() {
    let folder = tempfile::tempdir().unwrap();
    let (path, (picture, buffer)) = (folder.path().join("frame"), numbered(1));
    std::fs::write(&path, buffer.map_readable().unwrap()).unwrap();
    let video = Witness::new(
        "filesrc name=file blocksize=100000 ! capsfilter name=caps ! rustpostfx name=fx \
         ! rawvideoparse use-sink-caps=true ! fakesink",
        "",
    );
    video.named("file").set_property("location", path);
    video.named("caps").set_property("caps", picture.caps);
    video.play_to_end();
    assert_eq!(video.frames(), 1);
}

/// A stop deactivates the source pad first, and upstream may send anything meanwhile.
#[test]
fn halfway_through_a_stop_upstream_hears_of_a_flush_and_no_error() {
    let mut rig = Rig::flowing("", false);
    rig.src_pad().set_active(false).unwrap();
    let picture = Picture::scene("I420", (16, 16), 1);
    let segment = gst::FormattedSegment::<gst::ClockTime>::new();
    let pad = rig.element.static_pad("sink").unwrap();
    for event in [
        gst::event::StreamStart::new("next"),
        gst::event::Caps::new(&picture.caps),
        gst::event::Segment::new(&segment),
    ] {
        assert!(pad.send_event(event));
    }
    assert!(!pad.query(&mut gst::query::Allocation::new(Some(&picture.caps), true)));
    assert_eq!(
        rig.harness.push(picture.to_buffer()),
        Err(gst::FlowError::Flushing)
    );
    assert!(rig.warnings().is_empty());
}
