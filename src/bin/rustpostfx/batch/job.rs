//! Filters one file on a thread of its own, so that a stalled one can be left behind.

use std::fs::File;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use super::claim::Claim;
use super::plan::Job;
use crate::effect::Effect;
use crate::file::Source;
use crate::interrupt;
use crate::media::Media;
use crate::monitor::Monitor;
use crate::video::{self, Encoding};

const TICK: Duration = Duration::from_millis(50);
/// How long a thread that was told to stop is waited for.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Recipe {
    pub effect: Effect,
    pub encoding: Encoding,
    pub overwrite: bool,
    pub stall_timeout: Duration,
}

pub enum Status {
    Done,
    Skipped,
    Interrupted,
    Failed(anyhow::Error),
}

pub struct Outcome {
    pub status: Status,
    pub monitor: Arc<Monitor>,
}

/// `None` while another run is writing the same output.
pub fn run(job: &Job, recipe: &Recipe, show: impl FnMut(&Monitor)) -> Option<Outcome> {
    let monitor = Arc::<Monitor>::default();
    let status = attempt(job, recipe, &monitor, show)
        .transpose()?
        .unwrap_or_else(Status::Failed);
    Some(Outcome { status, monitor })
}

fn attempt(
    job: &Job,
    recipe: &Recipe,
    monitor: &Arc<Monitor>,
    show: impl FnMut(&Monitor),
) -> Result<Option<Status>> {
    job.size.clone().map_err(|cause| anyhow!(cause))?;
    ensure!(
        !job.output.is_dir(),
        "Its output {:?} is a folder.",
        job.output
    );
    let is_in_the_way = || !recipe.overwrite && job.output.exists();
    if is_in_the_way() {
        return Ok(Some(Status::Skipped));
    }
    let Some(claim) = Claim::take(&job.output)? else {
        return Ok(None);
    };
    // Another run may have finished it just before the claim.
    if is_in_the_way() {
        return Ok(Some(Status::Skipped));
    }
    let source = Source {
        path: job.input.clone(),
        monitor: monitor.clone(),
    };
    Ok(Some(
        match supervise(source, recipe, claim.file()?, show)? {
            Status::Done if is_in_the_way() => Status::Skipped,
            Status::Done => claim.complete(&job.output).map(|()| Status::Done)?,
            other => other,
        },
    ))
}

fn supervise(
    source: Source,
    recipe: &Recipe,
    output: File,
    mut show: impl FnMut(&Monitor),
) -> Result<Status> {
    let (sender, result) = mpsc::channel();
    let (monitor, its_recipe) = (source.monitor.clone(), recipe.clone());
    thread::Builder::new().spawn(move || sender.send(filter(source, &its_recipe, output)))?;
    // Counted in ticks, because the clock runs on while the program is suspended.
    let (mut beats, mut silence) = (0, Duration::ZERO);
    while silence < recipe.stall_timeout && !interrupt::has_come() {
        match result.recv_timeout(TICK) {
            Ok(result) => return result.map(|()| Status::Done),
            Err(RecvTimeoutError::Disconnected) => {
                bail!("The work ended with a fault of rustpostfx. Please report it.")
            }
            Err(RecvTimeoutError::Timeout) => show(&monitor),
        }
        let before = std::mem::replace(&mut beats, monitor.beats());
        silence = if beats == before {
            silence + TICK
        } else {
            Duration::ZERO
        };
    }
    monitor.abandon();
    let _ = result.recv_timeout(GRACE);
    ensure!(
        interrupt::has_come(),
        "The file stalled: nothing happened for {} s.",
        recipe.stall_timeout.as_secs()
    );
    Ok(Status::Interrupted)
}

fn filter(
    source: Source,
    Recipe {
        effect, encoding, ..
    }: &Recipe,
    output: File,
) -> Result<()> {
    match Media::of(&source.path)? {
        Media::Film(container) => video::filter(source, container, effect, encoding, output),
        Media::Still(still) => still.filter(&source, effect, encoding.quality, output),
    }
}
