//! Runs a job that uses standard input or output, which a worker process needs for its messages.
//! There is no stall timeout, since the program at a pipe's other end may pause.

use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::ensure;

use super::paths::Job;
use super::settings::{Settings, Status};
use super::supervisor::Outcome;
use super::worker::TICK;
use crate::monitor::{Monitor, Progress, interrupt};

pub fn run(job: &Job, settings: &Settings, mut show: impl FnMut(Progress)) -> Outcome {
    let (monitor, (sender, receiver)) = (Arc::<Monitor>::default(), mpsc::channel());
    let shared = (job.clone(), settings.clone(), monitor.clone());
    let spawned = thread::Builder::new().spawn(move || {
        let (job, settings, monitor) = shared;
        let confirm = || {
            ensure!(!interrupt::is_requested(), "The run was interrupted.");
            Ok(())
        };
        let _ = sender.send(settings.run(&job, &monitor, confirm));
    });
    if let Err(error) = spawned {
        return Status::from(anyhow::Error::from(error)).into();
    }
    let status = loop {
        match receiver.recv_timeout(TICK) {
            Ok(Ok(status)) => break status,
            // The thread may be blocked in a pipe, and ends with the process.
            _ if interrupt::is_requested() => {
                break Status::Interrupted;
            }
            Ok(Err(error)) => break error.into(),
            Err(mpsc::RecvTimeoutError::Timeout) => show(monitor.progress()),
            Err(error) => break anyhow::Error::from(error).into(),
        }
    };
    let (progress, warnings) = monitor.take();
    Outcome {
        status,
        progress,
        warnings,
    }
}
