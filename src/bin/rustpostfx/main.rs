//! The `rustpostfx` command. It uses the element as any application would: through GStreamer.

mod batch;
mod bitstream;
mod camera;
mod color;
mod container;
mod devices;
mod display;
mod effect;
mod file;
mod interrupt;
mod lacing;
mod media;
mod monitor;
mod packages;
mod pipeline;
mod preview;
mod quality;
mod still;
mod thumbnail;
mod video;
mod zlib;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

/// Blurs, sharpens, pixelates or finds the edges of videos and images, on the GPU or the CPU
#[derive(Parser)]
#[command(name = "rustpostfx", version, max_term_width = 100)]
enum Command {
    /// Filters files and folders. Only the pixels change
    Batch(batch::Options),
    /// Shows the effect in a window, on a camera, a file or a test pattern
    Preview(preview::Options),
    /// Lists the adapters and cameras, and says which would be used
    Devices,
}

fn main() -> ExitCode {
    // On macOS, windows need the main thread for their events.
    #[cfg(target_os = "macos")]
    let run = || gst::macos_main(run);
    run().unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    // The flags are generated from the element's properties, so it is registered before parsing.
    gst::init().context("GStreamer cannot start")?;
    gstrustpostfx::plugin_register_static().context(
        "GStreamer has loaded the installed plugin into this process. Unset GST_REGISTRY_FORK",
    )?;
    match Command::parse() {
        Command::Batch(options) => batch::run(options),
        Command::Preview(options) => preview::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Devices => devices::run().map(|()| ExitCode::SUCCESS),
    }
}
