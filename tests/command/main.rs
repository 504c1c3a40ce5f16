//! Runs the `rustpostfx` command on files that FFmpeg makes, and has FFmpeg judge the results.
#![cfg(target_os = "linux")]

mod broken;
mod colors;
mod display;
mod embedded;
mod encoders;
mod flags;
mod inputs;
mod install;
mod outputs;
mod pixels;
mod playable;
mod preserved;
mod preview;
mod stills;
mod support;
