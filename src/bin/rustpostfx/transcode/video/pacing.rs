//! Fits frames to the constant rate of a container that has no timestamps.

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

/// Makes `pad` fill each gap between the timestamps of its frames with the frame before. `videorate`
/// would show the next frame from the middle of the gap on.
pub fn fill_gaps(pad: &gst::Pad, rate: Rate) {
    let previous = Mutex::new(None);
    pad.add_probe(gst::PadProbeType::BUFFER, move |pad, info| {
        let number_of = |frame: &gst::Buffer| rate.number_at(frame.pts().unwrap_or_default());
        if let Some((frame, peer)) = info.buffer().zip(pad.peer())
            && let Some(previous) = previous.lock().replace(frame.clone())
        {
            for number in number_of(&previous) + 1..number_of(frame) {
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
