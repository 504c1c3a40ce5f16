//! Frames that start and end on the GPU, beside GStreamer's GL filters and FFmpeg's Vulkan ones.

use crate::peers::{Job, cell, ffmpeg_resident};
use crate::player::Outcome;
use crate::report::{ROUNDS, head, median};
use crate::run::{self, Case, SIZES};

const JOBS: [(&str, &str, Job); 4] = [
    ("RGBA", "Gaussian, σ 2", Job::Gaussian(2)),
    ("RGBA", "Gaussian, σ 20", Job::Gaussian(20)),
    ("RGBA", "Sobel", Job::Sobel),
    ("NV12", "Gaussian, σ 2", Job::Gaussian(2)),
];

pub fn print() -> Outcome {
    head(&[
        "Frames/s",
        "rustpostfx",
        "Through a map",
        "GStreamer GL",
        "FFmpeg Vulkan",
        "Over GStreamer GL",
    ]);
    for (size_name, size) in SIZES {
        for (format, job_name, job) in JOBS {
            let rate = |filter: String| {
                let case = Case {
                    filter,
                    formats: [format; 2],
                    is_gl: true,
                    ..Case::new("", "").at(size)
                };
                run::round(&case).map(|round| round.frames_per_second)
            };
            let own = format!("rustpostfx name=fx {}", job.settings());
            // The blur has one small kernel, and both take only RGBA.
            let effect = if let Job::Sobel = job {
                "gleffects_sobel"
            } else {
                "gleffects_blur"
            };
            let round = |_| {
                Ok([
                    Some(rate(own.clone())?),
                    matches!(job, Job::Gaussian(2))
                        .then(|| rate(format!("{own} zero-copy=false")))
                        .transpose()?,
                    (format == "RGBA")
                        .then(|| rate(format!("{effect} name=fx")))
                        .transpose()?,
                    ffmpeg_resident(job, &format.to_lowercase(), size),
                ])
            };
            let rounds: Vec<_> = (0..ROUNDS).map(round).collect::<Outcome<_>>()?;
            let rates =
                [0, 1, 2, 3].map(|column| median(rounds.iter().filter_map(|round| round[column])));
            let cells = rates.map(|rate| cell(rate, 0)).join(" | ");
            println!(
                "| {size_name} {format}, {job_name} | {cells} | {} |",
                cell(rates[0] / rates[2], 1)
            );
        }
    }
    Ok(())
}
