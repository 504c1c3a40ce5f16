//! Runs the files of `filter` and `batch`: each in a worker process, and to an atomic output.

mod in_process;
mod partial;
mod paths;
mod permissions;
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
use parking_lot::Mutex;
pub use partial::write_atomically;
pub use paths::{Job, Plan, check_output, fingerprint, is_own_hidden_file, is_same_file};
use progress::JobBar;
pub use record::describe_settings;
use report::Report;
pub use settings::Settings;
use settings::Status;
use supervisor::Supervisor;
pub use worker::{FLAG as WORKER_FLAG, run as run_worker};

use crate::monitor::interrupt;

/// How often the lock on an output that another run is writing is tried again.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `plan`, with up to `parallel` files at once.
pub fn run(plan: &Plan, settings: &Settings, parallel: usize) -> Result<ExitCode> {
    let warnings = settings.task.effect.validate()?;
    let report = Report::new(plan, warnings, settings.json);
    let queue = Mutex::new(plan.jobs.iter().map(|job| (job, false)).collect());
    let work = || {
        work(
            &queue,
            settings,
            Supervisor::new(settings.stall_timeout),
            &report,
        )
    };
    thread::scope(|scope| {
        for _ in 1..plan.jobs.len().min(parallel) {
            // If a thread cannot be spawned, the other threads take its share of the jobs.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    Ok(report.finish())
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
        let started = Instant::now();
        let mut bar = JobBar::new(&report.bars, job);
        let show = |progress| bar.show(progress);
        let outcome = match job.size.clone() {
            Err(cause) => Status::Failed { cause }.into(),
            _ if job.reads_pipe() || job.writes_pipe() => in_process::run(job, settings, show),
            _ => supervisor.run(job, show),
        };
        if let Status::Locked = outcome.status {
            if has_waited {
                thread::sleep(RETRY_INTERVAL);
            } else {
                let name = paths::printable(&job.input);
                report.bars.print(format!(
                    "{name}: waiting for another run that is writing its output"
                ));
            }
            queue.lock().push_back((job, true));
        } else {
            bar.finish();
            report.add(job, &outcome, started.elapsed());
        }
    }
}
