//! Runs the `rustpostfx` command on files that FFmpeg makes, and has FFmpeg judge the results.
#![cfg(target_os = "linux")]

mod broken;
mod colors;
mod embedded;
mod encoders;
mod flags;
mod inputs;
mod install;
mod kept;
mod outputs;
mod pixels;
mod playable;
mod preview;
mod stills;
mod support;
mod views;
