//! Filters one file, and renames the result to the output only if it is complete.

use std::fs;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use frame::time::Cut;
use image::ImageFormat;
use remux::file::{READING, Source, WRITING};
use remux::monitor::Monitor;
use remux::still;
use serde::{Deserialize, Serialize};

use super::partial::PartialFile;
use super::paths::Job;
use super::record;
use super::record::Record;
use crate::effect::boxes;
use crate::faces::{Found, Search};
use crate::transcode;
use crate::transcode::format::{Format, Reader, Writer};
use crate::transcode::video;
use crate::transcode::video::Task;

pub const LOCATION_DROPPED: &str =
    "Dropped: the place of the recording, or data that may hold it. --keep-location keeps that.";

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
    Failed(String),
}

impl From<anyhow::Error> for Status {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

impl Settings {
    /// Whether the job's output is there already. Fails if another file has its name.
    fn is_up_to_date(&self, job: &Job, monitor: &Monitor) -> Result<bool> {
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
            return self.filter(job, monitor, None).map(|()| Status::Done);
        }
        if self.is_up_to_date(job, monitor)? {
            return Ok(Status::Skipped);
        }
        let input = (!is_input_piped).then_some(job.input.as_path());
        let Some(partial) = PartialFile::lock(output, input)? else {
            return Ok(Status::Locked);
        };
        // Another run may have finished the output just before the lock was taken.
        if self.is_up_to_date(job, monitor)? {
            return Ok(Status::Skipped);
        }
        let version = || input.map(version_of).transpose();
        let before = version()?;
        let outcome = self
            .filter(job, monitor, Some((partial.file(), &partial.path)))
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

    fn filter(
        &self,
        job: &Job,
        monitor: &Arc<Monitor>,
        output: Option<(&File, &Path)>,
    ) -> Result<()> {
        let mut task = self.task.clone();
        let [is_input_piped, is_output_piped] = job.pipes();
        if let Some(path) = &job.box_file {
            task.effect.tracks = Some(boxes::read_cached(path.as_ref())?);
        }
        let is_hiding = task.effect.has_regions() || self.faces.is_some();
        let source = Source {
            path: job.input.clone(),
            monitor: monitor.clone(),
            salvage: self.salvage,
            strip_metadata: self.strip_metadata,
            is_hiding,
            strip_location: is_hiding && !self.keep_location,
        };
        let from = if is_input_piped {
            Format::y4m()
        } else {
            Format::of(&job.input)?
        };
        let to = match Format::by_extension(&job.output) {
            _ if is_output_piped => Format::y4m(),
            Some(format) if job.follows_extension => format,
            _ => from,
        };
        let is_one_frame = matches!(to.writer, Some(Writer::Image(_)));
        if let Some(mask) = &task.effect.mask
            && !(is_input_piped || is_one_frame || from.is_image())
        {
            transcode::check_mask_length(&**mask, &source, from, task.cut)?;
            // Filtering reads the input again, and repeats the warnings that apply.
            monitor.truncate_warnings(0);
        }
        if let Some(search) = self.faces.as_ref().filter(|_| !from.is_image()) {
            let found = search.in_video(&source, from, task.cut, is_one_frame, &|_, _, _| ())?;
            // Filtering gives those of the search's warnings that apply to the output.
            monitor.truncate_warnings(0);
            monitor.found_faces(found.values().map(|found| found.faces.len()).sum());
            let hide = |(id, found): (_, Found)| (id, found.hidden_by(&task.effect));
            task.track_effects = Some(found.into_iter().map(hide).collect());
        }
        monitor.take_location_note();
        match (from.reader, to.writer, output) {
            (Reader::Container(container), _, Some((file, _)))
                if from == to && task.cut == Cut::default() =>
            {
                video::filter(&source, container, &task, file)?
            }
            (Reader::Image(from), Some(Writer::Image(to)), Some((file, _))) => {
                self.filter_image(&source, [from, to], &task, file)?
            }
            (Reader::Image(from), Some(Writer::Gif), Some((file, _))) => {
                self.filter_image(&source, [from, ImageFormat::Gif], &task, file)?
            }
            _ => transcode::run(&source, [from, to], &task, output)?,
        }
        if monitor.take_location_note() && !self.strip_metadata {
            monitor.warn(LOCATION_DROPPED);
        }
        Ok(())
    }

    fn filter_image(
        &self,
        source: &Source,
        formats: [ImageFormat; 2],
        task: &Task,
        mut output: &File,
    ) -> Result<()> {
        if task.cut != Cut::default() {
            source
                .monitor
                .warn("--start and --end do not apply to an image.");
        }
        source.monitor.expect_frames(1);
        let (file, quality) = (source.read_whole()?, task.encoding.quality);
        let hide = |found: Found| {
            source.monitor.found_faces(found.faces.len());
            Some(found.hidden_by(&task.effect))
        };
        let new = match &self.faces {
            Some(search) => {
                search.rewrite_image(&file, formats, quality, source, &|_, _, _| (), &hide)?
            }
            None => still::rewrite(&file, formats, &task.effect, quality, source)?,
        };
        source.monitor.count_frame();
        output.write_all(&new).context(WRITING)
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
