//! `rustpostfx batch`: filters files into a folder.

mod job;
mod partial;
mod plan;
mod report;
mod supervisor;
mod worker;

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use crate::effect::{self, Effect};
use crate::interrupt;
use crate::media::Media;
use crate::quality::Quality;
use crate::video::{EncoderRequest, Encoding};
use job::{Settings, Status};
use plan::Job;
use report::Report;
use supervisor::Supervisor;

/// How often the lock on an output that another run is writing is tried again.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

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

    /// From 1 for the smallest files to 100 for the best quality; the default shows no artefacts
    #[arg(short, long, value_name = "N", default_value_t = Quality::DEFAULT.0, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: u8,

    /// A codec such as h265, or a GStreamer encoder and its properties, such as "x264enc
    /// speed-preset=fast" [default: each video's own codec]
    #[arg(short, long, value_name = "NAME", value_parser = EncoderRequest::parse)]
    encoder: Option<EncoderRequest>,

    /// How many files are processed at once
    #[arg(short, long, value_name = "N", default_value = "2")]
    jobs: NonZero<u8>,

    /// Fail a file when it has made no progress for this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    stall_timeout: NonZero<u32>,

    /// Print a line of JSON for each file on standard output
    #[arg(long)]
    json: bool,

    #[arg(long = worker::FLAG, hide = true)]
    worker: bool,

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
                .is_none_or(EncoderRequest::follows_quality),
        "--quality does not apply to this --encoder. Give the encoder's own properties after its name."
    );
    let settings = Settings {
        effect: options.effect,
        encoding: Encoding {
            quality,
            request: options.encoder,
        },
        overwrite: options.overwrite,
    };
    interrupt::catch()?;
    if options.worker {
        return worker::run(&settings).map(|()| ExitCode::SUCCESS);
    }
    reject_misplaced_flags(&options.inputs)?;
    let plan = plan::make(&options.inputs, &options.output)?;
    let warnings = settings.effect.validate()?;

    let report = Report::new(&plan, &warnings, options.json);
    let queue = Mutex::new(plan.jobs.iter().map(|job| (job, false)).collect());
    let stall_timeout = Duration::from_secs(options.stall_timeout.get().into());
    let work = || work(&queue, &settings, Supervisor::new(stall_timeout), &report);
    thread::scope(|scope| {
        for _ in 1..plan.jobs.len().min(options.jobs.get().into()) {
            // If a thread cannot be spawned, the other threads take its share of the jobs.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    Ok(report.finish())
}

/// Refuses a missing input that looks like a mistyped flag. Otherwise the real inputs would get the
/// wrong effect, and the corrected command would skip them because their outputs exist.
fn reject_misplaced_flags(inputs: &[PathBuf]) -> Result<()> {
    let is_missing = |input: &&PathBuf| input.symlink_metadata().is_err();
    for input in inputs.iter().filter(is_missing) {
        let word = input.to_string_lossy();
        ensure!(
            Media::has_known_extension(input)
                || !(effect::looks_like_flag_or_value(&word)
                    || EncoderRequest::parse(&word).is_ok()
                    || word == "overwrite"),
            "There is no file {input:?}, and it looks like a flag or its value. Write flags as in \
             --mode box --region 1,2,3,4 --region 5,6,7,8 --invert-regions=false."
        );
    }
    Ok(())
}

/// Runs jobs until the queue is empty. A job's flag is set once it has waited for another run.
fn work(
    queue: &Mutex<VecDeque<(&Job, bool)>>,
    settings: &Settings,
    mut supervisor: Supervisor,
    report: &Report,
) {
    let next = || {
        queue
            .lock()
            .pop_front()
            .filter(|_| !interrupt::is_requested())
    };
    while let Some((job, has_waited)) = next() {
        let mut file = report.begin(job);
        let outcome = match &job.size {
            Err(cause) => Status::Failed(cause.clone()).into(),
            _ if job.output.is_dir() => {
                Status::Failed(format!("Its output {:?} is a folder.", job.output)).into()
            }
            _ if settings.must_skip(&job.output) => Status::Skipped.into(),
            _ => supervisor.run(job, |progress| file.show(progress)),
        };
        if let Status::Locked = outcome.status {
            if has_waited {
                thread::sleep(RETRY_INTERVAL);
            } else {
                file.report_waiting();
            }
            queue.lock().push_back((job, true));
        } else {
            file.end(outcome);
        }
    }
}
