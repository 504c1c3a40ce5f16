//! QoS: frames that are late, and a filter that cannot keep up.

use gst::prelude::*;

use crate::cpu::simulation::play_on_test_clock;
use crate::support::{FRAME_TIME, Fixture, at_both_queue_depths, in_subprocess, init};

fn send_qos(fixture: &mut Fixture, number: u64, lateness: gst::ClockTime) {
    let (kind, lateness) = (gst::QOSType::Underflow, lateness.nseconds() as i64);
    (fixture.harness).push_upstream_event(gst::event::Qos::new(
        kind,
        2.0,
        lateness,
        FRAME_TIME * number,
    ));
}

#[test]
fn late_frames_are_dropped_and_reported_and_the_next_is_a_discont() {
    in_subprocess(vec![], || {
        // The element times its frames on this clock. If they were slow, it would drop more.
        init();
        gst::SystemClock::set_default(Some(&gst_check::TestClock::new()));
        at_both_queue_depths(|depth| {
            let mut fixture = Fixture::streaming(depth, false);
            let is_discont =
                |buffer: gst::Buffer| buffer.flags().contains(gst::BufferFlags::DISCONT);
            (1..=2).for_each(|number| fixture.send(number).unwrap());
            send_qos(&mut fixture, 1, FRAME_TIME * 3);
            (3..=6).for_each(|number| fixture.send(number).unwrap());
            let flags = [1, 2, 5, 6].map(|number| is_discont(fixture.expect_frame(number)));
            assert_eq!(flags, [false, false, true, false]);

            let reports = Vec::from_iter(fixture.messages(gst::MessageType::Qos).iter().map(
                |message| {
                    let gst::MessageView::Qos(report) = message.view() else {
                        unreachable!()
                    };
                    (report.timestamp().unwrap(), report.stats().1.value())
                },
            ));
            assert_eq!(reports, [(FRAME_TIME * 3, 1), (FRAME_TIME * 4, 2)]);
            let mut upstream = std::iter::from_fn(|| fixture.harness.try_pull_upstream_event());
            assert!(upstream.any(|event| event.type_() == gst::EventType::Qos));
        });
    });
}

#[test]
fn no_frame_is_dropped_after_a_flush_or_with_qos_off() {
    at_both_queue_depths(|depth| {
        for reset in [Fixture::flush, |fixture: &mut Fixture| {
            fixture.set("qos=false")
        }] {
            let mut fixture = Fixture::streaming(depth, false);
            send_qos(&mut fixture, 0, 9.seconds());
            reset(&mut fixture);
            fixture.send(1).unwrap();
            fixture.expect_frame(1);
        }
    });
}

/// The time that filtering one frame takes: three and a half frames at 30 a second.
const FILTER_TIME: gst::ClockTime = gst::ClockTime::from_mseconds(117);

#[test]
fn a_stream_that_is_too_fast_is_shown_at_a_steady_lower_rate() {
    in_subprocess(vec![], || {
        at_both_queue_depths(|depth| {
            for (is_live, queue) in [
                (true, ""),
                (true, "! queue"),
                (false, ""),
                (false, "! queue"),
            ] {
                // In a live pipeline, an asynchronous state change would race the first frame.
                let prerolls = !is_live;
                let description = format!(
                    "videotestsrc num-buffers=120 is-live={is_live} \
                     ! video/x-raw,format=NV12,width=64,height=36,framerate=30/1 \
                     ! rustpostfx name=fx {depth} {queue} \
                     ! fakesink name=sink sync=true qos=true max-lateness=5000000 async={prerolls}"
                );
                let shown = play_on_test_clock(&description, FILTER_TIME);
                let case = format!("{depth} is-live={is_live} {queue}: {shown:?}");
                println!("{case}");
                // At most 35 are possible. A sink that gets only late frames shows one a second.
                assert!(shown.len() >= 24, "{case}");
                // The first second is left for the element to measure its cost.
                let is_steady = |start| shown.iter().any(|n| (start..start + 5).contains(n));
                assert!((30..=115).all(is_steady), "{case}");
            }
        });
    });
}
