//! Chooses the way from a job's input to its output.

use std::sync::Arc;

use anyhow::{Result, bail};
use frame::time::Cut;
use remux::Container;
use remux::file::Source;

use super::{Job, RunSettings, photo, write_atomically};
use crate::detection::{self, Found, Span};
use crate::effect::boxes::{self, BoxLog};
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
    let mut task = settings.task.clone();
    if let Some(path) = &job.box_file {
        task.effect.tracks = Some(boxes::read_cached(path.as_ref())?);
    }
    let box_log = Arc::<BoxLog>::default();
    task.effect.box_log = job.saved_boxes.as_ref().map(|_| box_log.clone());
    let input = open_input(job, settings, &task, monitor)?;
    write_output(job, settings, &input, task, destination)?;
    if let Some(path) = &job.saved_boxes {
        let original = (!input.is_piped).then_some(job.input.as_path());
        write_atomically(path.as_ref(), box_log.to_box_file().as_bytes(), original)?;
    }
    Ok(())
}

fn write_output(
    job: &Job,
    settings: &RunSettings,
    input: &MediaFile,
    mut task: Task,
    destination: Destination,
) -> Result<()> {
    let to = match FileFormat::by_extension(&job.output) {
        _ if job.writes_pipe() => FileFormat::y4m(),
        Some(format) if job.follows_extension => format,
        _ => input.format,
    };
    let route = Route::choose(input.format, to, task.cut)?;
    if matches!(route, Route::Package(_)) || matches!(input.format.reader, Reader::Ffmpeg(_)) {
        ffmpeg::require()?;
    }
    if !task.effect.anchors.is_empty() {
        let mut cut = task.cut;
        if matches!(route, Route::Frame) {
            cut.end = cut.start.or(Some(0));
        }
        task.effect.followed = Some(detection::follow(input, &task.effect.anchors, cut)?.into());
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

fn open_input(
    job: &Job,
    settings: &RunSettings,
    task: &Task,
    monitor: &Arc<Monitor>,
) -> Result<MediaFile> {
    let is_hiding = task.effect.has_regions() || settings.faces.is_some();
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

/// Before a video is filtered, checks that its mask is long enough, and finds its faces.
fn make_first_passes(
    input: &MediaFile,
    settings: &RunSettings,
    task: &mut Task,
    is_one_frame: bool,
) -> Result<()> {
    if let Some(mask) = &task.effect.mask
        && !(input.is_piped || is_one_frame)
    {
        transcode::check_mask_length(&**mask, &input.aside(), task.cut)?;
    }
    if let Some(search) = &settings.faces {
        let span = if task.effect.kept_faces.is_empty() {
            Span::around(task.cut, is_one_frame)
        } else {
            // Ids count from the start of the file.
            Span::default()
        };
        let found = search.in_file(&input.aside(), span)?;
        detection::report(&found, &task.effect, &input.monitor)?;
        let hide = |found: Found| (found.track, found.hidden_by(&task.effect));
        task.track_effects = Some(found.into_iter().map(hide).collect());
    }
    Ok(())
}
