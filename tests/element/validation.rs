//! Vulkan is used as its specification says.

use crate::support::{EFFECTS, at_both_depths, finish, tool};

/// With `info`, the layer says which checks are on.
const LAYER_SETTINGS: &str = "\
khronos_validation.report_flags = error,warn,info
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT,\
VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT
";

#[test]
fn the_validation_layer_has_nothing_to_say_even_of_synchronization() {
    at_both_depths(|depth| {
        let ways = ["", "regions=<<9,9,50,40>> feather=3", "zero-copy=false"];
        let chain: String = (EFFECTS.iter().zip(ways.iter().cycle()))
            .map(|(effect, way)| format!("rustpostfx {depth} {effect} {way} ! "))
            .collect();
        let branches =
            [("NV12", false), ("RGBA", false), ("I420", true)].map(|(format, is_live)| {
                format!(
                    "videotestsrc num-buffers=6 is-live={is_live} \
                 ! video/x-raw,format={format},width=131,height=77 \
                 ! {chain} video/x-raw,format=BGRx ! fakesink "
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
