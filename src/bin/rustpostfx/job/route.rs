//! Chooses the way from a job's input to its output.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use frame::time::Cut;
use remux::file::{Source, WRITING};

use super::paths::Job;
use super::settings::Settings;
use crate::effect::boxes;
use crate::faces::Found;
use crate::monitor::Monitor;
use crate::transcode::format::{Format, Reader, Writer};
use crate::transcode::{self, Destination, MediaFile, still, video};

pub fn run(
    job: &Job,
    settings: &Settings,
    monitor: &Arc<Monitor>,
    destination: Destination,
) -> Result<()> {
    let mut task = settings.task.clone();
    let [is_input_piped, is_output_piped] = job.pipes();
    if let Some(path) = &job.box_file {
        task.effect.tracks = Some(boxes::read_cached(path.as_ref())?);
    }
    let is_hiding = task.effect.has_regions() || settings.faces.is_some();
    let source = Source {
        path: job.input.clone(),
        salvage: settings.salvage,
        strip_metadata: settings.strip_metadata,
        is_hiding,
        strip_location: is_hiding && !settings.keep_location,
        ..Source::default()
    };
    let from = if is_input_piped {
        Format::y4m()
    } else {
        Format::of(&job.input)?
    };
    let source = MediaFile::new(source, from, monitor.clone());
    let to = match Format::by_extension(&job.output) {
        _ if is_output_piped => Format::y4m(),
        Some(format) if job.follows_extension => format,
        _ => from,
    };
    let is_one_frame = to.is_image();
    if let Some(mask) = &task.effect.mask
        && !(is_input_piped || is_one_frame || from.is_image())
    {
        transcode::check_mask_length(&**mask, &source.aside(), from, task.cut)?;
    }
    if let Some(search) = settings.faces.as_ref().filter(|_| !from.is_image()) {
        let found = search.in_video(&source.aside(), task.cut, is_one_frame, &|_, _, _| ())?;
        monitor.found_faces(found.values().map(|found| found.faces.len()).sum());
        let hide = |(id, found): (_, Found)| (id, found.hidden_by(&task.effect));
        task.track_effects = Some(found.into_iter().map(hide).collect());
    }
    let output = match destination {
        Destination::File { file, path } => Some((file, path)),
        Destination::StandardOutput => None,
    };
    match (from.reader, to.writer, output) {
        (Reader::Container(container), _, Some((file, _)))
            if from == to && task.cut == Cut::default() =>
        {
            video::filter(&source, container, &task, file)
        }
        (_, Some(Writer::Image(_) | Writer::Gif), Some((mut file, _))) if from.is_image() => {
            if task.cut != Cut::default() {
                monitor.warn("--start and --end do not apply to an image.");
            }
            monitor.expect_frames(1);
            let filter = |image: image::DynamicImage, orientation| {
                let Some(search) = &settings.faces else {
                    return task.effect.apply(image, orientation, monitor);
                };
                let upright = remux::still::upright(image.to_rgb8().into(), orientation);
                let found = search.in_image(upright.into_rgb8(), monitor, &|_, _, _| ())?;
                monitor.found_faces(found.faces.len());
                found
                    .hidden_by(&task.effect)
                    .apply(image, orientation, monitor)
            };
            let new = still::rewrite(&source, to, task.encoding.quality, &filter)?;
            monitor.count_frame();
            file.write_all(&new).context(WRITING)?;
            still::check(&MediaFile::open(output.context("It needs a file.")?.1)?)
        }
        _ => transcode::run(&source, [from, to], &task, output),
    }
}
