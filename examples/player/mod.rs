//! What the examples and benchmarks share: making a pipeline, and playing it to its end.

use std::error::Error;

use gst::prelude::*;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The pipeline of `description`, and its element with the name `fx`.
pub fn launch(description: &str) -> Outcome<(gst::Element, gst::Element)> {
    let pipeline = gst::parse::launch(description)?;
    let bin = pipeline.downcast_ref::<gst::Bin>();
    let filter = bin.and_then(|bin| bin.by_name("fx"));
    Ok((pipeline, filter.ok_or("No element has the name fx")?))
}

pub fn play(pipeline: &gst::Element) -> Outcome {
    let bus = pipeline.bus().ok_or("The pipeline has no bus")?;
    // If this fails, the bus says why.
    let _ = pipeline.set_state(gst::State::Playing);
    let ends = [gst::MessageType::Eos, gst::MessageType::Error];
    let end = bus.timed_pop_filtered(gst::ClockTime::NONE, &ends);
    pipeline.set_state(gst::State::Null)?;
    match end.as_ref().map(|message| message.view()) {
        Some(gst::MessageView::Error(error)) => Err(error.error().to_string().into()),
        _ => Ok(()),
    }
}
