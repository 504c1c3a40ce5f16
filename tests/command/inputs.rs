//! Names, folders and reports.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Desk, PROGRAM, Running, VIDEO};

fn desk_with_clip() -> (Desk, Vec<u8>) {
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} clip.mp4"));
    let clip = desk.read("clip.mp4");
    (desk, clip)
}

#[test]
fn any_name_works_and_folders_are_mirrored() {
    let (desk, clip) = desk_with_clip();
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
        desk.write(format!("in/{name}"), &clip);
    }
    desk.write(OsStr::from_bytes(b"in/latin \xe9.mp4"), &clip);
    let films = desk.files("in");
    desk.write("in/notes.txt", "text");
    desk.write("in/._clip.mp4", "attributes");
    symlink("..", desk.path("in/été/loop")).unwrap();
    symlink("nowhere", desk.path("in/shortcut")).unwrap();

    // x264 does not always give the same bytes.
    desk.batch("--encoder mpeg4")
        .succeeded()
        .said(&["notes.txt", "passed over"])
        .said(&["10 done"]);
    assert_eq!(desk.files("out"), films);
    for name in names {
        assert!(
            desk.read(&format!("out/{name}")) == desk.read("out/-n.Mp4"),
            "{name}"
        );
    }
    assert!(desk.read("out/-n.Mp4") != clip);
}

#[test]
fn an_input_is_never_overwritten() {
    let (desk, clip) = desk_with_clip();
    desk.write("in/a.mp4", &clip);
    desk.write("other/a.mp4", &clip);
    symlink("in", desk.path("alias")).unwrap();
    std::fs::create_dir(desk.path("links")).unwrap();
    symlink("../in/a.mp4", desk.path("links/a.mp4")).unwrap();
    // As a second mount or another letter case does, this gives a name that no path reveals.
    std::fs::create_dir(desk.path("twin")).unwrap();
    std::fs::hard_link(desk.path("in/a.mp4"), desk.path("twin/a.mp4")).unwrap();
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
        desk.run(&format!("batch {arguments} --overwrite"))
            .exited(1)
            .said(&["would replace the input"]);
    }
    assert!(desk.read("in/a.mp4") == clip && desk.read("clip.mp4") == clip);
}

#[test]
fn inputs_that_share_an_output_are_refused_before_any_work() {
    let (desk, clip) = desk_with_clip();
    for name in ["in/first.mp4", "in/a.mp4", "other/a.mp4"] {
        desk.write(name, &clip);
    }
    desk.run("batch in other -o out")
        .exited(1)
        .said(&["in/a.mp4", "other/a.mp4", "out/a.mp4"]);
    assert!(!desk.path("out").exists());
    desk.run("batch in ./in/a.mp4 -o out")
        .succeeded()
        .said(&["2 done, 0 skipped"]);
}

#[test]
fn results_inside_the_input_folder_are_not_filtered_again() {
    let (desk, clip) = desk_with_clip();
    desk.write("in/a.mp4", &clip);
    desk.run("batch in -o in/out").succeeded();
    desk.run("batch in -o in/out")
        .succeeded()
        .said(&["0 done, 1 skipped"]);
    assert_eq!(desk.files("in"), ["a.mp4", "out/a.mp4"]);
}

#[test]
fn a_run_with_nothing_to_do_or_nowhere_to_write_says_so() {
    let (desk, _) = desk_with_clip();
    desk.batch("").exited(1).said(&["There is no MP4"]);
    desk.write("file", "");
    desk.run("batch clip.mp4 -o file")
        .exited(1)
        .said(&["file", "not a folder"]);
    desk.run("batch clip.mp4 -o out --adapter nonesuch")
        .exited(1)
        .said(&["No adapter", "nonesuch"]);
}

#[test]
fn json_has_one_line_for_each_file() {
    let (desk, clip) = desk_with_clip();
    desk.write("in/a.mp4", &clip);
    desk.write("in/b.mp4", "broken");
    desk.write("in/c.mp4", &clip);
    desk.write("out/c.mp4", "there");
    let ended = desk
        .batch("--json --jobs 1 --mode sobel --sigma 2")
        .exited(1);
    assert!(!ended.log.contains(['\x1b', '\r']), "{:?}", ended.log);
    let lines = Vec::from_iter(
        ended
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
fn a_terminal_gets_bars() {
    let desk = Desk::new();
    desk.ffmpeg("-f lavfi -i testsrc2=s=640x360:d=8 -preset ultrafast in/a.mp4");
    let mut script = desk.tool("script", "--quiet --return /dev/null --command");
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
    let (desk, _) = desk_with_clip();
    let mut shell = desk.tool("bash", "-c");
    shell.args([r#"exec "$0" batch /dev/stdin -o out <clip.mp4"#, PROGRAM]);
    Running::start(shell)
        .wait()
        .succeeded()
        .said(&["25 frames"]);
}

#[test]
fn a_new_output_folder_may_end_in_a_dot() {
    let (desk, _) = desk_with_clip();
    desk.run("batch clip.mp4 -o new/.").succeeded();
    assert_eq!(desk.files("new"), ["clip.mp4"]);
}
