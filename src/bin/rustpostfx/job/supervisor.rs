//! Sends each file to a worker process, and replaces a worker that dies or stalls.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, bail};
use wait_timeout::ChildExt;

use super::partial::remove_leftovers;
use super::paths::Job;
use super::settings::Status;
use super::worker;
use super::worker::{Event, Request, TICK};
use crate::monitor::{Progress, interrupt};

/// How long to wait for a killed worker, which cannot exit while its file system hangs.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Outcome {
    pub status: Status,
    pub progress: Progress,
    pub warnings: Vec<crate::monitor::Warning>,
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        Self {
            status,
            progress: Progress::default(),
            warnings: Vec::new(),
        }
    }
}

pub struct Supervisor {
    /// The worker is reused for many files, since opening a GPU takes longer than filtering a
    /// photo.
    worker: Option<Worker>,
    stall_timeout: Duration,
}

impl Supervisor {
    pub fn new(stall_timeout: Duration) -> Self {
        Self {
            worker: None,
            stall_timeout,
        }
    }

    pub fn run(&mut self, job: &Job, show: impl FnMut(Progress)) -> Outcome {
        let outcome = self
            .worker
            .take()
            .map_or_else(Worker::start, Ok)
            .and_then(|mut worker| {
                let outcome = worker.filter(job, self.stall_timeout, show)?;
                self.worker = Some(worker);
                Ok(outcome)
            });
        outcome.unwrap_or_else(|error| {
            remove_leftovers(&job.output);
            match interrupt::is_requested() {
                true => Status::Interrupted.into(),
                false => Status::from(error).into(),
            }
        })
    }
}

/// A worker process, which is killed on drop.
struct Worker {
    process: Child,
    requests: ChildStdin,
    events: Receiver<Event>,
}

impl Worker {
    fn start() -> Result<Self> {
        const FAILED: &str = "The worker process cannot be started";
        let mut process = Command::new(env::current_exe().context(FAILED)?)
            .args(env::args_os().nth(1))
            .arg(format!("--{}", worker::FLAG))
            .args(env::args_os().skip(2))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context(FAILED)?;
        let (requests, output) =
            (process.stdin.take().zip(process.stdout.take())).context(FAILED)?;
        let (sender, events) = mpsc::channel();
        let worker = Self {
            process,
            requests,
            events,
        };
        let read = move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let _ = serde_json::from_slice(&line).map(|event| sender.send(event));
            }
        };
        thread::Builder::new().spawn(read).context(FAILED)?;
        Ok(worker)
    }

    /// Filters one file. After an error the worker must not be reused.
    fn filter(
        &mut self,
        job: &Job,
        stall_timeout: Duration,
        mut show: impl FnMut(Progress),
    ) -> Result<Outcome> {
        // A name such as /dev/stdin would mean another file in the worker process.
        let real = job.input.canonicalize().ok().filter(|_| cfg!(unix));
        let mut job = job.clone();
        job.input = real.unwrap_or(job.input);
        // A dead worker is reported below, when its event channel disconnects.
        let _ = worker::send(&mut self.requests, &Request::Filter(job));
        // Idle time is counted in ticks, because the clock keeps running while the program is
        // suspended. Once the output is written there is no timeout, since flushing a large file
        // reports no progress.
        let (mut idle, mut is_written) = (Duration::ZERO, false);
        while is_written || idle < stall_timeout {
            match self.events.recv_timeout(TICK) {
                _ if interrupt::is_requested() && !is_written => bail!("The run was interrupted."),
                Ok(Event::Progress(progress)) => {
                    idle = Duration::ZERO;
                    show(progress);
                }
                Ok(Event::Written) => {
                    is_written = true;
                    let _ = worker::send(&mut self.requests, &Request::Commit);
                }
                Ok(Event::Finished(status, progress, warnings)) => {
                    return Ok(Outcome {
                        status,
                        progress,
                        warnings,
                    });
                }
                Err(RecvTimeoutError::Timeout) => idle += TICK,
                Err(RecvTimeoutError::Disconnected) => {
                    let status = self.wait().map(|status| format!(" ({status})"));
                    return Err(anyhow!(
                        "The worker process exited{}. A codec may have crashed, or memory or file descriptors run out; fewer --jobs need less.",
                        status.unwrap_or_default()
                    ));
                }
            }
        }
        Err(anyhow!(
            "The file stalled: nothing happened for {} s.",
            stall_timeout.as_secs()
        ))
    }

    fn wait(&mut self) -> Option<ExitStatus> {
        self.process.wait_timeout(KILL_TIMEOUT).ok()?
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        self.wait();
    }
}
