//! Runs GStreamer's command-line tools.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

/// A command for the tool `name`, with the plugin loaded and no display.
pub fn gst_tool(name: &str, arguments: &str) -> Command {
    let tests = std::env::current_exe().unwrap();
    let library = tests.with_file_name(format!("{DLL_PREFIX}gstrustpostfx{DLL_SUFFIX}"));
    let mut command = Command::new(name);
    command.arg("--gst-plugin-load").arg(library);
    command.args(super::with_backend(arguments).split_whitespace());
    for variable in ["DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"] {
        command.env_remove(variable);
    }
    command
}

pub fn without_driver(mut command: Command) -> Command {
    command.env("VK_DRIVER_FILES", "/nonexistent");
    command.env("VK_ICD_FILENAMES", "/nonexistent");
    command
}
