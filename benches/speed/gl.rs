//! Frames that start and end on the GPU, beside GStreamer's GL filters and FFmpeg's Vulkan ones.

use crate::peers::{Job, ffmpeg_resident};
use crate::player::Outcome;
use crate::report::{comparison_row, head, medians};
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
            let rates = medians(|| {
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
            })?;
            let name = format!("{size_name} {format}, {job_name}");
            comparison_row(&name, &rates, &[rates[2]]);
        }
    }
    Ok(())
}
