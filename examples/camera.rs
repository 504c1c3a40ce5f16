//! Shows the camera through `rustpostfx`, and changes the effect every few seconds.
//!
//! ```sh
//! cargo run --release --example camera
//! ```

use std::error::Error;
use std::process::ExitCode;

use gst::prelude::*;

const MODES: [&str; 4] = ["sobel", "gaussian", "outline", "pixelate"];
const TIME_PER_MODE: gst::ClockTime = gst::ClockTime::from_seconds(3);

fn main() -> ExitCode {
    match show_camera() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn show_camera() -> Result<(), Box<dyn Error>> {
    gst::init()?;
    gstrustpostfx::plugin_register_static()?;

    // It picks the system's camera, or a test pattern if there is none.
    let camera = gst::ElementFactory::make("autovideosrc").build()?;
    let filter = gst::ElementFactory::make("rustpostfx")
        .property_from_str("mode", MODES[0])
        .property("sigma", 12.0)
        .build()?;
    let window = gst::ElementFactory::make("autovideosink").build()?;

    let pipeline = gst::Pipeline::new();
    pipeline.add_many([&camera, &filter, &window])?;
    gst::Element::link_many([&camera, &filter, &window])?;

    // If this fails, the bus says why.
    let _ = pipeline.set_state(gst::State::Playing);
    let outcome = cycle_modes(&filter, &pipeline.bus().ok_or("The pipeline has no bus")?);
    pipeline.set_state(gst::State::Null)?;
    Ok(outcome?)
}

/// Runs until the stream ends or fails.
fn cycle_modes(filter: &gst::Element, bus: &gst::Bus) -> Result<(), glib::Error> {
    let ends = [gst::MessageType::Eos, gst::MessageType::Error];
    for mode in MODES.iter().cycle() {
        filter.set_property_from_str("mode", mode);
        let Some(end) = bus.timed_pop_filtered(TIME_PER_MODE, &ends) else {
            println!("{mode}: {}", filter.property::<gst::Structure>("stats"));
            continue;
        };
        if let gst::MessageView::Error(error) = end.view() {
            return Err(error.error());
        }
        break;
    }
    Ok(())
}
