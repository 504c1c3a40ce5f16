//! Runs the files of `filter` and `batch`: each in a worker process, and to an atomic output.
//!
//! A [`Plan`] lists the [`Job`]s, which all have the same [`RunSettings`]. In the process that the user
//! started, each thread of [`run`] takes jobs from a queue and has a [`Supervisor`], which sends them
//! to its `worker` and gives each outcome to the [`Report`]. In the worker, `execute` locks the
//! output, has `route` write a `partial` file, and renames that. [`Sharing`] says how many threads
//! there are, and which jobs each may take.

mod channel;
mod execute;
mod files;
mod memory;
mod outcome;
mod partial;
mod permissions;
mod photo;
mod plan;
mod progress;
mod record;
mod report;
mod route;
mod settings;
mod sharing;
mod supervisor;
mod worker;

use std::collections::VecDeque;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
pub use files::{
    check_keeps_input, check_output, check_side_output, fingerprint, is_own_hidden_file,
    is_same_file,
};
use outcome::Status;
use parking_lot::Mutex;
pub use partial::write_atomically;
pub use plan::{Job, Plan, STANDARD_STREAM};
use progress::JobBar;
pub use record::describe_settings;
use report::Report;
pub use settings::RunSettings;
use sharing::{JobCounts, Machine, Sharing};
use supervisor::Supervisor;
pub use worker::{FLAG as WORKER_FLAG, run as run_worker};

use crate::monitor::interrupt;

/// How many files run at once on a GPU that the flags name. Each worker opens it, and a file fails
/// if its memory runs out.
const JOBS_ON_NAMED_GPU: usize = 2;
/// How often the lock on an output that another run is writing is tried again.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

struct Queued<'a> {
    job: &'a Job,
    is_light: bool,
    /// Whether it has found its output locked before.
    has_waited: bool,
}

/// What the threads of a run share.
struct Run<'a> {
    queue: Mutex<VecDeque<Queued<'a>>>,
    sharing: Sharing,
    /// Of all inputs.
    bytes: u64,
    stall_timeout: Duration,
    report: &'a Report<'a>,
}

/// Runs `plan`, with the `requested` number of files at once, or as many as suit the machine.
pub fn run(plan: &Plan, settings: &RunSettings, requested: Option<usize>) -> Result<ExitCode> {
    let warnings = settings.task.stack.validate()?;
    let report = Report::new(plan, warnings, settings.json);
    let queue = VecDeque::from_iter(plan.jobs.iter().map(|job| Queued {
        job,
        is_light: sharing::is_light(job, settings),
        has_waited: false,
    }));
    let light = queue.iter().filter(|queued| queued.is_light).count();
    let heavy = queue.len() - light;
    let names_gpu = settings.task.stack.names_gpu();
    let requested = requested.or(names_gpu.then_some(JOBS_ON_NAMED_GPU));
    let run = &Run {
        queue: Mutex::new(queue),
        sharing: Sharing::new(Machine::this(), JobCounts { light, heavy }, requested),
        bytes: plan.jobs.iter().map(|job| job.bytes).sum(),
        stall_timeout: settings.stall_timeout,
        report: &report,
    };
    thread::scope(|scope| {
        for index in 1..run.sharing.workers {
            let work = move || run_queue(run, index < run.sharing.heavy_workers);
            // If a thread cannot be spawned, the other threads take its share of the jobs.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        run_queue(run, true);
    });
    Ok(report.finish())
}

fn run_queue(run: &Run, takes_heavy_jobs: bool) {
    let Run {
        queue,
        sharing,
        report,
        ..
    } = run;
    let mut supervisor = Supervisor::new(run.stall_timeout, sharing.workers > 1);
    let take_next = || {
        let mut queue = queue.lock();
        let suits = |queued: &Queued| takes_heavy_jobs || queued.is_light;
        let index = queue.iter().position(suits)?;
        queue.remove(index)
    };
    while !interrupt::is_requested() {
        let Some(mut queued) = take_next() else {
            return;
        };
        let job = queued.job;
        let threads = sharing.threads(queued.is_light, job.bytes as f64 / run.bytes.max(1) as f64);
        let started = Instant::now();
        let mut bar = JobBar::new(&report.bars, job);
        let outcome = match job.refusal.clone() {
            None => supervisor.run(job, threads, |progress| bar.show(progress)),
            Some(cause) => Status::Failed { cause }.into(),
        };
        if let Status::Locked = outcome.status {
            if queued.has_waited {
                thread::sleep(RETRY_INTERVAL);
            } else {
                report.say_waiting(job);
            }
            queued.has_waited = true;
            queue.lock().push_back(queued);
        } else {
            bar.finish();
            report.add(job, &outcome, started.elapsed());
        }
    }
}
