//! Runs whole pipelines to their end.

use std::sync::{Arc, Mutex};

use gst::prelude::*;

use super::{Frame, Stats};

pub const TIMEOUT: gst::ClockTime = gst::ClockTime::from_seconds(120);

/// The frames that entered and left the element, and its final `stats`.
pub struct Recording {
    pub inputs: Vec<Frame>,
    pub outputs: Vec<Frame>,
    pub stats: Stats,
}

/// Plays to the end, recording the element named `fx`, or returns the first error.
pub fn run(description: &str) -> Result<Recording, String> {
    let pipeline = super::launch(description);
    let element = pipeline.by_name("fx").unwrap();
    let [inputs, outputs] = ["sink", "src"].map(|pad| record(&element.static_pad(pad).unwrap()));

    play_to_end(&pipeline)?;
    let [inputs, outputs] = [inputs, outputs].map(|list| list.lock().unwrap().clone());
    Ok(Recording {
        inputs,
        outputs,
        stats: Stats::of(&element),
    })
}

/// Plays until EOS, or returns the first error.
pub fn play_to_end(pipeline: &gst::Bin) -> Result<(), String> {
    // A failure to start is reported on the bus too.
    let _ = pipeline.set_state(gst::State::Playing);
    let ends = [gst::MessageType::Eos, gst::MessageType::Error];
    let end = pipeline.bus().unwrap().timed_pop_filtered(TIMEOUT, &ends);
    let end = end.expect("the pipeline hangs");
    pipeline.set_state(gst::State::Null).unwrap();
    match end.view() {
        gst::MessageView::Error(error) => Err(error.error().to_string()),
        _ => Ok(()),
    }
}

fn record(pad: &gst::Pad) -> Arc<Mutex<Vec<Frame>>> {
    let frames = Arc::new(Mutex::new(Vec::new()));
    let list = Arc::clone(&frames);
    pad.add_probe(gst::PadProbeType::BUFFER, move |pad, probe| {
        let frame = Frame::from_buffer(&pad.current_caps().unwrap(), probe.buffer().unwrap());
        list.lock().unwrap().push(frame);
        gst::PadProbeReturn::Ok
    });
    frames
}
