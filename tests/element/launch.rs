//! The built plugin, loaded by GStreamer's command-line tools.

use std::process::Command;

use crate::support::{Frame, assert_matches, at_both_queue_depths, gst_tool, run_command};

#[test]
fn gst_launch_filters_a_file() {
    let frame = Frame::pattern("I420", (101, 75), 1);
    let folder = tempfile::tempdir().unwrap();
    let input = frame.to_buffer();
    std::fs::write(folder.path().join("in"), &*input.map_readable().unwrap()).unwrap();

    for settings in [
        "frames-in-flight=1 mode=gaussian sigma=8",
        "frames-in-flight=3 sigma=20 regions=<<4,4,40,30>,<70,-6,90,50>>",
    ] {
        let pipeline = format!(
            "filesrc location=in ! rawvideoparse format=i420 width=101 height=75 \
             ! rustpostfx {settings} ! filesink location=out"
        );
        let mut command = gst_tool("gst-launch-1.0", &pipeline);
        command.current_dir(&folder);
        let (code, log) = run_command(command);
        assert_eq!(code, Some(0), "{log}");

        let output = gst::Buffer::from_slice(std::fs::read(folder.path().join("out")).unwrap());
        assert_matches(settings, &frame, &Frame::from_buffer(&frame.caps, &output));
    }
}

/// Shows 20 frames in a window, with `before` ahead of the element. Returns the element's log.
fn show_in_glimagesink(before: &str, settings: &str) -> String {
    let launch = gst_tool(
        "gst-launch-1.0",
        &format!(
            "videotestsrc num-buffers=20 ! video/x-raw,format=NV12,width=131,height=77 \
             ! {before} rustpostfx {settings} ! glimagesink sync=false qos=false"
        ),
    );
    let mut command = Command::new("xvfb-run");
    command.arg("--auto-servernum").arg(launch.get_program());
    command.args(launch.get_args());
    command.env("GST_DEBUG", "rustpostfx:4");
    let (code, log) = run_command(command);
    assert_eq!(code, Some(0), "{log}");
    assert!(log.contains("frames=(guint64)20,"), "{log}");
    log
}

#[test]
fn glimagesink_takes_every_frame() {
    at_both_queue_depths(|depth| {
        let log = show_in_glimagesink("", depth);
        assert!(!log.contains("memory:GLMemory"), "{log}");
    });
}

#[test]
#[cfg(all(feature = "gl", target_os = "linux"))]
fn glimagesink_takes_every_frame_in_gl_memory() {
    at_both_queue_depths(|depth| {
        let log = show_in_glimagesink("glupload ! glcolorconvert !", depth);
        let [shared, mapped] = crate::support::gl::all_shared(20);
        assert!(
            log.contains(&format!(
                "gl-shared=(guint64){shared}, gl-mapped=(guint64){mapped},"
            )),
            "{log}"
        );
    });
}
