//! Fits frames to the constant rate of a container that has no timestamps.

use std::mem;

use anyhow::{Result, ensure};
use frame::time::{SECOND, Time};
use gst::prelude::*;
use parking_lot::Mutex;

use super::rate::Rate;

/// Returns how often the frame before must be repeated, for a frame whose time is `lead` after that
/// of the next free place. Returns `None` if the places up to well past its time are taken.
pub fn repeats_before(lead: Time, frame_duration: Time) -> Result<Option<u64>> {
    ensure!(
        lead <= 3600 * SECOND,
        "The video has a gap of over an hour, which is past the limit for this container."
    );
    let is_too_late = -lead > frame_duration.max(SECOND / 10);
    Ok((!is_too_late).then(|| ((lead + frame_duration / 2) / frame_duration).max(0) as u64))
}

/// Makes `pad` fill each gap between the timestamps of its frames with the frame before, and at the
/// end go on to the `total` number. `videorate` would show the next frame from the middle of a gap on.
pub fn fill_gaps(pad: &gst::Pad, rate: Rate, total: impl Fn() -> u64 + Send + Sync + 'static) {
    let previous = Mutex::new(None);
    let kinds = gst::PadProbeType::BUFFER | gst::PadProbeType::EVENT_DOWNSTREAM;
    pad.add_probe(kinds, move |pad, info| {
        let number_of = |frame: &gst::Buffer| rate.number_at(frame.pts().unwrap_or_default());
        let is_at_end = info
            .event()
            .is_some_and(|event| event.type_() == gst::EventType::Eos);
        if let Some(next) = info.buffer().map(number_of).or(is_at_end.then(&total))
            && let Some(previous) = mem::replace(&mut *previous.lock(), info.buffer().cloned())
            && let Some(peer) = pad.peer()
        {
            for number in number_of(&previous) + 1..next {
                let mut copy = previous.clone();
                copy.make_mut().set_pts(rate.time_of(number));
                if peer.chain(copy).is_err() {
                    break;
                }
            }
        }
        gst::PadProbeReturn::Ok
    });
}
