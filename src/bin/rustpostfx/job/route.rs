//! Chooses the way from a job's input to its output.

use std::sync::Arc;

use anyhow::{Result, bail};
use frame::time::Cut;
use remux::Container;
use remux::file::Source;

use super::{Job, RunSettings, photo, write_atomically};
use crate::detection::{self, Span};
use crate::monitor::Monitor;
use crate::transcode::format::{FileFormat, Reader, Writer};
use crate::transcode::muxers::Muxer;
use crate::transcode::video::Task;
use crate::transcode::{self, Destination, MediaFile, ffmpeg, write};

#[derive(Clone, Copy)]
enum Route {
    /// An image becomes another image.
    Image,
    /// A whole video stays in its container, and only its frames are replaced.
    Remux(Container),
    /// FFmpeg joins the new frames with the other tracks.
    Package(&'static Muxer),
    /// One frame of a video becomes an image.
    Frame,
    Gif,
    Y4m,
}

impl Route {
    fn choose(from: &FileFormat, to: &FileFormat, cut: Cut) -> Result<Self> {
        Ok(match (from.reader, to.writer) {
            (Reader::Image(_), Some(Writer::Image(_) | Writer::Gif)) => Self::Image,
            (Reader::Image(_), _) => bail!("An image can only become another image."),
            (Reader::Container(container), _) if from == to && cut == Cut::default() => {
                Self::Remux(container)
            }
            (_, Some(Writer::Ffmpeg(muxer))) => Self::Package(muxer),
            (_, Some(Writer::Image(_))) => Self::Frame,
            (_, Some(Writer::Gif)) => Self::Gif,
            (_, Some(Writer::Y4m)) => Self::Y4m,
            (_, None) => bail!(
                "The output cannot be written in the container of {}. Choose one with --format.",
                to.name
            ),
        })
    }
}

/// Writes the job's output, checks it, and saves its boxes if that is asked for.
pub fn run(
    job: &Job,
    settings: &RunSettings,
    monitor: &Arc<Monitor>,
    destination: Destination,
) -> Result<()> {
    let input = open_input(job, settings, monitor)?;
    write_output(job, settings, &input, destination)?;
    let effects = &settings.task.stack.effects;
    for log in effects.iter().flat_map(|effect| &effect.box_log) {
        let original = (!input.is_piped).then_some(job.input.as_path());
        write_atomically(&log.path, log.take_box_file().as_bytes(), original)?;
    }
    Ok(())
}

fn write_output(
    job: &Job,
    settings: &RunSettings,
    input: &MediaFile,
    destination: Destination,
) -> Result<()> {
    let mut task = settings.task.clone();
    let to = match FileFormat::by_extension(&job.output) {
        _ if job.writes_pipe() => FileFormat::y4m(),
        Some(format) if job.follows_extension => format,
        _ => input.format,
    };
    let route = Route::choose(input.format, to, task.cut)?;
    if matches!(route, Route::Package(_)) || matches!(input.format.reader, Reader::Ffmpeg(_)) {
        ffmpeg::require()?;
    }
    let mut cut = task.cut;
    if matches!(route, Route::Frame) {
        cut.end = cut.start.or(Some(0));
    }
    for effect in &mut task.stack.effects {
        if !effect.anchors.is_empty() {
            effect.followed = Some(detection::follow(input, &effect.anchors, cut)?.into());
        }
    }
    if !matches!(route, Route::Image) {
        make_first_passes(input, settings, &mut task, matches!(route, Route::Frame))?;
    }

    let Destination::File { file, path } = destination else {
        // What has gone down a pipe cannot be read back.
        return write::y4m(input, &task, None).map(drop);
    };
    let outline = match route {
        Route::Image => photo::write(input, to, &task, settings.faces.as_ref(), file)?,
        Route::Remux(container) => write::remux(input, container, &task, file)?,
        Route::Package(muxer) => write::package(input, to, muxer, &task, path)?,
        Route::Frame => write::frame(input, to, &task, file)?,
        Route::Gif => write::gif(input, to, &task, file)?,
        Route::Y4m => write::y4m(input, &task, Some(file))?,
    };
    outline.check(path, to, &input.monitor)
}

fn open_input(job: &Job, settings: &RunSettings, monitor: &Arc<Monitor>) -> Result<MediaFile> {
    let is_hiding = settings.task.stack.has_regions();
    let source = Source {
        salvage: settings.salvage,
        strip_metadata: settings.strip_metadata,
        is_hiding,
        strip_location: is_hiding && !settings.keep_location,
        ..Source::new(job.input.clone())
    };
    let format = if job.reads_pipe() {
        FileFormat::y4m()
    } else {
        FileFormat::of(&job.input)?
    };
    Ok(MediaFile {
        is_piped: job.reads_pipe(),
        ..MediaFile::new(source, format, monitor.clone())
    })
}

/// Before a video is filtered, checks that its masks are long enough, and finds its faces.
fn make_first_passes(
    input: &MediaFile,
    settings: &RunSettings,
    task: &mut Task,
    is_one_frame: bool,
) -> Result<()> {
    if !(input.is_piped || is_one_frame) {
        for mask in task.stack.effects.iter().flat_map(|effect| &effect.mask) {
            transcode::check_mask_length(&**mask, &input.aside(), task.cut)?;
        }
    }
    if let Some(search) = &settings.faces {
        let span = if task.stack.keeping_found_faces().next().is_none() {
            Span::around(task.cut, is_one_frame)
        } else {
            // Ids count from the start of the file.
            Span::default()
        };
        let found = search.in_file(&input.aside(), span)?;
        detection::report(&found, &task.stack, &input.monitor)?;
        for each in found {
            task.track_faces.insert(each.track, each.to_source());
        }
    }
    Ok(())
}
