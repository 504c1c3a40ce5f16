//! Runs the manual's shell commands, with stand-ins for the camera and the loudspeakers.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::person::segmenter;
use crate::portrait::{Portrait, YUNET, scene, test_data};
use crate::support::screen::Screen;
use crate::support::{AUDIO, PROGRAM, TestDir};

/// How the commands begin that build, install, or need another program or a real device.
const NOT_RUN: &[&str] = &[
    "cargo ",
    "scripts/",
    "export GST_PLUGIN_PATH",
    "BENCH_PLUGIN=",
    "sudo ",
    "deface ",
    "curl ",
    // `outputs` runs these.
    "cd /mnt/videos",
    "find . ",
];

const STAND_INS: &[(&str, &str)] = &[
    ("v4l2src ! image/jpeg", "v4l2src ! jpegenc ! image/jpeg"),
    (
        "v4l2src",
        "videotestsrc is-live=true num-buffers=5 ! video/x-raw,format=YUY2",
    ),
    (
        "gst-launch-1.0 videotestsrc ! ",
        "gst-launch-1.0 videotestsrc num-buffers=5 ! ",
    ),
    ("num-buffers=1500", "num-buffers=2"),
    ("autovideosink", "ximagesink sync=false"),
    ("glimagesink", "glimagesink sync=false"),
    (
        "playbin uri=file:///path/to",
        "playbin audio-sink=fakesink video-sink=fakesink uri=file://$PWD",
    ),
    (" --device /dev/video2", ""),
    (" --output-device /dev/video10 --no-window", ""),
    ("~/", "./"),
    // The tests have another export of the model than the hub, which the command would fetch again.
    (
        "--blur-background",
        "--person-model $XDG_CACHE_HOME/rustpostfx/selfie_segmentation_landscape.onnx",
    ),
];

/// Each block's commands, on one line each and without their comments.
fn blocks() -> Vec<Vec<String>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages
        .filter(|path| path.is_file())
        .chain([root.join("README.md")]);
    let text =
        String::from_iter(pages.map(|path| fs::read_to_string(path).unwrap())).replace("\\\n", "");
    let commands = |block: &str| {
        let lines = block
            .lines()
            .map(|line| line.split(" # ").next().unwrap().trim().to_owned());
        lines
            .filter(|line| !line.is_empty() && !NOT_RUN.iter().any(|start| line.starts_with(start)))
            .collect()
    };
    text.split("```")
        .filter_map(|part| part.strip_prefix("sh\n"))
        .map(commands)
        .collect()
}

fn make_inputs(dir: &TestDir) {
    dir.write(
        "raw",
        scene([320, 240], &[Portrait::at(160.0, 100.0, 90.0)]).into_raw(),
    );
    dir.ffmpeg(&format!(
        "-stream_loop 12 -f rawvideo -pix_fmt rgb24 -s 320x240 -r 1 -i raw {AUDIO} -pix_fmt yuv420p in/clip.mp4"
    ));
    dir.ffmpeg("-i in/clip.mp4 -vf transpose -t 2 in/upright.mp4");
    dir.ffmpeg("-i in/clip.mp4 -frames:v 1 -pix_fmt gray in/mask.png");
    dir.write("in/holiday/day 1/beach.mp4", dir.read("in/upright.mp4"));
    dir.write(
        "cache/rustpostfx/face_detection_yunet_2023mar.onnx",
        fs::read(test_data(YUNET)).unwrap(),
    );
    dir.write(
        "cache/rustpostfx/selfie_segmentation_landscape.onnx",
        fs::read(segmenter()).unwrap(),
    );
    fs::create_dir(dir.path("plugins")).unwrap();
    let plugin = std::env::current_exe()
        .unwrap()
        .with_file_name("libgstrustpostfx.so");
    symlink(plugin, dir.path("plugins/libgstrustpostfx.so")).unwrap();
}

#[test]
fn every_command_in_the_manual_runs() {
    let screen = Screen::new();
    let (dir, programs) = (&screen.dir, Path::new(PROGRAM).parent().unwrap().display());
    make_inputs(dir);
    let blocks = blocks();
    assert!(blocks.concat().len() > 40);
    for (index, block) in blocks.iter().enumerate() {
        let folder = dir.path(index.to_string());
        fs::create_dir_all(&folder).unwrap();
        for input in fs::read_dir(dir.path("in")).unwrap().flatten() {
            symlink(input.path(), folder.join(input.file_name())).unwrap();
        }
        let mut variables = String::new();
        for written in block {
            println!("{written}");
            let mut line = STAND_INS
                .iter()
                .fold(written.clone(), |line, (real, stand_in)| {
                    line.replace(real, stand_in)
                });
            if !line.contains(' ') {
                variables += &format!("{line}; ");
            }
            let is_preview = line.starts_with("rustpostfx preview");
            if is_preview {
                let has_source = line.contains("clip.mp4") || line.contains("--test-pattern");
                line = format!(
                    "exec {line} {}",
                    if has_source { "" } else { "--test-pattern" }
                );
            }
            let mut shell = dir.tool("bash", "-o pipefail -c");
            shell.arg(variables.clone() + &line).current_dir(&folder);
            shell.env(
                "PATH",
                format!("{programs}:{}", std::env::var("PATH").unwrap()),
            );
            shell
                .env("GST_PLUGIN_PATH", dir.path("plugins"))
                .env("XDG_CACHE_HOME", dir.path("cache"));
            let mut running = screen.start(shell);
            if is_preview {
                running.wait_for(" fps");
            } else {
                running.wait().succeeded();
            }
        }
    }
}
