//! The built library, loaded by GStreamer's own tools.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

use crate::support::{EFFECTS, Picture, assert_matches, at_both_depths, finish};

/// With `info`, the layer says which checks are on.
const LAYER_SETTINGS: &str = "\
khronos_validation.report_flags = error,warn,info
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT,\
VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT
";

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

#[test]
fn gst_launch_filters_a_file() {
    let picture = Picture::scene("I420", (101, 75), 1);
    let folder = tempfile::tempdir().unwrap();
    let input = picture.to_buffer();
    std::fs::write(folder.path().join("in"), &*input.map_readable().unwrap()).unwrap();

    for settings in [
        "frames-in-flight=1 mode=gaussian sigma=8",
        "frames-in-flight=3 sigma=20 regions=<<4,4,40,30>,<70,-6,90,50>>",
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
fn glimagesink_takes_every_frame() {
    at_both_depths(|depth| {
        let launch = tool(
            "gst-launch-1.0",
            &format!(
                "videotestsrc num-buffers=20 ! video/x-raw,format=NV12,width=131,height=77 \
                 ! rustpostfx {depth} ! glimagesink sync=false qos=false"
            ),
        );
        let mut command = Command::new("xvfb-run");
        command.arg("--auto-servernum").arg(launch.get_program());
        command.args(launch.get_args());
        command.env("GST_DEBUG", "rustpostfx:4");
        let (code, log) = finish(command);
        assert_eq!(code, Some(0), "{log}");
        assert!(log.contains("frames=(guint64)20,"), "{log}");
    });
}

#[test]
fn the_validation_layer_has_nothing_to_say_even_of_synchronization() {
    at_both_depths(|depth| {
        let ways = ["", "regions=<<9,9,50,40>> feather=3", "zero-copy=false"];
        let chain: String = (EFFECTS.iter().zip(ways.iter().cycle()))
            .map(|(effect, way)| format!("rustpostfx {depth} {effect} {way} ! "))
            .collect();
        let branches = ["NV12", "RGBA"].map(|format| {
            format!(
                "videotestsrc num-buffers=6 ! video/x-raw,format={format},width=131,height=77 \
                 ! {chain} fakesink "
            )
        });
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("vk_layer_settings.txt"), LAYER_SETTINGS).unwrap();
        let mut command = tool("gst-launch-1.0", &branches.concat());
        command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        command.env("VK_LAYER_SETTINGS_PATH", folder.path());
        let (code, log) = finish(command);
        assert_eq!(code, Some(0), "{log}");

        let is_on = |line: &str| line.contains("Current Enables") && line.contains("SYNCHRO");
        assert!(log.lines().any(is_on), "the layer is not on: {log}");
        let is_complaint =
            |l: &&str| l.contains("Validation Error") || l.contains("Validation Warn");
        let complaints: Vec<&str> = log.lines().filter(is_complaint).collect();
        assert!(complaints.is_empty(), "{complaints:#?}");
    });
}
