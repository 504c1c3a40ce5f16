//! Pulls a test pattern out of focus and back with `GstController`, around a sharp spot that
//! moves.
//!
//! ```sh
//! cargo run --release --example animate
//! ```

mod player;

use gst::prelude::*;
use gst_controller::prelude::*;
use gst_controller::{DirectControlBinding, InterpolationControlSource, InterpolationMode};

/// The sink does not sync, so that a slow adapter plays slowly and drops no frame.
const PIPELINE: &str = "videotestsrc is-live=true num-buffers=240 \
    ! video/x-raw,width=640,height=360 \
    ! rustpostfx name=fx region-shape=ellipse feather=30 invert-regions=true \
    ! autovideosink sync=false";

/// Control points: the stream time in seconds, and sigma at that time.
const KEYS: [(u64, f64); 4] = [(0, 0.0), (3, 40.0), (5, 40.0), (8, 0.0)];

const SPOT_SIZE: i32 = 160;
const SPOT_PIXELS_PER_SECOND: f64 = 60.0;

fn main() -> player::Outcome {
    gst::init()?;
    gstrustpostfx::plugin_register_static()?;
    let (pipeline, filter) = player::launch(PIPELINE)?;

    let sigma = InterpolationControlSource::new();
    sigma.set_mode(InterpolationMode::CubicMonotonic);
    for (seconds, value) in KEYS {
        sigma.set(seconds.seconds(), value);
    }
    filter.add_control_binding(&DirectControlBinding::new_absolute(
        &filter, "sigma", &sigma,
    ))?;

    // Control bindings cannot drive arrays. A property set in a sink pad probe applies to that
    // frame.
    let input = filter
        .static_pad("sink")
        .ok_or("The filter has no sink pad")?;
    input.add_probe(gst::PadProbeType::BUFFER, |pad, probe| {
        let time = probe.buffer().and_then(|buffer| buffer.pts());
        if let Some((filter, time)) = pad.parent().zip(time) {
            let x = (time.seconds_f64() * SPOT_PIXELS_PER_SECOND) as i32;
            let spot = gst::Array::new([x, 150, SPOT_SIZE, SPOT_SIZE]);
            filter.set_property("regions", gst::Array::new([spot]));
        }
        gst::PadProbeReturn::Ok
    });

    player::play(&pipeline)
}
