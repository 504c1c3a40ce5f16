//! Runs the `rustpostfx` command on files that FFmpeg makes, and has FFmpeg judge the results.
#![cfg(target_os = "linux")]

mod broken;
mod encoders;
mod flags;
mod inputs;
mod install;
mod kept;
mod outputs;
mod pixels;
mod preview;
mod stills;
mod support;
