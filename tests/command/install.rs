//! `scripts/install`, in a home folder of its own.

use crate::support::{PROGRAM, Running, TestDir, VIDEO};

#[test]
fn the_plugin_is_found_with_no_variable_until_it_is_removed() {
    let dir = TestDir::new();
    let run = |program: &str, arguments: &str| {
        let mut command = dir.tool(program, arguments);
        command.env("HOME", dir.path("my home"));
        for variable in [
            "XDG_DATA_HOME",
            "XDG_CACHE_HOME",
            "GST_PLUGIN_SYSTEM_PATH",
            "GST_REGISTRY",
        ] {
            command.env_remove(variable);
        }
        Running::start(command).wait()
    };
    let install = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/install");
    let built = std::env::current_exe()
        .unwrap()
        .with_file_name("libgstrustpostfx.so");
    std::os::unix::fs::symlink(built, dir.path("built.so")).unwrap();
    let launch = || {
        run(
            "gst-launch-1.0",
            "videotestsrc num-buffers=2 ! rustpostfx ! fakesink",
        )
    };

    run(install, "built.so").succeeded();
    launch().succeeded();

    dir.write("junk.so", "no library");
    run(install, "junk.so")
        .exited(1)
        .logged(&["nothing was installed"]);
    launch().succeeded();

    // The command has the same element built in.
    dir.ffmpeg(&format!("{VIDEO} in/a.mp4"));
    run(PROGRAM, "batch in -o out").without_warnings();

    let mut unforked = dir.command("devices");
    unforked.env("XDG_DATA_HOME", dir.path("my home/.local/share"));
    unforked.env("GST_REGISTRY", dir.path("new.bin"));
    unforked.env("GST_REGISTRY_FORK", "no");
    unforked.env_remove("GST_PLUGIN_SYSTEM_PATH");
    (Running::start(unforked).wait().exited(1)).logged(&["Unset GST_REGISTRY_FORK"]);

    run(install, "--remove").succeeded();
    launch().exited(1).logged(&["no element \"rustpostfx\""]);
    assert_eq!(dir.files("my home/.local"), [""; 0]);
}
