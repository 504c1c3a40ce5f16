//! `rustpostfx batch`: filters files into a folder.

mod claim;
mod job;
mod plan;
mod report;

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use crate::effect::Effect;
use crate::interrupt;
use crate::quality::Quality;
use crate::video::{Encoding, Request};
use job::{Outcome, Recipe};
use plan::Job;
use report::Report;

/// How often a file that another run is writing is looked at.
const RETRY: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Options {
    /// Files, or folders with their subfolders: MP4, MOV, MKV, WebM, AVI, PNG and JPEG
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The folder for the results, which have the names of their inputs
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Replace results that exist, instead of skipping their inputs
    #[arg(long)]
    overwrite: bool,

    /// From 1 for the smallest files to 100 for the best picture; the default looks clean
    #[arg(short, long, value_name = "N", default_value_t = Quality::DEFAULT.0, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: u8,

    /// A codec such as h265, or a GStreamer encoder and its properties, such as "x264enc
    /// speed-preset=fast" [default: each video's own codec]
    #[arg(short, long, value_name = "NAME", value_parser = Request::parse)]
    encoder: Option<Request>,

    /// How many files are worked on at once
    #[arg(short, long, value_name = "N", default_value = "2")]
    jobs: NonZero<u8>,

    /// Give a file up when it has made no progress for this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    stall_timeout: NonZero<u32>,

    /// Print a line of JSON for each file on standard output
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    effect: Effect,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let quality = Quality(options.quality);
    ensure!(
        quality == Quality::DEFAULT
            || options
                .encoder
                .as_ref()
                .is_none_or(Request::follows_quality),
        "--quality does not apply to this --encoder. Give the encoder's own properties after its name."
    );
    let plan = plan::make(&options.inputs, &options.output)?;
    let _device = options.effect.hold_device()?;
    interrupt::catch()?;

    let report = Report::new(&plan, options.json);
    let recipe = Recipe {
        effect: options.effect,
        encoding: Encoding {
            quality,
            request: options.encoder,
        },
        overwrite: options.overwrite,
        stall_timeout: Duration::from_secs(options.stall_timeout.get().into()),
    };
    let queue = Mutex::new(plan.jobs.iter().map(|job| (job, false)).collect());
    thread::scope(|scope| {
        for _ in 0..options.jobs.get() {
            scope.spawn(|| work(&queue, &recipe, &report));
        }
    });
    Ok(report.finish())
}

/// Each job has with it whether it had to wait for another run.
fn work(queue: &Mutex<VecDeque<(&Job, bool)>>, recipe: &Recipe, report: &Report) {
    let next = || queue.lock().pop_front().filter(|_| !interrupt::has_come());
    while let Some((job, has_waited)) = next() {
        let mut progress = report.begin(job);
        match job::run(job, recipe, |monitor| progress.show(monitor)) {
            Some(Outcome { status, monitor }) => progress.end(&status, &monitor),
            None => {
                if has_waited {
                    thread::sleep(RETRY);
                } else {
                    progress.waits();
                }
                queue.lock().push_back((job, true));
            }
        }
    }
}
