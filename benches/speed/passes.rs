//! The GPU's own timestamps, which the element logs as `Upload 71.2 µs, Reduce 9.8 µs, …`.

use std::sync::mpsc;

use crate::player::Outcome;
use crate::report::median;
use crate::run::{self, Case, SIZES, TRANSFER_ONLY};

const CATEGORY: &str = "rustpostfx-passes";

const SETTINGS: [&str; 7] = [
    TRANSFER_ONLY,
    "sigma=2",
    "sigma=20",
    "sigma=256",
    "mode=box radius=8",
    "mode=box radius=256",
    "mode=sobel",
];

pub fn print() -> Outcome {
    let (log, lines) = mpsc::channel();
    gst::log::remove_default_log_function();
    gst::log::add_log_function(move |category, _, _, _, _, _, message| {
        if category.name() == CATEGORY {
            let _ = log.send(message.get().map(|text| text.to_string()));
        }
    });
    gst::log::set_threshold_for_name(CATEGORY, gst::DebugLevel::Log);

    println!("| Size | Setting | Microseconds |\n|---|---|---|");
    let rows = |name: &str, transfer: &str, vary: &dyn Fn(Case) -> Case| -> Outcome {
        for settings in SETTINGS {
            run::round(&vary(Case::new(
                "",
                &format!("frames-in-flight=1 {transfer} {settings}"),
            )))?;
            let frames: Vec<String> = lines.try_iter().flatten().collect();
            println!("| {name} | `{settings}` | {} |", medians(&frames));
        }
        Ok(())
    };
    for (name, size) in SIZES {
        // With zero copy, the last pass would include the download.
        rows(name, "zero-copy=false", &|case| case.at(size))?;
    }
    run::cool_down();
    rows("1080p at 60 Hz, zero copy", "", &Case::live)?;
    gst::log::unset_threshold_for_name(CATEGORY);
    Ok(())
}

fn medians(lines: &[String]) -> String {
    let frames: Vec<_> = lines.iter().map(|line| passes(line)).collect();
    let Some(last) = frames.last() else {
        return "No GPU with timestamps is in use".into();
    };
    // The first frames are staged, and so may have other passes.
    let alike = || frames.iter().filter(|frame| frame.len() == last.len());
    let cells = last.iter().enumerate().map(|(index, (pass, _))| {
        let micros = median(alike().map(|frame| frame[index].1));
        format!("{pass} {micros:.0}")
    });
    Vec::from_iter(cells).join(", ")
}

fn passes(line: &str) -> Vec<(&str, f64)> {
    let pairs = (line.split(", ")).filter_map(|pass| pass.strip_suffix(" µs")?.split_once(' '));
    (pairs.filter_map(|(name, micros)| Some((name, micros.parse().ok()?)))).collect()
}
