//! The time from a frame's arrival to its departure, with regions and with changing settings.
//!
//! ```sh
//! cargo bench
//! ```

#[path = "../examples/player/mod.rs"]
mod player;

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst_video::VideoRegionOfInterestMeta;
use parking_lot::Mutex;

use player::Outcome;

const CAPS: &str = "video/x-raw,format=NV12,width=1920,height=1080";

/// The cases take turns, so that a drift of the machine meets them all.
const ROUNDS: usize = 3;
const WARM_UP_FRAMES: usize = 5;
const FRAMES: u32 = 1000;

/// Ends a round early on a slow adapter.
const LONGEST_ROUND: Duration = Duration::from_secs(3);

struct Case {
    name: &'static str,
    settings: &'static str,
    /// Called with each frame's number, just before the clock starts.
    prepare: fn(&gst::Object, &mut gst::Buffer, u32),
}

const CASES: &[Case] = &[
    Case {
        name: "Whole frame",
        settings: "sigma=20",
        prepare: |_, _, _| (),
    },
    Case {
        name: "64 feathered ellipses",
        settings: "sigma=20 region-shape=ellipse feather=16",
        prepare: |filter, _, number| {
            if number == 0 {
                let entry = |(x, y, w, h)| gst::Array::new([x, y, w, h]);
                filter.set_property("regions", gst::Array::new(boxes(0).map(entry)));
            }
        },
    },
    Case {
        name: "The same as moving ROI boxes, held",
        settings: "sigma=20 region-shape=ellipse feather=16 roi-type=face",
        prepare: |_, buffer, number| {
            for rect in boxes(number % 32) {
                VideoRegionOfInterestMeta::add(buffer.make_mut(), "face", rect);
            }
        },
    },
    Case {
        name: "roi-type and no box",
        settings: "sigma=20 roi-type=face",
        prepare: |_, _, _| (),
    },
    Case {
        name: "New sigma for each frame, 0.2 to 40",
        settings: "",
        prepare: |filter, _, number| filter.set_property("sigma", 40.0 * ramp(number)),
    },
    Case {
        name: "New sigma for each frame, 5 to 1024",
        settings: "",
        prepare: |filter, _, number| filter.set_property("sigma", 1024.0 * ramp(number)),
    },
    Case {
        name: "New box radius for each frame, to 40",
        settings: "mode=box",
        prepare: |filter, _, number| filter.set_property("radius", 40.0 * ramp(number)),
    },
    Case {
        name: "New mode for each frame",
        settings: "",
        prepare: |filter, _, number| {
            let modes = ["gaussian", "sobel", "pixelate", "sharpen", "dual"];
            filter.set_property_from_str("mode", modes[number as usize % modes.len()]);
        },
    },
];

/// An 8×8 grid whose feathers touch, so that little of the frame is left out.
fn boxes(shift: u32) -> impl Iterator<Item = (u32, u32, u32, u32)> {
    (0..64).map(move |index| (index % 8 * 240 + 16 + shift, index / 8 * 135 + 16, 208, 103))
}

/// Rises to 1, again and again.
fn ramp(number: u32) -> f64 {
    f64::from(number % 200 + 1) / 200.0
}

fn main() -> Outcome {
    gst::init()?;
    gstrustpostfx::plugin_register_static()?;

    let mut times = vec![Vec::new(); CASES.len()];
    let mut adapter = String::new();
    for _ in 0..ROUNDS {
        for (case, times) in CASES.iter().zip(&mut times) {
            let (round, stats) = measure(case)?;
            times.extend(round);
            adapter = stats.get("adapter")?;
        }
    }

    println!("Microseconds for a frame of {CAPS} on {adapter}\n");
    println!("{:38} {:>8} {:>8} {:>8}", "", "median", "99%", "longest");
    for (case, mut times) in CASES.iter().zip(times) {
        times.sort();
        let last = times.len().checked_sub(1).ok_or("No frame was timed")?;
        let [median, high, longest] = [50, 99, 100].map(|p| times[last * p / 100].as_micros());
        println!("{:38} {median:8} {high:8} {longest:8}", case.name);
    }
    Ok(())
}

/// The time of each frame after the warm-up, and the element's `stats`.
fn measure(case: &'static Case) -> Outcome<(Vec<Duration>, gst::Structure)> {
    let (pipeline, filter) = player::launch(&format!(
        "videotestsrc pattern=snow num-buffers=1 ! {CAPS} ! imagefreeze num-buffers={FRAMES} \
         ! identity drop-allocation=true ! rustpostfx name=fx frames-in-flight=1 {} ! fakesink",
        case.settings
    ))?;
    let pad = |name| filter.static_pad(name).ok_or("The filter lacks a pad");

    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&arrivals);
    pad("sink")?.add_probe(gst::PadProbeType::BUFFER, move |pad, probe| {
        let mut seen = seen.lock();
        let first_timed: Option<&Instant> = seen.get(WARM_UP_FRAMES);
        if first_timed.is_some_and(|first| first.elapsed() > LONGEST_ROUND) {
            return gst::PadProbeReturn::Handled;
        }
        if let Some((filter, buffer)) = pad.parent().zip(probe.buffer_mut()) {
            (case.prepare)(&filter, buffer, seen.len() as u32);
        }
        seen.push(Instant::now());
        gst::PadProbeReturn::Ok
    });
    let (departed, departures) = mpsc::channel();
    pad("src")?.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
        let _ = departed.send(Instant::now());
        gst::PadProbeReturn::Ok
    });

    player::play(&pipeline)?;
    let times = (departures.try_iter().zip(arrivals.lock().iter()))
        .map(|(departure, &arrival)| departure - arrival)
        .skip(WARM_UP_FRAMES)
        .collect();
    Ok((times, filter.property("stats")))
}
