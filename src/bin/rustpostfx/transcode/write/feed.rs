//! Sends one track's packets, with the output's times, to a muxer or a decoder.

use anyhow::Result;
use frame::time::{SECOND, Time};
use gst::prelude::*;

use crate::pipeline;

/// Added to all timestamps and to the segment, because a timestamp cannot be negative.
const OFFSET: Time = 3600 * SECOND;

pub fn timestamp(time: Time) -> gst::ClockTime {
    gst::ClockTime::from_nseconds((time + OFFSET).max(0) as u64)
}

pub fn duration(time: Time) -> gst::ClockTime {
    gst::ClockTime::from_nseconds(time.max(0) as u64)
}

/// Returns the segment from the output's start to `end`.
pub fn segment(end: Option<Time>) -> gst::FormattedSegment<gst::ClockTime> {
    let mut segment = gst::FormattedSegment::<gst::ClockTime>::new();
    segment.set_start(timestamp(0));
    segment.set_position(timestamp(0));
    segment.set_stop(end.map(timestamp));
    segment
}

/// The buffers' times must come from [`timestamp`].
pub fn source(
    caps: &gst::Caps,
    end: Option<Time>,
    mut buffers: impl Iterator<Item = Result<gst::Buffer>> + Send + 'static,
) -> Result<gst::Element> {
    let source = pipeline::app_src(caps, move || buffers.next().transpose())?;
    let pad = pipeline::pad(&source, "src")?;
    pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
        if let Some(event) = info
            .event_mut()
            .filter(|event| event.type_() == gst::EventType::Segment)
        {
            *event = gst::event::Segment::new(&segment(end));
        }
        gst::PadProbeReturn::Ok
    });
    Ok(source.upcast())
}
