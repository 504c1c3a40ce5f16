//! The same jobs on NV12 in FFmpeg, OpenCV and GStreamer's GL filters.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::chart;
use crate::player::Outcome;
use crate::report::{comparison_row, head, medians};
use crate::run::{self, Case, SIZES};

#[derive(Clone, Copy)]
pub enum Job {
    Gaussian(u32),
    Box(u32),
    Sobel,
}

impl Job {
    pub fn settings(self) -> String {
        match self {
            Job::Gaussian(sigma) => format!("sigma={sigma}"),
            Job::Box(radius) => format!("mode=box radius={radius}"),
            Job::Sobel => "mode=sobel".into(),
        }
    }

    fn vulkan_filter(self) -> Option<String> {
        match self {
            Job::Gaussian(sigma) => {
                Some(format!("gblur_vulkan=sigma={sigma}:size={}", 6 * sigma + 1))
            }
            Job::Box(radius) => Some(format!("avgblur_vulkan=sizeX={radius}:sizeY={radius}")),
            Job::Sobel => None,
        }
    }
}

const ON_VULKAN: &[&str] = &["-init_hw_device", "vulkan"];

/// Repeats one frame for ever.
const REPEAT: &str = "loop=-1:1";

const JOBS: [(&str, Job); 5] = [
    ("Gaussian, σ 2", Job::Gaussian(2)),
    ("Gaussian, σ 8", Job::Gaussian(8)),
    ("Gaussian, σ 20", Job::Gaussian(20)),
    ("Box, radius 8", Job::Box(8)),
    ("Sobel", Job::Sobel),
];

/// Frames per second, unless the contender lacks the job, is not installed, or fails.
type Measure = fn(Job, (u32, u32)) -> Option<f64>;

const CONTENDERS: [(&str, Measure); 5] = [
    ("rustpostfx", rustpostfx),
    ("FFmpeg Vulkan", ffmpeg_vulkan),
    ("FFmpeg CPU", ffmpeg_cpu),
    ("OpenCV", opencv),
    ("GStreamer GL", gstreamer_gl),
];

pub fn print() -> Outcome {
    let names = CONTENDERS.map(|(name, _)| name);
    head(&[&["Frames/s"], &names[..], &["Over the fastest peer"]].concat());
    let mut groups = Vec::new();
    for (size_name, size) in SIZES {
        for (job_name, job) in JOBS {
            let rates = medians(|| match CONTENDERS.map(|(_, measure)| measure(job, size)) {
                [None, ..] => Err(format!("rustpostfx failed at {size_name}, {job_name}").into()),
                round => Ok(round),
            })?;
            comparison_row(&format!("{size_name}, {job_name}"), &rates, &rates[1..]);
            if size == run::HD {
                groups.push((job_name, rates.to_vec()));
            }
        }
    }
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/peers.svg");
    let title = "Frames per second: 1080p NV12, from system memory to system memory";
    std::fs::create_dir_all(env!("CARGO_TARGET_TMPDIR"))?;
    std::fs::write(path, chart::bars(title, &names, &groups))?;
    println!("\nAn empty cell is a peer that lacks the job, or did not run. The chart is {path}");
    Ok(())
}

fn rustpostfx(job: Job, size: (u32, u32)) -> Option<f64> {
    let round = run::round(&Case::new("", &job.settings()).at(size));
    Some(round.ok()?.frames_per_second)
}

fn gstreamer_gl(job: Job, size: (u32, u32)) -> Option<f64> {
    let effect = match job {
        // Its blur has one small kernel.
        Job::Gaussian(2) => "gleffects_blur",
        Job::Sobel => "gleffects_sobel",
        _ => return None,
    };
    let case = Case {
        filter: format!(
            "glupload name=fx ! glcolorconvert ! {effect} ! glcolorconvert ! gldownload"
        ),
        ..Case::new("", "").at(size)
    };
    Some(run::round(&case).ok()?.frames_per_second)
}

fn ffmpeg_vulkan(job: Job, size: (u32, u32)) -> Option<f64> {
    let chain = format!(
        "{REPEAT},hwupload,{},hwdownload,format=nv12",
        job.vulkan_filter()?
    );
    ffmpeg(ON_VULKAN, "nv12", size, &chain)
}

/// One frame is uploaded, and nothing reads the results or waits for them.
pub fn ffmpeg_resident(job: Job, format: &str, size: (u32, u32)) -> Option<f64> {
    ffmpeg(
        ON_VULKAN,
        format,
        size,
        &format!("hwupload,{REPEAT},{}", job.vulkan_filter()?),
    )
}

fn ffmpeg_cpu(job: Job, size: (u32, u32)) -> Option<f64> {
    let filter = match job {
        Job::Gaussian(sigma) => format!("gblur=sigma={sigma}"),
        Job::Box(radius) => format!("avgblur=sizeX={radius}"),
        Job::Sobel => "sobel".into(),
    };
    ffmpeg_filter(&filter, size)
}

pub fn ffmpeg_filter(filter: &str, size: (u32, u32)) -> Option<f64> {
    // These filters take only planar YUV, so they are spared a conversion.
    ffmpeg(
        &[],
        "yuv420p",
        size,
        &format!("{REPEAT},{filter},format=yuv420p"),
    )
}

/// The rate between two of its reports, which leaves out its start and a warm-up.
fn ffmpeg(options: &[&str], format: &str, size: (u32, u32), chain: &str) -> Option<f64> {
    let (width, height) = size;
    let noise = format!("testsrc2=s={width}x{height},format={format},noise=alls=60");
    let graph = format!("{noise},format={format},{chain}");
    let mut child = Command::new("ffmpeg")
        .args("-nostdin -v quiet -progress - -stats_period 0.25 -timelimit 60".split(' '))
        .args(options)
        .args(["-filter_complex", &graph, "-f", "null", "-"])
        .stdout(Stdio::piped())
        .spawn()
        .ok()?;
    let lines = BufReader::new(child.stdout.take()?).lines();
    let reports: Vec<(f64, Instant)> = (lines.map_while(Result::ok))
        .filter_map(|line| Some((line.strip_prefix("frame=")?.parse().ok()?, Instant::now())))
        .skip_while(|&(frames, _)| frames < 10.0)
        .skip(1)
        .take(3)
        .collect();
    child.kill().and_then(|()| child.wait()).ok()?;
    let (first, last) = (reports.first()?, reports.get(2)?);
    Some((last.0 - first.0) / (last.1 - first.1).as_secs_f64())
}

fn opencv(job: Job, size: (u32, u32)) -> Option<f64> {
    let (kind, amount) = match job {
        Job::Gaussian(sigma) => ("gaussian", sigma),
        Job::Box(radius) => ("box", radius),
        Job::Sobel => return None,
    };
    opencv_filter(kind, amount, size)
}

pub fn opencv_filter(kind: &str, amount: u32, (width, height): (u32, u32)) -> Option<f64> {
    let output = Command::new("python3")
        .args(["-c", include_str!("opencv.py"), kind])
        .args([amount, width, height].map(|number| number.to_string()))
        .output();
    let printed = String::from_utf8(output.ok()?.stdout).ok()?;
    printed.trim().parse().ok()
}
