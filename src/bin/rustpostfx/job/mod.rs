//! Runs the files of `filter` and `batch`: each in a worker process, and to an atomic output.

mod in_process;
mod partial;
mod paths;
mod permissions;
mod record;
mod report;
mod route;
mod settings;
mod supervisor;
mod worker;

use std::collections::VecDeque;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
pub use partial::write_atomically;
pub use paths::{Job, Plan, fingerprint, is_own_hidden_file, is_same_file};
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
        let mut file = report.begin(job);
        let outcome = match &job.size {
            Err(cause) => Status::Failed(cause.clone()).into(),
            _ if job.is_piped() => in_process::run(job, settings, |progress| file.show(progress)),
            _ if job.output.is_dir() => {
                Status::Failed(format!("Its output {:?} is a folder.", job.output)).into()
            }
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
