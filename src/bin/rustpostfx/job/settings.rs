//! Filters one file, and renames the result to the output only if it is complete.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use remux::file::{READING, WRITING};
use serde::{Deserialize, Serialize};

use super::partial::{PartialFile, remove_leftovers};
use super::paths::{Job, check_output};
use super::record::Record;
use super::{record, route};
use crate::faces::Search;
use crate::monitor::Monitor;
use crate::transcode::Destination;
use crate::transcode::video::Task;

#[derive(Clone)]
pub struct Settings {
    pub task: Task,
    pub faces: Option<Search>,
    pub overwrite: bool,
    pub salvage: bool,
    pub strip_metadata: bool,
    pub keep_location: bool,
    pub stall_timeout: Duration,
    pub json: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Status {
    Done,
    Skipped,
    /// Another run is writing the same output.
    Locked,
    Interrupted,
    Failed {
        cause: String,
    },
}

impl From<anyhow::Error> for Status {
    fn from(error: anyhow::Error) -> Self {
        let cause = format!("{error:#}");
        Self::Failed { cause }
    }
}

impl Settings {
    /// Whether the job's output is there already. Fails if another file has its name.
    fn is_up_to_date(&self, job: &Job, monitor: &Monitor) -> Result<bool> {
        check_output(&job.output)?;
        if self.overwrite || !job.output.exists() {
            return Ok(false);
        }
        record::check(job, monitor).map(|()| true)
    }

    /// Calls `confirm` just before the rename. If that fails, the finished output is discarded.
    pub fn run(
        &self,
        job: &Job,
        monitor: &Arc<Monitor>,
        confirm: impl FnOnce() -> Result<()>,
    ) -> Result<Status> {
        let ([is_input_piped, is_output_piped], output) = (job.pipes(), &job.output);
        if is_output_piped {
            return route::run(job, self, monitor, Destination::StandardOutput)
                .map(|()| Status::Done);
        }
        if self.is_up_to_date(job, monitor)? {
            remove_leftovers(output);
            return Ok(Status::Skipped);
        }
        let input = (!is_input_piped).then_some(job.input.as_path());
        let Some(partial) = PartialFile::create(output, input)? else {
            return Ok(Status::Locked);
        };
        // Another run may have finished the output just before the lock was taken.
        if self.is_up_to_date(job, monitor)? {
            return Ok(Status::Skipped);
        }
        let version = || input.map(version_of).transpose();
        let before = version()?;
        let destination = Destination::File {
            file: partial.file(),
            path: partial.path(),
        };
        let outcome = route::run(job, self, monitor, destination)
            .and_then(|()| Record::of(job, partial.file(), monitor));
        if outcome.is_ok() {
            confirm()?;
            // A full disk may be reported only now, and after a power cut the output must not exist
            // without its data.
            partial.file().sync_all().context(WRITING)?;
        }
        // This is checked before `outcome`, since a changing input is the cause of most errors in
        // it.
        ensure!(
            version()? == before,
            "The file changed while it was being read. If it is still being written, run again when it is complete."
        );
        let record = outcome?;
        if self.is_up_to_date(job, monitor)? {
            return Ok(Status::Skipped);
        }
        // The record comes first, so that no output is ever without one.
        if let Some(record) = record {
            record.write(job)?;
        }
        partial.commit(output).map(|()| Status::Done)
    }
}

/// Returns a value that changes when the file is written to or replaced.
fn version_of(path: &Path) -> Result<(same_file::Handle, u64, Option<SystemTime>, [i64; 2])> {
    let (handle, metadata) = (
        same_file::Handle::from_path(path).context(READING)?,
        fs::metadata(path).context(READING)?,
    );
    // Unlike the modification time, the status change time cannot be set back.
    #[cfg(unix)]
    let status_change = {
        use std::os::unix::fs::MetadataExt;
        [metadata.ctime(), metadata.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let status_change = [0; 2];
    Ok((
        handle,
        metadata.len(),
        metadata.modified().ok(),
        status_change,
    ))
}
