//! Runs the `rustpostfx` command on files that FFmpeg makes, and has FFmpeg judge the results.
#![cfg(target_os = "linux")]

mod background;
mod boxes;
mod broken;
mod colors;
mod conversion;
mod cuts;
mod display;
mod download;
mod editing;
mod embedded;
mod encoders;
mod faces;
mod ffmpeg;
mod filter;
mod flags;
mod follow;
mod hiding;
mod inputs;
mod install;
mod manual;
mod masks;
mod outputs;
mod packaging;
#[path = "../common/person.rs"]
mod person;
mod photos;
mod pixels;
mod playable;
#[path = "../common/portrait.rs"]
mod portrait;
mod preserved;
mod preview;
mod records;
mod salvage;
mod sound;
mod stacks;
mod stills;
mod stripping;
mod support;
mod timing;
