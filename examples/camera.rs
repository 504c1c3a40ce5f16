//! Shows the camera through `rustpostfx`, and changes the effect every few seconds.
//!
//! ```sh
//! cargo run --release --example camera
//! ```

mod player;

use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use gst::prelude::*;

const MODES: [&str; 4] = ["sobel", "gaussian", "outline", "pixelate"];
const TIME_PER_MODE: Duration = Duration::from_secs(3);

fn main() -> ExitCode {
    match show_camera() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn show_camera() -> player::Outcome {
    gst::init()?;
    gstrustpostfx::plugin_register_static()?;

    // `autovideosrc` picks the system's camera, or a test pattern if there is none.
    let (pipeline, filter) =
        player::launch("autovideosrc ! rustpostfx name=fx mode=sobel sigma=12 ! autovideosink")?;
    thread::spawn(move || cycle_modes(&filter));
    player::play(&pipeline)
}

fn cycle_modes(filter: &gst::Element) {
    for mode in MODES.iter().cycle() {
        filter.set_property_from_str("mode", mode);
        thread::sleep(TIME_PER_MODE);
        println!("{mode}: {}", filter.property::<gst::Structure>("stats"));
    }
}
