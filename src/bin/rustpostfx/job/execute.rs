//! Filters one file, and renames the result to the output only if it is complete.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use remux::file::{READING, WRITING};
use same_file::Handle;

use super::files::{Fingerprint, check_output, fingerprint};
use super::outcome::Status;
use super::partial::{PartialFile, remove_leftovers};
use super::plan::Job;
use super::record::{self, Record};
use super::route;
use super::settings::RunSettings;
use crate::monitor::Monitor;
use crate::transcode::Destination;

/// Calls `confirm` just before the rename. If that fails, the finished output is discarded.
pub fn run(
    job: &Job,
    settings: &RunSettings,
    monitor: &Arc<Monitor>,
    confirm: impl FnOnce() -> Result<()>,
) -> Result<Status> {
    if job.writes_pipe() {
        route::run(job, settings, monitor, Destination::StandardOutput)?;
        io::stdout().flush().context(WRITING)?;
        return Ok(Status::Done);
    }
    if is_up_to_date(job, settings, monitor)? {
        remove_leftovers(&job.output);
        return Ok(Status::Skipped);
    }
    let input = (!job.reads_pipe()).then_some(job.input.as_path());
    let Some(partial) = PartialFile::create(&job.output, input)? else {
        return Ok(Status::Locked);
    };
    // Another run may have finished the output just before the lock was taken.
    if is_up_to_date(job, settings, monitor)? {
        return Ok(Status::Skipped);
    }
    let input_version = || input.map(FileVersion::of).transpose().context(READING);
    let version_before = input_version()?;
    let destination = Destination::File {
        file: partial.file(),
        path: partial.path(),
    };
    let written = route::run(job, settings, monitor, destination)
        .and_then(|()| Record::of(job, partial.file(), monitor));
    if written.is_ok() {
        confirm()?;
        // A full disk may be reported only now, and after a power cut the output must not exist
        // without its data.
        partial.file().sync_all().context(WRITING)?;
    }
    // A file that changes causes other errors, so these come first.
    partial.check_in_place()?;
    ensure!(
        input_version()? == version_before,
        "The file changed while it was being read. If it is still being written, run again when it is complete."
    );
    let record = written?;
    if is_up_to_date(job, settings, monitor)? {
        return Ok(Status::Skipped);
    }
    // The record comes first, so that no output is ever without one.
    if let Some(record) = record {
        record.write(job)?;
    }
    partial.commit(&job.output)?;
    Ok(Status::Done)
}

/// Whether the job's output is there already. Fails if something that must stay has its name.
fn is_up_to_date(job: &Job, settings: &RunSettings, monitor: &Monitor) -> Result<bool> {
    check_output(&job.output)?;
    if settings.overwrite || !job.output.exists() {
        return Ok(false);
    }
    record::check(job, monitor)?;
    Ok(true)
}

/// Changes when a file is written to or replaced.
#[derive(PartialEq)]
struct FileVersion {
    identity: Handle,
    fingerprint: Option<Fingerprint>,
    /// In nanoseconds. Unlike the modification time, it cannot be set back.
    #[cfg(unix)]
    status_change: i128,
}

impl FileVersion {
    fn of(path: &Path) -> io::Result<Self> {
        Ok(Self {
            identity: Handle::from_path(path)?,
            fingerprint: fingerprint(path),
            #[cfg(unix)]
            status_change: {
                use std::os::unix::fs::MetadataExt;
                let metadata = path.metadata()?;
                i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())
            },
        })
    }
}
