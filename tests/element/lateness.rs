//! Frames that are late, and a filter that cannot keep up.

use std::sync::{Arc, Once};
use std::thread;
use std::time::Duration;

use gst::prelude::*;
use parking_lot::Mutex;

use crate::support::{FRAME_TIME, Rig, TIMEOUT, at_both_depths, launch};

fn complain(rig: &mut Rig, number: u64, lateness: gst::ClockTime) {
    let (kind, lateness) = (gst::QOSType::Underflow, lateness.nseconds() as i64);
    (rig.harness).push_upstream_event(gst::event::Qos::new(
        kind,
        2.0,
        lateness,
        FRAME_TIME * number,
    ));
}

#[test]
fn late_frames_are_dropped_and_reported_and_the_next_is_a_discont() {
    at_both_depths(|depth| {
        let mut rig = Rig::flowing(depth, false);
        let is_discont = |buffer: gst::Buffer| buffer.flags().contains(gst::BufferFlags::DISCONT);
        (1..=2).for_each(|number| rig.send(number).unwrap());
        complain(&mut rig, 1, FRAME_TIME * 3);
        (3..=6).for_each(|number| rig.send(number).unwrap());
        let flags = [1, 2, 5, 6].map(|number| is_discont(rig.expect_frame(number)));
        assert_eq!(flags, [false, false, true, false]);

        let reports = Vec::from_iter(rig.messages(gst::MessageType::Qos).iter().map(|message| {
            let gst::MessageView::Qos(report) = message.view() else {
                unreachable!()
            };
            (report.timestamp().unwrap(), report.stats().1.value())
        }));
        assert_eq!(reports, [(FRAME_TIME * 3, 1), (FRAME_TIME * 4, 2)]);
        let mut upstream = std::iter::from_fn(|| rig.harness.try_pull_upstream_event());
        assert!(upstream.any(|event| event.type_() == gst::EventType::Qos));
    });
}

#[test]
fn no_frame_is_dropped_after_a_flush_or_with_qos_off() {
    at_both_depths(|depth| {
        for pardon in [Rig::flush, |rig: &mut Rig| rig.set("qos=false")] {
            let mut rig = Rig::flowing(depth, false);
            complain(&mut rig, 0, 9.seconds());
            pardon(&mut rig);
            rig.send(1).unwrap();
            rig.expect_frame(1);
        }
    });
}

/// Three and a half frames at 30 a second.
const BURDEN: Duration = Duration::from_millis(117);

/// Makes any machine too slow: copying this meta to the output takes a while.
fn burden(element: &gst::Element) {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        gst::meta::CustomMeta::register_with_transform("Burden", &[], |_, _, _, _| {
            thread::sleep(BURDEN);
            true
        });
    });
    let pad = element.static_pad("sink").unwrap();
    pad.add_probe(gst::PadProbeType::BUFFER, |_, probe| {
        gst::meta::CustomMeta::add(probe.buffer_mut().unwrap().make_mut(), "Burden").unwrap();
        gst::PadProbeReturn::Ok
    });
}

/// Plays as `gst-launch-1.0` would, and gives the numbers of the frames that the sink showed.
fn shown_of_120(source: &str, rest: &str) -> Vec<u64> {
    let pipeline = launch(&format!(
        "videotestsrc num-buffers=120 {source} \
         ! video/x-raw,format=NV12,width=64,height=36,framerate=30/1 ! rustpostfx name=fx {rest} \
         ! fakesink name=sink sync=true qos=true max-lateness=5000000 signal-handoffs=true"
    ));
    burden(&pipeline.by_name("fx").unwrap());
    let shown = Arc::new(Mutex::new(Vec::new()));
    let list = Arc::clone(&shown);
    (pipeline.by_name("sink").unwrap()).connect("handoff", false, move |arguments| {
        list.lock()
            .push(arguments[1].get::<gst::Buffer>().unwrap().offset());
        None
    });

    pipeline.set_state(gst::State::Playing).unwrap();
    loop {
        match pipeline.bus().unwrap().timed_pop(TIMEOUT).unwrap().view() {
            gst::MessageView::Latency(_) => _ = pipeline.recalculate_latency(),
            gst::MessageView::Error(error) => panic!("{error:?}"),
            gst::MessageView::Eos(_) => break,
            _ => {}
        }
    }
    pipeline.set_state(gst::State::Null).unwrap();
    shown.lock().clone()
}

#[test]
fn a_stream_that_is_too_fast_is_shown_at_a_steady_lower_rate() {
    at_both_depths(|depth| {
        for source in ["is-live=true", "is-live=false"] {
            for after in ["", "! queue"] {
                let shown = shown_of_120(source, &format!("{depth} {after}"));
                // About 24 are possible. A sink that gets only late frames shows one a second.
                assert!(shown.len() >= 12, "{source} {after}: {shown:?}");
            }
        }
    });
}
