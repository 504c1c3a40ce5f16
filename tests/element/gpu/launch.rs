//! The built plugin in `gst-launch-1.0`, with a window.

use std::process::Command;

use crate::support::{at_both_queue_depths, gst_tool, run_command};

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
