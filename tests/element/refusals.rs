//! Downstream does not take a frame, and upstream hears of it.

use gst::FlowError;
use gst::prelude::*;

use crate::support::{Rig, at_both_depths, in_time};

/// Answers all frames with `error`, until the probe is removed.
fn refuse(rig: &Rig, error: FlowError) -> gst::PadProbeId {
    let probe = rig
        .src_pad()
        .add_probe(gst::PadProbeType::BUFFER, move |_, probe| {
            probe.flow_res = Err(error);
            gst::PadProbeReturn::Handled
        });
    probe.unwrap()
}

/// With three frames in flight, one that is refused after its push has returned.
fn with_untold(error: FlowError) -> Rig {
    let mut rig = Rig::flowing("frames-in-flight=3", false);
    let dam = rig.dam();
    let refusal = refuse(&rig, error);
    rig.send(1).unwrap();
    drop(dam);
    rig.drain();
    rig.src_pad().remove_probe(refusal);
    rig
}

#[test]
fn every_refusal_reaches_upstream_and_the_stream_can_go_on() {
    use FlowError::{Eos, Error, Flushing, NotLinked, NotNegotiated};
    at_both_depths(|depth| {
        for error in [Eos, Error, Flushing, NotLinked, NotNegotiated] {
            let mut rig = Rig::flowing(depth, false);
            let refusal = refuse(&rig, error);
            assert_eq!((1..=3).try_for_each(|number| rig.send(number)), Err(error));
            for number in 4..7 {
                assert_eq!(rig.send(number), Err(error));
            }
            rig.src_pad().remove_probe(refusal);
            (7..10).for_each(|number| rig.send(number).unwrap());
            (7..10).for_each(|number| _ = rig.expect_frame(number));
            assert!(rig.errors().is_empty());
        }
    });
}

#[test]
fn a_refusal_that_upstream_can_no_longer_hear_is_an_error() {
    in_time("ending", || {
        let mut rig = with_untold(FlowError::NotNegotiated);
        rig.harness.push_event(gst::event::Eos::new());
        let errors = rig.errors();
        assert!(
            matches!(&errors[..], [only] if only.contains("not negotiated")),
            "{errors:?}"
        );
    });
}

#[test]
fn a_refusal_does_not_outlive_its_cause() {
    type Change = (FlowError, fn(&mut Rig));
    let relink =
        |rig: &mut Rig| _ = (rig.harness).push_upstream_event(gst::event::Reconfigure::new());
    let changes: [Change; 4] = [
        (FlowError::Flushing, relink),
        (FlowError::NotNegotiated, relink),
        (FlowError::Eos, Rig::start_segment),
        (FlowError::Flushing, Rig::flush),
    ];
    for (error, change) in changes {
        in_time("changing", move || {
            assert_eq!(with_untold(error).send(2), Err(error));
            let mut rig = with_untold(error);
            change(&mut rig);
            rig.send(2).unwrap();
            rig.expect_frame(2);
        });
    }
}
