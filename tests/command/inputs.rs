//! Names, folders and reports.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{PROGRAM, Running, TestDir, VIDEO};

fn dir_with_clip() -> (TestDir, Vec<u8>) {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} clip.mp4"));
    let clip = dir.read("clip.mp4");
    (dir, clip)
}

#[test]
fn any_name_works_and_folders_are_mirrored() {
    let (dir, clip) = dir_with_clip();
    let longest = format!("{}.mp4", "n".repeat(251));
    let names = [
        "two words.mp4",
        "it's \"so\" ! fakesink.mp4",
        "100%d%20#?.mp4",
        "été/深/CLIP.MP4",
        "-n.Mp4",
        "$(ls)\n.mp4",
        ".hidden.mp4",
        "really mp4.mkv",
        &longest,
    ];
    for name in names {
        dir.write(format!("in/{name}"), &clip);
    }
    dir.write(OsStr::from_bytes(b"in/latin \xe9.mp4"), &clip);
    let videos = dir.files("in");
    dir.write("in/notes.txt", "text");
    dir.write("in/._clip.mp4", "attributes");
    symlink("..", dir.path("in/été/loop")).unwrap();
    symlink("nowhere", dir.path("in/shortcut")).unwrap();

    // x264 does not always give the same bytes.
    dir.batch("--encoder mpeg4")
        .succeeded()
        .logged(&["notes.txt", "skipped"])
        .logged(&["10 done"]);
    assert_eq!(dir.files("out"), videos);
    for name in names {
        assert!(
            dir.read(&format!("out/{name}")) == dir.read("out/-n.Mp4"),
            "{name}"
        );
    }
    assert!(dir.read("out/-n.Mp4") != clip);
}

#[test]
fn an_input_is_never_overwritten() {
    let (dir, clip) = dir_with_clip();
    dir.write("in/a.mp4", &clip);
    dir.write("other/a.mp4", &clip);
    symlink("in", dir.path("alias")).unwrap();
    std::fs::create_dir(dir.path("links")).unwrap();
    symlink("../in/a.mp4", dir.path("links/a.mp4")).unwrap();
    // A hard link, like a second mount, gives the file a path that canonicalizes differently.
    std::fs::create_dir(dir.path("twin")).unwrap();
    std::fs::hard_link(dir.path("in/a.mp4"), dir.path("twin/a.mp4")).unwrap();
    for arguments in [
        "in -o twin",
        "in -o in",
        "in/a.mp4 -o in/",
        "in -o alias",
        "in -o new/../in",
        "links -o in",
        "clip.mp4 -o .",
        "other in -o in",
    ] {
        dir.run(&format!("batch {arguments} --overwrite"))
            .exited(1)
            .logged(&["would replace the input"]);
    }
    assert!(dir.read("in/a.mp4") == clip && dir.read("clip.mp4") == clip);
}

#[test]
fn inputs_that_share_an_output_are_refused_before_any_work() {
    let (dir, clip) = dir_with_clip();
    for name in ["in/first.mp4", "in/a.mp4", "other/a.mp4"] {
        dir.write(name, &clip);
    }
    dir.run("batch in other -o out")
        .exited(1)
        .logged(&["in/a.mp4", "other/a.mp4", "out/a.mp4"]);
    assert!(!dir.path("out").exists());
    dir.run("batch in ./in/a.mp4 -o out")
        .succeeded()
        .logged(&["2 done, 0 skipped"]);
}

#[test]
fn results_inside_the_input_folder_are_not_filtered_again() {
    let (dir, clip) = dir_with_clip();
    dir.write("in/a.mp4", &clip);
    dir.run("batch in -o in/out").succeeded();
    dir.run("batch in -o in/out")
        .succeeded()
        .logged(&["0 done, 1 skipped"]);
    assert_eq!(dir.files("in"), ["a.mp4", "out/a.mp4"]);
}

#[test]
fn a_run_with_no_input_output_folder_or_adapter_is_refused() {
    let (dir, _) = dir_with_clip();
    dir.batch("")
        .exited(1)
        .logged(&["There is no video or image"]);
    dir.write("file", "");
    dir.run("batch clip.mp4 -o file")
        .exited(1)
        .logged(&["file", "not a folder"]);
    dir.run("batch clip.mp4 -o out --adapter nonesuch")
        .exited(1)
        .logged(&["No adapter", "nonesuch"]);
}

#[test]
fn json_has_one_line_for_each_file() {
    let (dir, clip) = dir_with_clip();
    dir.write("in/a.mp4", &clip);
    dir.write("in/b.mp4", "broken");
    dir.write("in/c.mp4", &clip);
    dir.run("batch in/c.mp4 -o out --mode sobel --sigma 2")
        .succeeded();
    let finished = dir
        .batch("--json --jobs 1 --mode sobel --sigma 2")
        .exited(1);
    assert!(!finished.log.contains(['\x1b', '\r']), "{:?}", finished.log);
    let lines = Vec::from_iter(
        finished
            .text()
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    let column = |name| Value::from_iter(lines.iter().map(|line| line[name].clone()));
    assert_eq!(column("input"), json!(["in/a.mp4", "in/b.mp4", "in/c.mp4"]));
    assert_eq!(
        column("output"),
        json!(["out/a.mp4", "out/b.mp4", "out/c.mp4"])
    );
    assert_eq!(column("status"), json!(["done", "failed", "skipped"]));
    assert_eq!(column("frames"), json!([25, 0, 0]));
    assert_eq!(
        column("warnings"),
        json!([["mode=sobel ignores sigma."], [], []])
    );
    assert!(lines[0]["error"].is_null() && lines[1]["error"].is_string());
}

#[test]
fn a_terminal_gets_progress_bars() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=640x360:d=8 -preset ultrafast in/a.mp4");
    let mut script = dir.tool("script", "--quiet --return /dev/null --command");
    script
        .arg(r#"stty cols 100 rows 24; "$PROGRAM" batch in -o out"#)
        .env("PROGRAM", PROGRAM)
        .env("TERM", "xterm");
    let screen = Running::start(script).wait().succeeded().text();
    for part in ["░", "/200 frames", "0/1 files", "1 done"] {
        assert!(screen.contains(part), "no {part} in {screen}");
    }
}

#[test]
fn a_file_may_be_named_by_its_descriptor() {
    let (dir, _) = dir_with_clip();
    let mut shell = dir.tool("bash", "-c");
    shell.args([r#"exec "$0" batch /dev/stdin -o out <clip.mp4"#, PROGRAM]);
    Running::start(shell)
        .wait()
        .succeeded()
        .logged(&["25 frames"]);
}

#[test]
fn a_new_output_folder_may_end_in_a_dot() {
    let (dir, _) = dir_with_clip();
    dir.run("batch clip.mp4 -o new/.").succeeded();
    assert_eq!(dir.files("new"), ["clip.mp4"]);
}
