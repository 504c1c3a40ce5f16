//! The element under Vulkan's validation layer.

use std::process::Command;

use crate::support::{EFFECTS, at_both_queue_depths, gst_tool, run_command};

/// The `info` flag makes the layer log which checks are enabled.
const LAYER_SETTINGS: &str = "\
khronos_validation.report_flags = error,warn,info
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT,\
VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT
";

#[test]
fn the_validation_layer_reports_nothing_with_synchronization_checks_on() {
    at_both_queue_depths(|depth| {
        let variants = ["", "regions=<<9,9,50,40>> feather=3", "zero-copy=false"];
        let chain: String = (EFFECTS.iter().zip(variants.iter().cycle()))
            .map(|(effect, variant)| format!("rustpostfx {depth} {effect} {variant} ! "))
            .collect();
        let branches =
            [("NV12", false), ("RGBA", false), ("I420", true)].map(|(format, is_live)| {
                format!(
                    "videotestsrc num-buffers=6 is-live={is_live} \
                 ! video/x-raw,format={format},width=131,height=77 \
                 ! {chain} video/x-raw,format=BGRx ! fakesink "
                )
            });
        validate(gst_tool("gst-launch-1.0", &branches.concat()));
    });
}

#[test]
#[cfg(all(feature = "gl", target_os = "linux"))]
fn the_validation_layer_reports_nothing_for_memory_that_is_shared_with_gl() {
    use crate::support::gl::{GL_FORMATS, gl_variables};
    at_both_queue_depths(|depth| {
        let branches = GL_FORMATS.map(|format| {
            format!(
                "videotestsrc num-buffers=9 ! video/x-raw,format={format},width=131,height=77 ! glupload \
                 ! rustpostfx {depth} ! rustpostfx {depth} sigma=9 regions=<<9,9,50,40>> ! fakesink "
            )
        });
        let mut command = gst_tool("gst-launch-1.0", &branches.concat());
        command
            .envs(gl_variables())
            .env("GST_DEBUG", "rustpostfx:4");
        let log = validate(command);
        assert_eq!(log.matches("gl-shared=(guint64)9,").count(), 6, "{log}");
    });
}

/// Runs `command` under the layer, checks that it finds nothing, and returns the output.
fn validate(mut command: Command) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("vk_layer_settings.txt"), LAYER_SETTINGS).unwrap();
    command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    command.env("VK_LAYER_SETTINGS_PATH", folder.path());
    let (code, log) = run_command(command);
    assert_eq!(code, Some(0), "{log}");

    let is_on = |line: &str| line.contains("Current Enables") && line.contains("SYNCHRO");
    assert!(log.lines().any(is_on), "the layer is not on: {log}");
    let is_finding = |l: &&str| l.contains("Validation Error") || l.contains("Validation Warn");
    let findings: Vec<&str> = log.lines().filter(is_finding).collect();
    assert!(findings.is_empty(), "{findings:#?}");
    log
}
