//! The worker process, which filters files one at a time for the process that the user started.
//!
//! GLib and Rust abort when memory or descriptors run out, and a decoder may crash or stall. In a
//! separate process, that fails only one file. The two processes exchange lines of JSON.

use std::io::Write;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::paths::Job;
use super::settings::{Settings, Status};
use crate::monitor::{Monitor, Progress};

/// The hidden flag that makes `filter` or `batch` a worker.
pub const FLAG: &str = "worker";
pub const TICK: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
pub enum Request {
    Filter(Job),
    /// The answer to [`Event::Written`].
    Commit,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Progress(Progress),
    /// The output is written, and the worker waits for permission to rename it. A suspended or
    /// interrupted run must not produce outputs.
    Written,
    /// The file's status, final progress and warnings.
    Finished(Status, Progress, Vec<crate::monitor::Warning>),
}

pub fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    // The first line break ends whatever a library may have printed.
    pipe.write_all(format!("\n{}\n", serde_json::to_string(message)?).as_bytes())?;
    pipe.flush()
}

pub fn run(settings: &Settings) -> Result<()> {
    let (sender, requests) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            if let Ok(request) = serde_json::from_str::<Request>(&line) {
                let _ = sender.send(request);
            }
        }
        // The parent has finished or was killed. Exit handlers are skipped, because some GPU
        // drivers crash in them.
        signal_hook::low_level::exit(0);
    })?;
    let monitor = Arc::<Monitor>::default();
    let watched = monitor.clone();
    thread::Builder::new().spawn(move || {
        let mut heartbeats = 0;
        loop {
            thread::sleep(TICK);
            if std::mem::replace(&mut heartbeats, watched.heartbeats()) != heartbeats {
                let _ = send(io::stdout().lock(), &Event::Progress(watched.progress()));
            }
        }
    })?;

    while let Ok(Request::Filter(job)) = requests.recv() {
        let confirm = || {
            send(io::stdout(), &Event::Written)?;
            requests.recv().map(drop).context("The run has ended.")
        };
        let status = (settings.run(&job, &monitor, confirm)).unwrap_or_else(Status::from);
        // Standard output is locked first, so that no progress event of this file follows its
        // result.
        let pipe = io::stdout().lock();
        let (progress, warnings) = monitor.take();
        send(pipe, &Event::Finished(status, progress, warnings))?;
    }
    Ok(())
}
