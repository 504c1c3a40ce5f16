//! The Rust interface beside the element, each with one frame at a time.

use std::time::{Duration, Instant};

use gstrustpostfx::{Filter, Format, FrameInfo, Mode, Settings};

use crate::player::Outcome;
use crate::report::{comparison_row, head, medians};
use crate::run::{self, Case, HD, ROUND, UHD, WARM_UP};

struct Row {
    name: &'static str,
    format: (Format, &'static str),
    size: (u32, u32),
    properties: &'static str,
    change: fn(&mut Settings),
}

const BLUR: Row = Row {
    name: "σ 2, 1080p NV12",
    format: (Format::Nv12, "NV12"),
    size: HD,
    properties: "sigma=2",
    change: |settings| settings.sigma = 2.0,
};

const ROWS: [Row; 5] = [
    BLUR,
    Row {
        name: "σ 20, 1080p NV12",
        properties: "sigma=20",
        change: |settings| settings.sigma = 20.0,
        ..BLUR
    },
    Row {
        name: "Sobel, 1080p NV12",
        properties: "mode=sobel",
        change: |settings| settings.mode = Mode::Sobel,
        ..BLUR
    },
    Row {
        name: "σ 2, 4K NV12",
        size: UHD,
        ..BLUR
    },
    Row {
        name: "σ 2, 451×300 RGB",
        format: (Format::Rgb, "RGB"),
        size: (451, 300),
        ..BLUR
    },
];

pub fn print() -> Outcome {
    for backend in ["cpu", "gpu"] {
        let title = format!("Frames/s, `backend={backend}`");
        head(&[&title, "Slices", "Element", "Ratio"]);
        for row in &ROWS {
            let properties = format!("backend={backend} frames-in-flight=1 {}", row.properties);
            let case = Case {
                formats: [row.format.1; 2],
                ..Case::new(row.name, &properties).at(row.size)
            };
            let rates = medians(|| {
                let element = run::round(&case)?.frames_per_second;
                Ok([Some(rate(row, backend)?), Some(element)])
            })?;
            comparison_row(row.name, &rates, &rates[1..]);
        }
        println!();
    }
    Ok(())
}

fn rate(row: &Row, backend: &str) -> Outcome<f64> {
    let info = FrameInfo::new(row.format.0, row.size.0, row.size.1)?;
    let mut settings = Settings::default();
    (row.change)(&mut settings);
    let mut filter = match backend {
        "gpu" => Filter::on_gpu(&info, settings)?,
        _ => Filter::on_cpu(&info, settings)?,
    };
    let mut input = vec![0; info.bytes()];
    fastrand::fill(&mut input);
    let mut output = vec![0; info.bytes()];
    let mut rate_over = |time: Duration| -> Outcome<f64> {
        let start = Instant::now();
        let mut frames = 0.0;
        while start.elapsed() < time {
            filter.apply(&input, &mut output)?;
            frames += 1.0;
        }
        Ok(frames / start.elapsed().as_secs_f64())
    };
    rate_over(WARM_UP)?;
    rate_over(ROUND)
}
