//! The worker process, which filters files one at a time for the process that the user started.
//!
//! GLib and Rust abort when memory or descriptors run out, and a decoder may crash or stall. In a
//! separate process, that fails only one file. The worker answers each [`Request`] with [`Event`]s.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::channel::{Channel, receive, send};
use super::execute;
use super::outcome::{Outcome, Status};
use super::plan::Job;
use super::settings::RunSettings;
use crate::effect::Stack;
use crate::monitor::{Monitor, Progress};

/// The hidden flag that makes `filter` or `batch` a worker.
pub const FLAG: &str = "worker";
/// How often a worker that is active sends its progress.
pub const TICK: Duration = Duration::from_millis(50);

/// A message to the worker.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Filter {
        job: Job,
        threads: u32,
    },
    /// The answer to [`Event::Written`].
    Commit,
}

/// A message from the worker.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Progress(Progress),
    /// The output is written, and the worker waits for permission to rename it. A suspended or
    /// interrupted run must not produce outputs.
    Written,
    Finished(Outcome),
}

pub fn run(mut settings: RunSettings) -> Result<()> {
    let channel = Channel::inherited()?;
    // Exit handlers are skipped, because some GPU drivers crash in them.
    let requests = receive(channel.reader, || signal_hook::low_level::exit(0))?;
    let events = Arc::new(Mutex::new(channel.writer));
    let monitor = Arc::<Monitor>::default();
    thread::Builder::new().spawn({
        let events = events.clone();
        let monitor = monitor.clone();
        move || {
            let mut heartbeats = 0;
            loop {
                thread::sleep(TICK);
                if monitor.heartbeats() != heartbeats {
                    heartbeats = monitor.heartbeats();
                    let _ = send(&events.lock(), &Event::Progress(monitor.progress()));
                }
            }
        }
    })?;

    while let Ok(Request::Filter { job, threads }) = requests.recv() {
        settings.task.stack.thread_share = threads;
        let confirm = || {
            send(&events.lock(), &Event::Written)?;
            requests.recv().map(drop).context("The run has ended.")
        };
        let status = read_box_files(&job, &mut settings.task.stack)
            .and_then(|()| execute::run(&job, &settings, &monitor, confirm))
            .unwrap_or_else(Status::from);
        // The pipe is locked first, so that no progress of this file follows its outcome.
        let pipe = events.lock();
        let (progress, warnings) = monitor.take();
        let outcome = Outcome {
            status,
            progress,
            warnings,
        };
        send(&pipe, &Event::Finished(outcome))?;
    }
    Ok(())
}

/// Gives each effect the job's box file, which it reads unless the last job had the same.
fn read_box_files(job: &Job, stack: &mut Stack) -> Result<()> {
    for (effect, path) in stack.effects.iter_mut().zip(&job.box_files) {
        let path = path.as_ref().map(PathBuf::from);
        if effect.tracks.is_none() || effect.box_path != path {
            effect.tracks = None;
            effect.box_path = path;
            effect.read_boxes()?;
        }
    }
    Ok(())
}
