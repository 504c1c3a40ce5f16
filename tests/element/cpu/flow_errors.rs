//! A flow error from downstream reaches upstream.

use gst::FlowError;
use gst::prelude::*;

use crate::support::{Fixture, at_both_queue_depths, with_timeout};

/// Makes every push on the source pad return `error`, until the probe is removed.
fn fail_pushes(fixture: &Fixture, error: FlowError) -> gst::PadProbeId {
    let probe = fixture
        .src_pad()
        .add_probe(gst::PadProbeType::BUFFER, move |_, probe| {
            probe.flow_res = Err(error);
            gst::PadProbeReturn::Handled
        });
    probe.unwrap()
}

/// A fixture in which downstream has returned `error`, and upstream has not been told yet.
fn with_pending_error(error: FlowError) -> Fixture {
    let mut fixture = Fixture::streaming("frames-in-flight=3", false);
    let block = fixture.block_src_pad();
    let probe = fail_pushes(&fixture, error);
    fixture.send(1).unwrap();
    drop(block);
    fixture.drain();
    fixture.src_pad().remove_probe(probe);
    fixture
}

#[test]
fn every_flow_error_reaches_upstream_and_the_stream_can_go_on() {
    use FlowError::{Eos, Error, Flushing, NotLinked, NotNegotiated};
    at_both_queue_depths(|depth| {
        for error in [Eos, Error, Flushing, NotLinked, NotNegotiated] {
            let mut fixture = Fixture::streaming(depth, false);
            let probe = fail_pushes(&fixture, error);
            assert_eq!(
                (1..=3).try_for_each(|number| fixture.send(number)),
                Err(error)
            );
            for number in 4..7 {
                assert_eq!(fixture.send(number), Err(error));
            }
            fixture.src_pad().remove_probe(probe);
            (7..10).for_each(|number| fixture.send(number).unwrap());
            (7..10).for_each(|number| _ = fixture.expect_frame(number));
            assert!(fixture.errors().is_empty());
        }
    });
}

#[test]
fn a_flow_error_still_pending_at_eos_is_posted_on_the_bus() {
    with_timeout("ending", || {
        let mut fixture = with_pending_error(FlowError::NotNegotiated);
        fixture.harness.push_event(gst::event::Eos::new());
        let errors = fixture.errors();
        assert!(
            matches!(&errors[..], [only] if only.contains("not negotiated")),
            "{errors:?}"
        );
    });
}

#[test]
fn a_pending_flow_error_is_cleared_by_a_reconfigure_segment_or_flush() {
    type Change = (FlowError, fn(&mut Fixture));
    let relink = |fixture: &mut Fixture| {
        _ = (fixture.harness).push_upstream_event(gst::event::Reconfigure::new())
    };
    let changes: [Change; 4] = [
        (FlowError::Flushing, relink),
        (FlowError::NotNegotiated, relink),
        (FlowError::Eos, Fixture::start_segment),
        (FlowError::Flushing, Fixture::flush),
    ];
    for (error, change) in changes {
        with_timeout("changing", move || {
            assert_eq!(with_pending_error(error).send(2), Err(error));
            let mut fixture = with_pending_error(error);
            change(&mut fixture);
            fixture.send(2).unwrap();
            fixture.expect_frame(2);
        });
    }
}
