//! `filter`'s arguments, its pipes, and its care for existing files.

use std::process::Command;

use crate::support::{
    NUMBERED, PROGRAM, Running, TestDir, VIDEO, assert_only_pixels_changed, wait_until,
};

#[test]
fn with_the_same_container_only_the_pixels_change() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -metadata title=Zoë in/a.mp4"));
    let finished = dir
        .run("filter in/a.mp4 out/a.mp4 --json")
        .without_warnings();
    assert_only_pixels_changed(&dir, "a.mp4");
    let line: serde_json::Value = serde_json::from_slice(&finished.output).unwrap();
    assert_eq!(line["status"], "done");
    assert_eq!(line["frames"], 100);
}

#[test]
fn no_file_is_replaced_unless_that_is_asked_for_and_possible() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} a.mp4"));
    let input = dir.read("a.mp4");
    dir.write("cut.mp4", &input[..input.len() / 2]);
    dir.write("out/b.mkv", "old");
    for (arguments, cause) in [
        ("a.mp4 out/b.mkv", "--overwrite"),
        ("cut.mp4 out/b.mkv --overwrite", "truncated"),
        ("missing.mp4 out/b.mkv --overwrite", "No such file"),
        ("a.mp4 ./a.mp4 --overwrite", "would replace the input"),
        ("a.mp4 out/b.xyz", "extensions: mp4"),
        ("a.mp4 out", "batch"),
        ("a.mp4 - --json", "standard output"),
        ("a.mp4 out/b.gif --encoder h264", "--encoder"),
        ("a.mp4 out/b.webm --encoder h264", "does not take h264"),
        ("- out/b.mp4", "empty"),
    ] {
        dir.run(&format!("filter {arguments}"))
            .exited(1)
            .logged(&[cause]);
        assert_eq!(dir.files("out"), ["b.mkv"]);
        assert!(dir.read("out/b.mkv") == b"old" && dir.read("a.mp4") == input);
    }
    dir.run("filter a.mp4 out/b.mkv --overwrite")
        .without_warnings();
    assert_eq!(dir.probe("out/b.mkv").video("codec_name"), "h264");
}

#[test]
fn names_are_never_parsed_as_pipelines_or_uris() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -c:v libx264 a.ts"));
    let name = "é ! fakesink \"%20#?";
    dir.write(format!("{name}.TS"), dir.read("a.ts"));
    let mut command = dir.command("filter --mode none");
    command.args([format!("{name}.TS"), format!("{name}.MKV")]);
    Running::start(command).wait().succeeded();
    dir.write("b.mkv", dir.read(&format!("{name}.MKV")));
    assert_eq!(dir.numbers("b.mkv"), Vec::from_iter(0..100));
}

/// `$0` is the command.
fn shell(dir: &TestDir, script: &str) -> Command {
    let mut command = dir.tool("bash", "-o pipefail -c");
    command.args([script, PROGRAM]);
    command
}

#[test]
fn y4m_passes_between_two_ffmpegs_in_any_size_and_format() {
    let dir = TestDir::new();
    let mut random = fastrand::Rng::with_seed(16);
    for format in [
        "yuv420p",
        "yuvj422p",
        "yuv444p",
        "yuv411p",
        "gray",
        "gray16le",
        "yuv444p10le",
    ] {
        let width = random.u32(1..70);
        let height = random.u32(1..50);
        let source = format!("-f lavfi -i testsrc=s={width}x{height}:r=30000/1001 -frames:v 3");
        dir.ffmpeg(&format!("{source} -pix_fmt {format} -strict -1 a.y4m"));
        let script = r#"cat a.y4m | "$0" filter - - --mode none | cat > b.y4m"#;
        Running::start(shell(&dir, script))
            .wait()
            .without_warnings();
        let old = dir.probe("a.y4m");
        let new = dir.probe("b.y4m");
        for field in ["pix_fmt", "color_range", "r_frame_rate", "chroma_location"] {
            assert_eq!(old.video(field), new.video(field));
        }
        let is_same = dir.pixels("a.y4m", format) == dir.pixels("b.y4m", format);
        assert!(is_same, "{format} {width}x{height}");
    }
}

#[test]
fn a_pipe_may_be_one_end_and_a_broken_one_is_an_error() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} a.y4m"));
    let run = |script| Running::start(shell(&dir, script)).wait();
    run(r#"cat a.y4m | "$0" filter - b.mp4 && "$0" filter b.mp4 - > c.y4m"#).succeeded();
    assert_eq!(dir.numbers("c.y4m"), Vec::from_iter(0..100));

    run(r#"head -c 100000 a.y4m | "$0" filter - out/d.mp4"#)
        .exited(1)
        .logged(&["truncated"]);
    run(r#""$0" filter - out/d.mp4 < b.mp4"#)
        .exited(1)
        .logged(&["must be Y4M"]);
    run(r#""$0" filter a.y4m - | head -c 1"#)
        .exited(1)
        .logged(&["cannot be written"]);
    dir.write("huge.y4m", "YUV4MPEG2 W99999 H99999\nFRAME\n");
    dir.run("filter huge.y4m out/d.mp4")
        .exited(1)
        .logged(&["99999"]);
    assert_eq!(dir.files("out"), [""; 0]);
}

#[test]
fn a_pipe_may_pause_for_longer_than_the_stall_timeout() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} a.y4m"));
    let script = r#"(head -c 50000 a.y4m; sleep 3; tail -c +50001 a.y4m) |
        "$0" filter - - --mode none --stall-timeout 1 > b.y4m"#;
    Running::start(shell(&dir, script)).wait().succeeded();
    assert_eq!(dir.numbers("b.y4m"), Vec::from_iter(0..100));
}

#[test]
fn a_run_that_waits_for_its_pipe_can_be_interrupted() {
    let dir = TestDir::new();
    let script = r#"mkfifo silent; exec "$0" filter - out/a.y4m <> silent"#;
    let run = Running::start(shell(&dir, script));
    wait_until(|| dir.files("out").len() == 2);
    run.signal("TERM");
    run.wait().exited(130);
    assert_eq!(dir.files("out"), [""; 0]);
}

#[test]
fn each_subcommand_has_examples_completions_and_a_manual_page() {
    let dir = TestDir::new();
    dir.run("man pages").succeeded();
    for name in [
        "filter",
        "batch",
        "preview",
        "devices",
        "completions",
        "man",
    ] {
        let help = dir.run(&format!("{name} --help")).succeeded().text();
        assert!(help.contains(&format!("\n  rustpostfx {name}")), "{help}");
        assert!(dir.files("pages").contains(&format!("rustpostfx-{name}.1")));
    }
    assert!(dir.run("man").succeeded().text().contains(".TH rustpostfx"));
    let script = r#". <("$0" completions bash); COMP_WORDS=(rustpostfx filter --mode so) COMP_CWORD=3
        _rustpostfx rustpostfx so --mode; echo "${COMPREPLY[@]}""#;
    assert_eq!(Running::start(shell(&dir, script)).wait().text(), "sobel\n");
}
