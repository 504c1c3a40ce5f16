//! The element's answer to upstream's allocation query.

use gst::prelude::*;

use crate::support::{Fixture, Frame, assert_matches, numbered_frame};

const DOWNSTREAM_HOLDS: u32 = 7;

/// A fixture whose downstream asks for a minimum number of buffers, as an encoder does.
fn with_encoder_downstream(settings: &str, accepted: &str) -> Fixture {
    let fixture = Fixture::with_output_caps(
        &format!("frames-in-flight=3 {settings}"),
        &numbered_frame(0).0.caps,
        accepted,
    );
    let answered = gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PULL;
    fixture.src_pad().add_probe(answered, |_, probe| {
        if let gst::QueryViewMut::Allocation(query) = probe.query_mut().unwrap().view_mut() {
            query.add_allocation_pool(gst::BufferPool::NONE, 0, DOWNSTREAM_HOLDS, 0);
        }
        gst::PadProbeReturn::Ok
    });
    fixture.src_pad().mark_reconfigure();
    fixture
}

fn min_buffers(fixture: &mut Fixture, frame: &Frame) -> u32 {
    fixture.harness.set_src_caps(frame.caps.clone());
    let mut query = gst::query::Allocation::new(Some(&frame.caps), true);
    assert!(fixture.harness.srcpad().unwrap().peer_query(&mut query));
    query.allocation_pools().next().unwrap().2
}

#[test]
fn downstreams_minimum_buffers_are_added_if_passthrough_is_possible() {
    let frame = Frame::pattern("NV12", (32, 16), 1);
    for (settings, accepted, may_pass) in [
        ("mode=none", "video/x-raw", true),
        ("sigma=0", "video/x-raw", true),
        ("roi-type=face", "video/x-raw", true),
        ("regions=<<99,0,9,9>>", "video/x-raw", true),
        ("sigma=2", "video/x-raw", false),
        ("roi-type=face invert-regions=true", "video/x-raw", false),
        ("mode=none disable-passthrough=true", "video/x-raw", false),
        ("mode=none", "video/x-raw,format=I420", false),
    ] {
        let mut fixture = with_encoder_downstream(settings, accepted);
        let expected = 2 + if may_pass { DOWNSTREAM_HOLDS } else { 0 };
        assert_eq!(min_buffers(&mut fixture, &frame), expected, "{settings}");
        let input = frame.to_buffer();
        assert_eq!(
            fixture.push(input.clone()).as_ptr() == input.as_ptr(),
            may_pass
        );
    }
}

#[test]
fn frames_are_copied_if_upstream_has_none_to_spare_when_filtering_ends() {
    let [frame, larger] = [32, 48].map(|width| Frame::pattern("NV12", (width, 16), 1));
    let mut fixture = with_encoder_downstream("sigma=2", "video/x-raw");
    min_buffers(&mut fixture, &frame);
    fixture.set("mode=none");
    for _ in 0..2 {
        let input = frame.to_buffer();
        let output = fixture.push(input.clone());
        assert!(input.is_writable(), "downstream holds the input");
        assert_matches(
            "mode=none",
            &frame,
            &Frame::from_buffer(&frame.caps, &output),
        );
        // Upstream's pool is already in use, so a second query must not bring passthrough back.
        assert_eq!(min_buffers(&mut fixture, &frame), 2 + DOWNSTREAM_HOLDS);
    }
    min_buffers(&mut fixture, &larger);
    let input = larger.to_buffer();
    assert_eq!(fixture.push(input.clone()).as_ptr(), input.as_ptr());
}
