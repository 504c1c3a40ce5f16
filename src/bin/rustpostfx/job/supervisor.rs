//! Sends each file to a worker process, and replaces a worker that dies or stalls.

use std::env;
use std::io::{self, PipeWriter};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use wait_timeout::ChildExt;

use super::channel::{Channel, receive, send};
use super::outcome::{Outcome, Status};
use super::partial::remove_leftovers;
use super::plan::Job;
use super::worker::{self, Event, Request, TICK};
use crate::monitor::{Progress, interrupt};

/// How long to wait for a killed worker, which cannot exit while its file system hangs.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);

/// Runs jobs one after the other.
pub struct Supervisor {
    /// It is reused for many files, since opening a GPU takes longer than filtering a photo.
    worker: Option<Worker>,
    stall_timeout: Duration,
    /// Whether other supervisors of this run compete for memory.
    is_parallel: bool,
}

impl Supervisor {
    pub fn new(stall_timeout: Duration, is_parallel: bool) -> Self {
        Self {
            worker: None,
            stall_timeout,
            is_parallel,
        }
    }

    /// `threads` is the job's share of the cores.
    pub fn run(&mut self, job: &Job, threads: u32, show: impl FnMut(Progress)) -> Outcome {
        self.try_run(job, threads, show).unwrap_or_else(|error| {
            remove_leftovers(&job.output);
            if interrupt::is_requested() {
                Status::Interrupted.into()
            } else {
                Status::from(error).into()
            }
        })
    }

    /// An error drops the worker, which kills it.
    fn try_run(
        &mut self,
        job: &Job,
        threads: u32,
        mut show: impl FnMut(Progress),
    ) -> Result<Outcome> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => Worker::start(job).context("The worker process cannot be started")?,
        };
        let mut request = job.clone();
        // A name such as /dev/stdin would mean another file to the programs that a worker starts.
        if cfg!(unix) && !job.reads_pipe() {
            request.input = job.input.canonicalize().unwrap_or(request.input);
        }
        // A dead worker is reported below, when its events end.
        let _ = send(
            &worker.requests,
            &Request::Filter {
                job: request,
                threads,
            },
        );

        // The program at the other end of a pipe may pause.
        let may_pause = job.reads_pipe() || job.writes_pipe();
        // Flushing a large file, once it is written, reports no progress.
        let mut is_written = false;
        // This counts ticks, because the clock keeps running while the program is suspended.
        let mut idle = Duration::ZERO;
        while may_pause || is_written || idle < self.stall_timeout {
            match worker.events.recv_timeout(TICK) {
                _ if interrupt::is_requested() && !is_written => bail!("The run was interrupted."),
                Ok(Event::Progress(progress)) => {
                    idle = Duration::ZERO;
                    show(progress);
                }
                Ok(Event::Written) => {
                    is_written = true;
                    let _ = send(&worker.requests, &Request::Commit);
                }
                Ok(Event::Finished(outcome)) => {
                    self.worker = Some(worker);
                    return Ok(outcome);
                }
                Err(RecvTimeoutError::Timeout) => idle += TICK,
                Err(RecvTimeoutError::Disconnected) => {
                    let status = worker.wait().context("The worker process hangs.")?;
                    let cause = self.cause_of(status);
                    bail!("The worker process exited ({status}). {cause}");
                }
            }
        }
        let seconds = self.stall_timeout.as_secs();
        bail!("The file stalled: nothing happened for {seconds} s.")
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    fn cause_of(&self, status: ExitStatus) -> String {
        let advice = if self.is_parallel {
            "; fewer --jobs need less"
        } else {
            ""
        };
        #[cfg(unix)]
        match std::os::unix::process::ExitStatusExt::signal(&status) {
            Some(libc::SIGXFSZ) => return "The output is past the file size limit.".into(),
            Some(libc::SIGXCPU) => return "It reached the limit on CPU time.".into(),
            Some(libc::SIGKILL) => {
                return format!("It was killed. CPU time or memory may have run out{advice}.");
            }
            _ => {}
        }
        format!("A codec may have crashed, or memory or file descriptors run out{advice}.")
    }
}

/// A worker process, which is killed on drop.
struct Worker {
    process: Child,
    requests: PipeWriter,
    events: Receiver<Event>,
}

impl Worker {
    /// Starts this program again, with the same arguments.
    fn start(job: &Job) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command
            .args(env::args_os().nth(1))
            .arg(format!("--{}", worker::FLAG))
            .args(env::args_os().skip(2));
        // What a library prints must not get between the lines of --json.
        if !job.writes_pipe() {
            command.stdout(Stdio::null());
        }
        let (process, channel) = Channel::spawn(&mut command)?;
        Ok(Self {
            process,
            requests: channel.writer,
            events: receive(channel.reader, || ())?,
        })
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
