//! The subcommands and their flags.

mod batch;
mod devices;
mod effect_flags;
mod face_flags;
mod faces;
mod filter;
mod job_flags;
mod person_flags;
mod preview;
mod property_flags;
mod stack_flags;

use std::io;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

const EXAMPLES: &str = "\
Examples:
  rustpostfx filter clip.mp4 blurred.mp4 --sigma 8
  rustpostfx filter street.mp4 hidden.mp4 --faces
  rustpostfx filter clip.mp4 lines.mp4 --preset smooth-skin --then --mode sobel
  rustpostfx batch holiday/ -o edges/ --mode sobel
  rustpostfx preview clip.mp4 --mode pixelate";

/// Blurs, sharpens, pixelates or finds the edges of videos and images, on the GPU or the CPU
#[derive(Parser)]
#[command(name = "rustpostfx", version, max_term_width = 100, after_help = EXAMPLES)]
enum Command {
    /// Filters one file, or a part of it, into another
    Filter(filter::Options),
    /// Filters files and folders. Only the pixels change
    Batch(batch::Options),
    /// Lists the faces of a file as a box file, which you can edit and give to --boxes
    Faces(faces::Options),
    /// Shows the effect in a window, on a camera, a file or a test pattern
    Preview(preview::Options),
    /// Lists the adapters and cameras, and says which would be used
    #[command(after_help = "Example:\n  rustpostfx devices")]
    Devices,
    /// Prints the completions for a shell
    #[command(
        after_help = "Example:\n  rustpostfx completions bash > ~/.local/share/bash-completion/completions/rustpostfx"
    )]
    Completions { shell: clap_complete::Shell },
    /// Prints the manual page, or writes the pages of all subcommands to a folder
    #[command(
        after_help = "Examples:\n  rustpostfx man | man -l -\n  rustpostfx man ~/.local/share/man/man1"
    )]
    Man { folder: Option<PathBuf> },
}

pub fn run() -> Result<ExitCode> {
    // The flags are generated from the element's properties, so it is registered before parsing.
    gst::init().context("GStreamer cannot start")?;
    gstrustpostfx::plugin_register_static().context(
        "GStreamer has loaded the installed plugin into this process. Unset GST_REGISTRY_FORK",
    )?;
    match Command::parse() {
        Command::Filter(options) => return filter::run(options),
        Command::Batch(options) => return batch::run(options),
        Command::Faces(options) => faces::run(options)?,
        Command::Preview(options) => preview::run(options)?,
        Command::Devices => devices::run()?,
        Command::Completions { shell } => {
            // Written directly, a closed pipe would make the crate panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "rustpostfx", &mut script);
            io::stdout().write_all(&script)?
        }
        Command::Man { folder: None } => {
            clap_mangen::Man::new(Command::command()).render(&mut io::stdout())?
        }
        Command::Man {
            folder: Some(folder),
        } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Command::command(), &folder))
            .with_context(|| format!("The pages cannot be written to {folder:?}"))?,
    }
    Ok(ExitCode::SUCCESS)
}
