//! Writes filtered video in each kind of output.
//!
//! [`remux`] puts it back into its own file. [`package`] has FFmpeg join it with the input's other
//! streams: `mapping` decides what becomes of each, `arguments` tells FFmpeg so, and `feed` sends it
//! the frames. The rest write the formats that hold only frames. Each returns
//! the [`Outline`] of what it meant to write.

mod arguments;
mod carried;
mod feed;
mod mapping;
mod package;
mod sound;
mod stream_map;
mod tags;
mod viewing;

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Context, Result, ensure};
pub use package::package;
use remux::file::{WRITING, rewound};
use remux::{Container, TrackKind};

use super::ffmpeg::{self, Survey};
use super::format::{FileFormat, Reader};
use super::outline::{Outline, TrackOutline};
use super::read::{Videos, first_video};
use super::video::{self, CodedTrack, NO_FRAMES, NO_VIDEO, Target, Task};
use super::{MediaFile, gif, still, y4m};
use crate::monitor::{PackagingLoss, Warning};

/// Replaces the frames of a file, and keeps all else.
pub fn remux(
    file: &MediaFile,
    container: Container,
    task: &Task,
    output: &File,
) -> Result<Outline> {
    let remuxer = container.open(file.source.clone())?;
    video::with_transcoders(file, task, |start_track| {
        let videos = remuxer.videos()?;
        ensure!(videos.iter().all(|track| track.frames > 0), NO_FRAMES);
        let open = |track| CodedTrack::from_container(container, track);
        let mut tracks = videos.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        video::mark_proxies(&mut tracks);
        ensure!(!tracks.is_empty(), NO_VIDEO);
        file.monitor
            .expect_frames(tracks.iter().map(|track| track.frames).sum());
        let mut replacements = Vec::new();
        let mut tallies = Vec::new();
        for track in tracks {
            let transcoder = start_track(track, Target::Original(container))?;
            tallies.push(transcoder.tally.clone());
            replacements.push(transcoder.into_replacement(container)?);
        }
        remuxer.save(replacements, output)?;

        let mut outline = Outline::of_remuxer(&*remuxer)?;
        let videos = outline
            .tracks
            .iter_mut()
            .filter(|track| track.kind == TrackKind::Video);
        for (track, tally) in videos.zip(tallies) {
            *track = TrackOutline::video(&tally.lock());
        }
        Ok(outline)
    })
}

/// Writes Y4M to `output`, or else to standard output.
pub fn y4m(file: &MediaFile, task: &Task, output: Option<&File>) -> Result<Outline> {
    video::with_transcoders(file, task, |start_track| {
        let mut videos = open_first_only(file, task, FileFormat::y4m())?;
        let frames = start_track(videos.tracks.remove(0), Target::Raw(y4m::pixel_formats()))?;
        let count = match output {
            Some(output) => y4m::write(frames, BufWriter::new(rewound(output)?))?,
            None => y4m::write(frames, BufWriter::new(std::io::stdout()))?,
        };
        Ok(Outline::of_frames(count))
    })
}

pub fn gif(file: &MediaFile, to: &FileFormat, task: &Task, output: &File) -> Result<Outline> {
    video::with_transcoders(file, task, |start_track| {
        let mut videos = open_first_only(file, task, to)?;
        let frames = start_track(videos.tracks.remove(0), Target::Picture)?;
        let output = BufWriter::new(rewound(output)?);
        gif::write(frames, videos.repeat, output, &file.monitor).map(Outline::of_frames)
    })
}

/// Writes the frame at the start of the cut as an image.
pub fn frame(file: &MediaFile, to: &FileFormat, task: &Task, mut output: &File) -> Result<Outline> {
    if task.cut.start.is_none() && task.stack.has_timed_boxes() {
        file.monitor.warn(Warning::FirstFrameOnly);
    }
    let frame = video::with_transcoders(file, task, |start_track| {
        let track = first_video(file, Some(task.cut.start.unwrap_or(0)))?;
        let mut frames = start_track(track, Target::Picture)?;
        let (_, image) = frames.next_image()?.context(NO_FRAMES)?;
        Ok(frames.to_picture(image))
    })?;
    let image = still::from_video(frame, file, to, task.encoding.quality)?;
    output.write_all(&image).context(WRITING)?;
    Ok(Outline::of_frames(1))
}

/// Opens a file for a format that holds one video and nothing else, and names what that loses.
fn open_first_only(file: &MediaFile, task: &Task, to: &FileFormat) -> Result<Videos> {
    let mut videos = Videos::open(file, task.cut.end)?;
    file.monitor.expect_frames(videos.frames_in(task.cut));
    let survey = match videos.survey.take() {
        Some(survey) => survey,
        None if !matches!(file.format.reader, Reader::Container(_)) => return Ok(videos),
        // Only FFmpeg can name the other tracks, but it is not needed to leave them out.
        None if ffmpeg::require().is_err() => {
            file.monitor.warn(PackagingLoss::AllButVideo {
                format: to.name.into(),
            });
            return Ok(videos);
        }
        None => Survey::of(file, Some(0))?,
    };
    mapping::report_all_but_first_video(&survey, file, to);
    Ok(videos)
}
