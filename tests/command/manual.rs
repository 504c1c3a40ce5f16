//! Runs the manual's shell commands, with stand-ins for the camera and the loudspeakers.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::person::segmenter;
use crate::portrait::{Portrait, YUNET, scene, test_data};
use crate::support::screen::Screen;
use crate::support::{AUDIO, NUMBERED, Running, TestDir, psnr, wait_until};

const RECIPES: &str = include_str!("../../docs/recipes.md");
const RELAY: &str = "gst-launch-1.0 -e srtsrc";
const SENDER: &str = "ffmpeg -re ";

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
    // These two run side by side, in a test of their own.
    RELAY,
    SENDER,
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
    let (_, shader) = RECIPES.split_once("```glsl\n").unwrap();
    dir.write("in/negative.frag", shader.split("```").next().unwrap());
    dir.write("in/holiday/day 1/beach.mp4", dir.read("in/upright.mp4"));
    dir.write(
        "cache/rustpostfx/face_detection_yunet_2023mar.onnx",
        fs::read(test_data(YUNET)).unwrap(),
    );
    dir.write(
        "cache/rustpostfx/selfie_segmentation_landscape.onnx",
        fs::read(segmenter()).unwrap(),
    );
}

#[test]
fn every_command_in_the_manual_runs() {
    let screen = Screen::new();
    let dir = &screen.dir;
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
            let mut shell = dir.shell(&(variables.clone() + &line));
            shell
                .current_dir(&folder)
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

/// The command of the recipes that has this text.
fn recipe(text: &str) -> String {
    let page = RECIPES.replace("\\\n", "");
    page.lines()
        .find(|line| line.contains(text))
        .unwrap()
        .into()
}

#[test]
fn the_shader_recipe_inverts_the_edges() {
    let screen = Screen::new();
    let dir = &screen.dir;
    make_inputs(dir);
    let mut shell = dir.shell(&recipe("glshader fragment"));
    shell.current_dir(dir.path("in"));
    screen.start(shell).wait().succeeded();
    dir.run("filter in/clip.mp4 edges.y4m --mode sobel")
        .succeeded();
    let edges = dir.pixels("edges.y4m", "gray");
    let inverted = Vec::from_iter(edges.iter().map(|code| 255 - code));
    assert!(psnr(&dir.pixels("in/negative.mp4", "gray"), &inverted) > 25.0);
}

#[test]
fn the_network_recipe_filters_the_video_and_keeps_the_sound_in_step() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -g 25 clip.mp4"));
    let tcp = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let udp = UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let start = |command: &str| {
        let command = command
            .replace(":1935/", &format!(":{tcp}/"))
            .replace(":7001", &format!(":{udp}"));
        Running::start(dir.shell(&format!("exec {command}")))
    };
    let is_open = |table: &str, port: u16| {
        let sockets = fs::read_to_string(format!("/proc/net/{table}")).unwrap();
        sockets.contains(&format!("0100007F:{port:04X} 00000000:0000"))
    };
    let server = start("ffmpeg -listen 1 -i rtmp://127.0.0.1:1935/live/KEY -c copy got.flv");
    wait_until(|| is_open("tcp", tcp));
    // Blocks of this size keep the frames' numbers.
    let relay = start(&recipe(RELAY).replace("mode=pixelate", "mode=pixelate block-size=8"));
    wait_until(|| is_open("udp", udp));
    start(&recipe(SENDER)).wait().succeeded();
    // `rtmp2sink` logs a harmless critical message about an answer of FFmpeg's server.
    assert_eq!(relay.wait().code, Some(0));
    server.wait();

    // SRT drops what is still on its way when the sender closes.
    assert_eq!(dir.numbers("got.flv")[..75], Vec::from_iter(0..75));
    // `tsdemux` adapts all timestamps to the receiver's clock, and a player follows them.
    dir.ffmpeg(
        "-i got.flv -c:v copy -af aresample=async=1:min_hard_comp=0.001 -c:a pcm_s16le played.mkv",
    );
    assert!(dir.audio_delay("played.mkv").abs() < 0.05);
    // In frame 1, the block from 8 to 16 is half white and half black.
    let halved = dir.pixels("got.flv", "gray")[96 * 64 + 10];
    assert!(halved.abs_diff(128) < 20, "{halved}");
}
