//! The `rustpostfx` command. It uses the element as any application would: through GStreamer.

mod cli;
mod detection;
mod effect;
mod job;
mod monitor;
mod parse;
mod pipeline;
mod preview;
mod transcode;

use std::io::{self, Write};
use std::process::ExitCode;

use cli::run;

fn main() -> ExitCode {
    // On macOS, windows need the main thread for their events.
    #[cfg(target_os = "macos")]
    let run = || gst::macos_main(run);
    run().unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}
