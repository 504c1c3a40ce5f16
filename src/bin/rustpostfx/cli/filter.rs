//! `rustpostfx filter`: filters one file into another.

use std::io;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::job_flags::Flags;
use crate::effect::boxes;
use crate::job;
use crate::job::{Job, Plan, Settings};
use crate::monitor::interrupt;
use crate::transcode::format;
use crate::transcode::format::{Format, Writer};

const EXAMPLES: &str = "\
Examples:
  rustpostfx filter clip.mp4 blurred.mp4 --sigma 8
  rustpostfx filter street.mp4 hidden.mp4 --faces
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
    let is_worker = options.flags.worker;
    let settings = options.flags.into_settings()?;
    interrupt::catch()?;
    if is_worker {
        return job::run_worker(&settings).map(|()| ExitCode::SUCCESS);
    }
    let mut job = Job {
        follows_extension: true,
        box_file: settings.task.effect.box_path.clone().map(Into::into),
        ..Job::new(options.input, options.output)
    };
    check(&job, &settings)?;
    let [is_input_piped, _] = job.pipes();
    if is_input_piped {
        job.size = Ok(0);
    }
    let plan = Plan {
        jobs: vec![job],
        ..Plan::default()
    };
    job::run(&plan, &settings, 1)
}

fn check(job: &Job, settings: &Settings) -> Result<()> {
    let (input, output, [is_input_piped, is_output_piped]) = (&job.input, &job.output, job.pipes());
    ensure!(
        !(input.is_dir() || output.is_dir()),
        "filter takes one file to one file. For folders, use: rustpostfx batch INPUT --output DIR"
    );
    ensure!(
        !(is_input_piped && io::stdin().is_terminal()
            || is_output_piped && io::stdout().is_terminal()),
        "- stands for Y4M video in a pipe, and this is a terminal."
    );
    ensure!(
        !(is_output_piped && settings.json),
        "--json needs standard output, which has the video."
    );
    ensure!(
        !(is_input_piped && settings.faces.is_some()),
        "--faces reads the input twice, which a pipe does not allow. Name a file."
    );
    let format = if is_output_piped {
        Some(Format::y4m())
    } else {
        Format::by_extension(output)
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
    ensure!(
        !(input.is_file() && output.is_file() && job::is_same_file(input, output)),
        "The output would replace the input {input:?}. Choose another name."
    );
    job.check_keeps_mask(&settings.task.effect)?;
    (job.box_file.iter()).try_for_each(|path| boxes::read(path.as_ref()).map(drop))
}
