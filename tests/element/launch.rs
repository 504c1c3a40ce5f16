//! The built library, loaded by GStreamer's own tools.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::{Read, Seek};
use std::process::Command;

use wait_timeout::ChildExt;

use crate::support::{EFFECTS, Picture, TIMEOUT, assert_matches};

/// A tool with the library loaded, and no display.
fn tool(name: &str, arguments: &str) -> Command {
    let tests = std::env::current_exe().unwrap();
    let library = tests.with_file_name(format!("{DLL_PREFIX}gstrustpostfx{DLL_SUFFIX}"));
    let mut command = Command::new(name);
    command.arg("--gst-plugin-load").arg(library);
    command.args(arguments.split_whitespace());
    for variable in ["DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"] {
        command.env_remove(variable);
    }
    command
}

fn without_driver(mut command: Command) -> Command {
    command.env("VK_DRIVER_FILES", "/nonexistent");
    command.env("VK_ICD_FILENAMES", "/nonexistent");
    command
}

/// The exit code, and all that was printed.
fn finish(mut command: Command) -> (Option<i32>, String) {
    let mut log = tempfile::tempfile().unwrap();
    command.stdout(log.try_clone().unwrap());
    command.stderr(log.try_clone().unwrap());
    let mut child = command.spawn().unwrap();
    if child.wait_timeout(TIMEOUT.into()).unwrap().is_none() {
        child.kill().unwrap();
    }
    let code = child.wait().unwrap().code();
    let mut text = String::new();
    log.rewind().unwrap();
    log.read_to_string(&mut text).unwrap();
    (code, text)
}

#[test]
fn gst_launch_filters_a_file() {
    let picture = Picture::scene("I420", (101, 75), 1);
    let folder = tempfile::tempdir().unwrap();
    let input = picture.to_buffer();
    std::fs::write(folder.path().join("in"), &*input.map_readable().unwrap()).unwrap();

    for settings in [
        "mode=gaussian sigma=8",
        "sigma=20 regions=<<4,4,40,30>,<70,-6,90,50>>",
    ] {
        let pipeline = format!(
            "filesrc location=in ! rawvideoparse format=i420 width=101 height=75 \
             ! rustpostfx {settings} ! filesink location=out"
        );
        let mut command = tool("gst-launch-1.0", &pipeline);
        command.current_dir(&folder);
        let (code, log) = finish(command);
        assert_eq!(code, Some(0), "{log}");

        let output = gst::Buffer::from_slice(std::fs::read(folder.path().join("out")).unwrap());
        assert_matches(
            settings,
            &picture,
            &Picture::from_buffer(&picture.caps, &output),
        );
    }
}

#[test]
fn gst_inspect_needs_no_driver() {
    let (code, log) = finish(without_driver(tool("gst-inspect-1.0", "rustpostfx")));
    assert_eq!(code, Some(0), "{log}");
    assert!(log.contains("sobel") && log.contains("zero-copy"), "{log}");
}

#[test]
fn starting_without_a_driver_says_what_to_install() {
    let command = tool("gst-launch-1.0", "videotestsrc ! rustpostfx ! fakesink");
    let (code, log) = finish(without_driver(command));
    assert!(code.is_some_and(|code| code != 0), "{log}");
    assert!(log.contains("mesa-vulkan-drivers"), "{log}");
}

#[test]
fn the_validation_layer_has_nothing_to_say() {
    let ways = ["", "regions=<<9,9,50,40>> feather=3", "zero-copy=false"];
    let chain: String = (EFFECTS.iter().zip(ways.iter().cycle()))
        .map(|(effect, way)| format!("rustpostfx {effect} {way} ! "))
        .collect();
    let branches = ["NV12", "RGBA"].map(|format| {
        format!(
            "videotestsrc num-buffers=3 ! video/x-raw,format={format},width=131,height=77 \
             ! {chain} fakesink "
        )
    });
    let mut command = tool("gst-launch-1.0", &branches.concat());
    command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    command.env("VK_LOADER_DEBUG", "layer");
    let (code, log) = finish(command);
    assert_eq!(code, Some(0), "{log}");

    let is_on = |line: &str| line.contains("Insert") && line.contains("KHRONOS_validation");
    assert!(log.lines().any(is_on), "vulkan-validationlayers is missing");
    let messages: Vec<&str> = log.lines().filter(|l| l.contains("Validation ")).collect();
    assert!(messages.is_empty(), "{messages:#?}");
}
