//! `rustpostfx filter`: filters one file into another.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};

use super::job_flags::Flags;
use crate::effect::Effect;
use crate::job::{self, Job, Plan, RunSettings};
use crate::transcode::format::{self, FileFormat, Writer};

const EXAMPLES: &str = "\
Examples:
  rustpostfx filter clip.mp4 blurred.mp4 --sigma 8
  rustpostfx filter street.mp4 hidden.mp4 --faces
  rustpostfx filter talk.mp4 out.mp4 --blur-background
  rustpostfx filter dashcam.mp4 out.mp4 --follow 410,620,120,40@3.5 --save-boxes plate.csv
  rustpostfx filter street.mp4 out.mp4 --faces --then --mode fill --follow 410,620,120,40@3.5
  rustpostfx filter clip.mp4 try.png --start 12.5 --mode pixelate --region 100x80+40+40
  rustpostfx filter dashcam.ts out.mp4 --start 1:00 --end 1:30 --mode fill --region 40,40,100,80@65-70
  rustpostfx filter street.mov out.mov --boxes plates.csv --strip-metadata
  ffmpeg -i in.mkv -f yuv4mpegpipe - | rustpostfx filter - - --mode sobel | ffmpeg -i - out.mkv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A video or an image, or - for Y4M on standard input
    input: PathBuf,

    /// The result, whose extension chooses its format, or - for Y4M on standard output. An image
    /// gets the one frame at --start
    output: PathBuf,

    #[command(flatten)]
    flags: Flags,
}

pub fn run(options: Options) -> Result<ExitCode> {
    options.flags.run(|settings| {
        let box_file = |effect: &Effect| effect.box_path.clone().map(Into::into);
        let mut job = Job {
            follows_extension: true,
            box_files: settings.task.stack.effects.iter().map(box_file).collect(),
            ..Job::new(options.input, options.output)
        };
        check(&job, &settings)?;
        if job.reads_pipe() {
            job.refusal = None;
        }
        let plan = Plan {
            jobs: vec![job],
            ..Plan::default()
        };
        job::run(&plan, &settings, None)
    })
}

fn check(job: &Job, settings: &RunSettings) -> Result<()> {
    let Job { input, output, .. } = job;
    let stack = &settings.task.stack;
    ensure!(
        !(input.is_dir() || output.is_dir()),
        "filter takes one file to one file. For folders, use: rustpostfx batch INPUT --output DIR"
    );
    ensure!(
        !(job.reads_pipe() && io::stdin().is_terminal()
            || job.writes_pipe() && io::stdout().is_terminal()),
        "- stands for Y4M video in a pipe, and this is a terminal."
    );
    ensure!(
        !(job.writes_pipe() && settings.json),
        "--json needs standard output, which has the video."
    );
    ensure!(
        !(job.reads_pipe() && settings.faces.is_some()),
        "--faces reads the input twice, which a pipe does not allow. Name a file."
    );
    ensure!(
        !(job.reads_pipe() && stack.follows()),
        "--follow reads the input several times, which a pipe does not allow. Name a file."
    );
    check_saved_boxes(job, settings)?;
    let format = if job.writes_pipe() {
        Some(FileFormat::y4m())
    } else {
        job::check_output(output).map_err(|error| {
            anyhow!("{error} To write Y4M into it, use: rustpostfx filter INPUT - > {output:?}")
        })?;
        FileFormat::by_extension(output)
    };
    let writer = format.and_then(|format| format.writer);
    ensure!(
        writer.is_some(),
        "The output {output:?} needs one of these extensions: {}.",
        Vec::from_iter(format::output_extensions()).join(", ")
    );
    ensure!(
        matches!(writer, Some(Writer::Ffmpeg(_))) || settings.task.encoding.request.is_none(),
        "--encoder does not apply to an output of this format."
    );
    job::check_keeps_input(input, output)?;
    job.check_keeps_masks(stack)?;
    for effect in &stack.effects {
        effect.clone().read_boxes()?;
    }
    Ok(())
}

fn check_saved_boxes(job: &Job, settings: &RunSettings) -> Result<()> {
    let mut paths = HashSet::new();
    for effect in &settings.task.stack.effects {
        let Some(log) = &effect.box_log else { continue };
        let path = &log.path;
        ensure!(
            effect.has_boxes(),
            "--save-boxes needs boxes to save, from --follow, --faces, --region or --boxes in the same effect."
        );
        ensure!(
            FileFormat::by_extension(path).is_none() && path.as_os_str() != job::STANDARD_STREAM,
            "--save-boxes takes the name of a box file, such as boxes.csv."
        );
        ensure!(
            paths.insert(path::absolute(path)?),
            "Two effects would save their boxes as {path:?}. Give each its own file."
        );
        job::check_side_output(path, &job.input, settings.overwrite)?;
    }
    Ok(())
}
