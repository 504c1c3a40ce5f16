//! Filters one file, and renames the result to the output only if it is complete.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::partial::PartialFile;
use crate::effect::Effect;
use crate::file::{READING, Source, WRITING};
use crate::media::Media;
use crate::monitor::Monitor;
use crate::video::{self, Encoding};

pub struct Settings {
    pub effect: Effect,
    pub encoding: Encoding,
    pub overwrite: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Status {
    Done,
    Skipped,
    /// Another run is writing the same output.
    Locked,
    Interrupted,
    Failed(String),
}

impl From<anyhow::Error> for Status {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

impl Settings {
    pub fn must_skip(&self, output: &Path) -> bool {
        !self.overwrite && output.exists()
    }

    /// Calls `confirm` just before the rename. If that fails, the finished output is discarded.
    pub fn run(
        &self,
        [input, output]: &[PathBuf; 2],
        monitor: &Arc<Monitor>,
        confirm: impl FnOnce() -> Result<()>,
    ) -> Result<Status> {
        let Some(partial) = PartialFile::lock(output)? else {
            return Ok(Status::Locked);
        };
        // Another run may have finished the output just before the lock was taken.
        if self.must_skip(output) {
            return Ok(Status::Skipped);
        }
        let before = version_of(input)?;
        let source = Source {
            path: input.clone(),
            monitor: monitor.clone(),
        };
        let outcome = self.filter(source, partial.file());
        if outcome.is_ok() {
            confirm()?;
            // A full disk may be reported only now, and after a power cut the output must not exist
            // without its data.
            partial.file().sync_all().context(WRITING)?;
        }
        // This is checked before `outcome`, since a changing input is the cause of most errors in
        // it.
        ensure!(
            version_of(input)? == before,
            "The file changed while it was being read. If it is still being written, run again when it is complete."
        );
        outcome?;
        if self.must_skip(output) {
            return Ok(Status::Skipped);
        }
        partial.commit(output).map(|()| Status::Done)
    }

    fn filter(&self, source: Source, mut output: &File) -> Result<()> {
        let (effect, encoding) = (&self.effect, &self.encoding);
        match Media::of(&source.path)? {
            Media::Video(container) => video::filter(source, container, effect, encoding, output),
            Media::Still(still) => {
                source.monitor.expect_frames(1);
                let new = still.rewrite(
                    &source.read_whole()?,
                    effect,
                    encoding.quality,
                    &source.monitor,
                )?;
                source.monitor.count_frame();
                output.write_all(&new).context(WRITING)
            }
        }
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
