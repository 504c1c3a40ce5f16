//! The flags that `filter` and `batch` share.

use std::num::NonZero;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use frame::time::{Cut, Time};

use super::stack_flags::StackFlags;
use crate::job::{self, RunSettings, WORKER_FLAG};
use crate::monitor::interrupt;
use crate::transcode::quality::Quality;
use crate::transcode::video::{EncoderRequest, Encoding, Task};

#[derive(clap::Args)]
pub struct Flags {
    /// Replace an output that exists
    #[arg(long)]
    overwrite: bool,

    /// Leave out what lies before this time, such as 12.5 or 1:02.5
    #[arg(long, value_name = "TIME", value_parser = crate::parse::time)]
    start: Option<Time>,

    /// Leave out what lies at or after this time
    #[arg(long, value_name = "TIME", value_parser = crate::parse::time)]
    end: Option<Time>,

    /// Leave out place, time, device, author and all other tags, and GPS tracks
    #[arg(long)]
    strip_metadata: bool,

    /// Keep the place of the recording, which is left out where boxes, faces or a mask are filtered
    #[arg(long, conflicts_with = "strip_metadata")]
    keep_location: bool,

    /// Filter what can be played of a recording that was cut short or joined
    #[arg(long)]
    salvage: bool,

    /// From 1 for the smallest files to 100 for the best quality; the default shows no artefacts
    #[arg(short, long, value_name = "N", default_value_t = Quality::DEFAULT.0, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: u8,

    /// A codec such as h265, or a GStreamer encoder and its properties, such as "x264enc
    /// speed-preset=fast" [default: each video's own codec]
    #[arg(short, long, value_name = "NAME", value_parser = EncoderRequest::parse)]
    encoder: Option<EncoderRequest>,

    /// Fail a file when it has made no progress for this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    stall_timeout: NonZero<u32>,

    /// Print a line of JSON for each file on standard output
    #[arg(long)]
    json: bool,

    #[arg(long = WORKER_FLAG, hide = true)]
    worker: bool,

    #[command(flatten)]
    stack: StackFlags,
}

impl Flags {
    /// Calls `run_jobs`, unless this process is a worker, which gets its jobs from its parent.
    pub fn run(self, run_jobs: impl FnOnce(RunSettings) -> Result<ExitCode>) -> Result<ExitCode> {
        let is_worker = self.worker;
        let settings = self.into_settings()?;
        interrupt::catch()?;
        if is_worker {
            return job::run_worker(settings).map(|()| ExitCode::SUCCESS);
        }
        run_jobs(settings)
    }

    fn into_settings(self) -> Result<RunSettings> {
        let quality = Quality(self.quality);
        let request = self.encoder;
        ensure!(
            quality == Quality::DEFAULT
                || request.as_ref().is_none_or(EncoderRequest::follows_quality),
            "--quality does not apply to this --encoder. Give the encoder's own properties after its name."
        );
        ensure!(
            self.end.is_none_or(|end| end > self.start.unwrap_or(0)),
            "--end must be later than --start. Both count from the start of the input."
        );
        let (stack, faces) = self.stack.open()?;
        Ok(RunSettings {
            task: Task {
                stack,
                encoding: Encoding { quality, request },
                cut: Cut {
                    start: self.start.filter(|&start| start > 0),
                    end: self.end,
                },
                track_faces: Default::default(),
            },
            faces,
            overwrite: self.overwrite,
            salvage: self.salvage,
            strip_metadata: self.strip_metadata,
            keep_location: self.keep_location,
            stall_timeout: Duration::from_secs(self.stall_timeout.get().into()),
            json: self.json,
        })
    }
}
