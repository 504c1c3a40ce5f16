//! Writes a video in another format, or a part of it. Each track is read, and for audio encoded, by
//! a pipeline of its own, so that no track's packets pile up while another's are awaited.

pub mod format;
mod media_file;
pub mod quality;
mod read;
pub mod still;
pub mod video;
mod write;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use gst_video::VideoFormat;
pub use input::{Input, STANDARD_STREAM, decode_gray, first_video, to_image};
pub use mask::{check_mask_length, open_mask};
pub use media_file::MediaFile;
use read::{contents, gif, input, mask, y4m};
use remux::file::WRITING;
use write::{mux, others};

use crate::transcode::format::{Format, Reader, Writer};
use crate::transcode::video::{Target, Task};

/// `output` is a file and its path, or `None` for standard output.
pub fn run(
    source: &MediaFile,
    [from, to]: [&'static Format; 2],
    task: &Task,
    output: Option<(&File, &Path)>,
) -> Result<()> {
    let writer = to.writer.with_context(|| {
        format!(
            "The output cannot be written in the container of {}. Choose one with --format.",
            to.name
        )
    })?;
    video::transcode(source, task, |start| {
        let mut input = Input::open(source, from)?;
        let monitor = &*source.monitor;
        let mut stream: Box<dyn Write> = match output {
            Some((file, _)) => Box::new(BufWriter::new(remux::file::rewound(file)?)),
            None => Box::new(BufWriter::new(std::io::stdout())),
        };
        if !matches!(writer, Writer::Image(_)) {
            monitor.expect_frames(input.frames_in(task.cut));
            input
                .unreported
                .iter()
                .for_each(|what| monitor.warn_dropped(what));
        }
        let has_other_tracks = matches!(from.reader, Reader::Container(_) | Reader::Ffmpeg(_));
        let others = match writer {
            Writer::Image(_) => Default::default(),
            _ if has_other_tracks => contents::probe(source, from)?,
            _ => Default::default(),
        };
        if matches!(writer, Writer::Y4m | Writer::Gif) {
            others::report_all_dropped(&others, input.videos.len(), to, source);
        }
        match writer {
            Writer::Ffmpeg(muxer) => {
                let job = mux::Job {
                    source,
                    from,
                    to,
                    muxer: *muxer,
                    cut: task.cut,
                };
                job.run(
                    input.videos,
                    &others,
                    start,
                    output.context("It needs a file.")?,
                )?
            }
            Writer::Y4m => {
                let frames = start(input.videos.remove(0), Target::Raw(y4m::pixel_formats()))?;
                y4m::write(frames, &mut stream, monitor)?
            }
            Writer::Gif => {
                let frames = start(input.videos.remove(0), Target::Images(VideoFormat::Rgb))?;
                gif::write(frames, input.repeat, &mut stream, monitor)?
            }
            Writer::Image(_) => {
                if task.cut.start.is_none() && task.effect.has_timed_boxes() {
                    monitor.warn("The image is the first frame, and has only the boxes of that time. --start chooses another.");
                }
                let mut frames = start(input.videos.remove(0), Target::Images(VideoFormat::Rgb))?;
                let info = frames.video_info()?;
                let first = frames.next().context("There is no frame.")??;
                let frame = still::VideoFrame {
                    pixels: input::to_image(&info, first)?,
                    color: Default::default(),
                    pixel_aspect: 1.0,
                };
                let file = still::from_video(frame, source, to, task.encoding.quality)?;
                stream.write_all(&file).context(WRITING)?
            }
        }
        stream.flush().context(WRITING)
    })
}

/// Where an output is written.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// An empty file, which other programs may also open by its `path`.
    File {
        file: &'a File,
        path: &'a Path,
    },
    StandardOutput,
}
