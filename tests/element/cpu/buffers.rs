//! What stays with a buffer, and layouts that are repacked with no filter.

use gst::prelude::*;
use gst_video::{VideoMeta, VideoRegionOfInterestMeta};

use crate::both::buffers::PADDED;
use crate::support::{FORMATS, Fixture, Frame};

#[test]
fn times_flags_and_regions_of_interest_stay_with_the_frame() {
    let frame = Frame::pattern("I420", (64, 48), 7);
    let mut input = frame.to_padded_buffer(PADDED);
    let buffer = input.make_mut();
    buffer.set_pts(5.seconds());
    buffer.set_duration(40.mseconds());
    buffer.set_flags(gst::BufferFlags::MARKER);
    VideoRegionOfInterestMeta::add(buffer, "face", (1, 2, 30, 40));

    let output = Fixture::new("", &frame.caps).push(input);
    assert_eq!(output.pts(), Some(5.seconds()));
    assert_eq!(output.duration(), Some(40.mseconds()));
    assert!(output.flags().contains(gst::BufferFlags::MARKER));
    let region = output.meta::<VideoRegionOfInterestMeta>().unwrap();
    assert_eq!((region.roi_type(), region.rect()), ("face", (1, 2, 30, 40)));
    assert!(output.meta::<VideoMeta>().is_none());
}

#[test]
fn unfiltered_padded_frames_are_repacked_without_loss() {
    for format in FORMATS {
        let frame = Frame::pattern(format, (67, 45), 8);
        let padded = frame.to_padded_buffer(PADDED);
        let repacked = Fixture::new("mode=none", &frame.caps).push(padded);
        assert!(repacked.meta::<VideoMeta>().is_none());
        let result = Frame::from_buffer(&frame.caps, &repacked);
        assert!(result.components == frame.components, "{format}");
    }
}

#[test]
fn padded_frames_pass_through_if_downstream_supports_video_meta() {
    let frame = Frame::pattern("I420", (64, 48), 8);
    let padded = frame.to_padded_buffer(PADDED);

    let mut fixture = Fixture::new("mode=none", &frame.caps);
    (fixture.harness).add_propose_allocation_meta(VideoMeta::meta_api(), None);
    fixture
        .harness
        .push_upstream_event(gst::event::Reconfigure::new());
    assert_eq!(fixture.push(padded.clone()).as_ptr(), padded.as_ptr());
}
