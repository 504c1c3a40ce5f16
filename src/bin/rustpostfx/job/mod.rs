//! Runs the files of `filter` and `batch`: each in a worker process, and to an atomic output.
//!
//! A [`Plan`] lists the [`Job`]s, which all have the same [`RunSettings`]. In the process that the user
//! started, each thread of [`run`] takes jobs from a queue and has a [`Supervisor`], which sends them
//! to its `worker` and gives each outcome to the [`Report`]. In the worker, `execute` locks the
//! output, has `route` write a `partial` file, and renames that.

mod channel;
mod execute;
mod files;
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
mod supervisor;
mod worker;

use std::collections::VecDeque;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
pub use files::{check_output, fingerprint, is_own_hidden_file, is_same_file};
use outcome::Status;
use parking_lot::Mutex;
pub use partial::write_atomically;
pub use plan::{Job, Plan, STANDARD_STREAM};
use progress::JobBar;
pub use record::describe_settings;
use report::Report;
pub use settings::RunSettings;
use supervisor::Supervisor;
pub use worker::{FLAG as WORKER_FLAG, run as run_worker};

use crate::monitor::interrupt;

/// How often the lock on an output that another run is writing is tried again.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

struct Queued<'a> {
    job: &'a Job,
    /// Whether it has found its output locked before.
    has_waited: bool,
}

/// Runs `plan`, with up to `parallel` files at once.
pub fn run(plan: &Plan, settings: &RunSettings, parallel: usize) -> Result<ExitCode> {
    let warnings = settings.task.effect.validate()?;
    let report = Report::new(plan, warnings, settings.json);
    let queue = plan.jobs.iter().map(|job| Queued {
        job,
        has_waited: false,
    });
    let queue = Mutex::new(queue.collect());
    let threads = plan.jobs.len().min(parallel);
    let work = || {
        let supervisor = Supervisor::new(settings.stall_timeout, threads > 1);
        run_queue(&queue, supervisor, &report);
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If a thread cannot be spawned, the other threads take its share of the jobs.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    Ok(report.finish())
}

fn run_queue(queue: &Mutex<VecDeque<Queued>>, mut supervisor: Supervisor, report: &Report) {
    while !interrupt::is_requested() {
        let Some(mut queued) = queue.lock().pop_front() else {
            return;
        };
        let job = queued.job;
        let started = Instant::now();
        let mut bar = JobBar::new(&report.bars, job);
        let outcome = match job.refusal.clone() {
            None => supervisor.run(job, |progress| bar.show(progress)),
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
