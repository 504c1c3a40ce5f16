//! What the examples and benchmarks share: making a pipeline, and playing it to its end.

use std::error::Error;

use gst::prelude::*;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Parses `description`, and returns the pipeline and its element named `fx`.
pub fn launch(description: &str) -> Outcome<(gst::Element, gst::Element)> {
    let pipeline = gst::parse::launch(description)?;
    let bin = pipeline.downcast_ref::<gst::Bin>();
    let filter = bin.and_then(|bin| bin.by_name("fx"));
    Ok((pipeline, filter.ok_or("No element has the name fx")?))
}

pub fn play(pipeline: &gst::Element) -> Outcome {
    let bus = pipeline.bus().ok_or("The pipeline has no bus")?;
    // If this fails, the error arrives on the bus.
    let _ = pipeline.set_state(gst::State::Playing);
    let mut outcome = Ok(());
    for message in bus.iter_timed(gst::ClockTime::NONE) {
        match message.view() {
            // The filter raises its latency when it cannot keep up with a live source.
            gst::MessageView::Latency(_) => {
                let _ = pipeline.downcast_ref().map(gst::Bin::recalculate_latency);
            }
            gst::MessageView::Error(error) => {
                outcome = Err(error.error().to_string().into());
                break;
            }
            gst::MessageView::Eos(_) => break,
            _ => {}
        }
    }
    pipeline.set_state(gst::State::Null)?;
    outcome
}
