//! An output appears only when it is complete, whatever happens and however many runs there are.

use std::fs;

use crate::support::{Desk, PROGRAM, Running, VIDEO, wait_until};

/// A run that has written a part of `out/a.mkv`, and is then suspended.
fn suspended_midway(desk: &Desk, flags: &str) -> Running {
    desk.ffmpeg("-f lavfi -i testsrc2=s=640x360:d=12 -preset ultrafast in/a.mkv");
    let run = Running::start(desk.command(&format!("batch in/a.mkv -o out --mode none {flags}")));
    let is_partial = |name: &String| {
        name.ends_with(".part")
            && fs::metadata(desk.path("out").join(name)).is_ok_and(|file| file.len() > 0)
    };
    wait_until(|| desk.files("out").iter().any(is_partial));
    run.signal("STOP");
    run
}

#[test]
fn an_interruption_leaves_nothing_new_and_keeps_the_old_output() {
    for signal in ["INT", "TERM"] {
        let desk = Desk::new();
        desk.write("out/a.mkv", "the old one");
        let run = suspended_midway(&desk, "--overwrite");
        run.signal(signal);
        run.signal("CONT");
        run.wait().exited(130).said(&["0 done", "1 interrupted"]);
        assert_eq!(desk.files("out"), ["a.mkv"]);
        assert_eq!(desk.read("out/a.mkv"), b"the old one");
    }
}

#[test]
fn nohup_keeps_a_run_going() {
    let desk = Desk::new();
    desk.ffmpeg("-f lavfi -i testsrc2=s=640x360:d=4 -preset ultrafast in/a.mkv");
    let mut command = desk.tool("nohup", "");
    command.args([PROGRAM, "batch", "in", "-o", "out"]);
    let run = Running::start(command);
    wait_until(|| !desk.files("out").is_empty());
    run.signal("HUP");
    run.wait().succeeded().said(&["1 done"]);
}

#[test]
fn a_rerun_after_a_kill_finishes_the_file_and_clears_up() {
    let desk = Desk::new();
    drop(suspended_midway(&desk, ""));
    assert!(
        matches!(&desk.files("out")[..], [part] if part.starts_with('.') && part.ends_with(".part"))
    );
    desk.ffmpeg(&format!("{VIDEO} in/a.mkv"));
    desk.batch("").succeeded();
    assert_eq!(desk.files("out"), ["a.mkv"]);
    desk.run("batch in -o fresh").succeeded();
    assert!(desk.read("out/a.mkv") == desk.read("fresh/a.mkv"));
}

#[test]
fn an_existing_output_stays_unless_it_is_to_be_overwritten() {
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} in/a.mp4"));
    desk.write("out/a.mp4", "the old one");
    desk.batch("").succeeded().said(&["a.mp4", "skipped"]);
    assert_eq!(desk.read("out/a.mp4"), b"the old one");
    desk.batch("--overwrite").succeeded();
    assert_eq!(desk.probe("out/a.mp4").video("codec_name"), "h264");
}

#[test]
fn a_write_that_fails_leaves_no_output() {
    let desk = Desk::new();
    let noise = "-f lavfi -i testsrc2=s=320x240:d=1,noise=alls=80:allf=t -qscale 2";
    for name in ["a.mp4", "a.mkv", "a.avi", "a.png"] {
        desk.ffmpeg(&format!(
            "{noise} -frames:v {} in/{name}",
            if name == "a.png" { 1 } else { 25 }
        ));
    }
    desk.ffmpeg(&format!("{VIDEO} in/small.mp4"));
    // With the signal ignored, a limit on the size of files acts as a full disk does.
    let mut limited = desk.tool("bash", "-c");
    limited.args([
        r#"trap '' XFSZ; ulimit -f 64; exec "$0" batch in -o out --mode none"#,
        PROGRAM,
    ]);
    let mut ended = Running::start(limited).wait().exited(1);
    for name in ["a.mp4", "a.mkv", "a.avi", "a.png"] {
        ended = ended.said(&[name, "cannot be written", "too large"]);
    }
    assert_eq!(desk.files("out"), ["small.mp4"]);
}

#[test]
fn a_second_run_does_the_rest_and_waits_for_the_first() {
    let desk = Desk::new();
    let first = suspended_midway(&desk, "");
    desk.ffmpeg(&format!("{VIDEO} in/b.mp4"));
    let mut second = Running::start(desk.command("batch in -o out --jobs 1"));
    second.wait_for("b.mp4: done");
    first.signal("CONT");
    first.wait().succeeded();
    second
        .wait()
        .succeeded()
        .said(&["a.mkv", "another run"])
        .said(&["1 done, 1 skipped"]);
    assert_eq!(desk.files("out"), ["a.mkv", "b.mp4"]);
    assert_eq!(desk.probe("out/a.mkv").each("frame", 0, "pts").len(), 300);
}

#[test]
fn a_stalled_file_is_given_up() {
    let desk = Desk::new();
    let first = suspended_midway(&desk, "");
    desk.ffmpeg(&format!("{VIDEO} in/b.mp4"));
    let mut second = Running::start(desk.command("batch in -o out --stall-timeout 5"));
    second.wait_for("another run");
    // While the run waits, its input becomes one that never answers, as on a server that has gone.
    fs::remove_file(desk.path("in/a.mkv")).unwrap();
    Running::start(desk.tool("mkfifo", "in/a.mkv"))
        .wait()
        .succeeded();
    drop(first);
    second.wait().exited(1).said(&["a.mkv", "stalled"]);
    assert_eq!(desk.files("out"), ["b.mp4"]);
}

#[test]
fn the_manuals_recipe_for_gnu_parallel_runs() {
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} clip.mp4"));
    let names = ["a b.mp4", "it's/c.MP4", "x/c.MP4"];
    for name in names {
        desk.write(format!("in/{name}"), desk.read("clip.mp4"));
    }
    let manual = include_str!("../../docs/command.md");
    let recipe = manual
        .split("```")
        .find(|block| block.contains("| parallel"))
        .unwrap();
    let recipe = recipe
        .trim_start_matches("sh")
        .replace("host1,host2", ":")
        .replace("/mnt/videos/in", "in")
        .replace("/mnt/videos/out", "../out");
    let programs = std::path::Path::new(PROGRAM).parent().unwrap().display();
    let mut shell = desk.tool("bash", "-c");
    shell.arg(recipe).env(
        "PATH",
        format!("{programs}:{}", std::env::var("PATH").unwrap()),
    );
    shell.env("PARALLEL_HOME", desk.path(""));
    Running::start(shell).wait().succeeded();
    assert_eq!(desk.files("out"), names);
}

#[test]
fn another_runs_unfinished_file_never_gets_the_name() {
    let desk = Desk::new();
    let run = suspended_midway(&desk, "");
    let part = format!("out/{}", desk.files("out")[0]);
    fs::remove_file(desk.path(&part)).unwrap();
    desk.write(&part, "unfinished");
    run.signal("CONT");
    run.wait().exited(1).said(&["a.mkv", "removed or replaced"]);
    assert_eq!(desk.files("out").len(), 1);
    assert_eq!(desk.read(&part), b"unfinished");
}

#[test]
fn an_input_that_changes_meanwhile_gives_no_output() {
    let changes: [fn(&Desk); 2] = [
        |desk| desk.write("in/a.mkv", [desk.read("in/a.mkv"), vec![0; 9]].concat()),
        |desk| {
            fs::rename(desk.path("in/a.mkv"), desk.path("old.mkv")).unwrap();
            desk.write("in/a.mkv", desk.read("old.mkv"));
        },
    ];
    for change in changes {
        let desk = Desk::new();
        let run = suspended_midway(&desk, "");
        change(&desk);
        run.signal("CONT");
        run.wait().exited(1).said(&["a.mkv", "changed while"]);
        assert_eq!(desk.files("out"), [""; 0]);
    }
}

#[test]
fn an_input_that_is_newer_than_its_output_is_skipped_with_a_warning() {
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} in/a.mp4"));
    desk.batch("").without_warnings();
    desk.batch("").without_warnings();
    let output = fs::File::open(desk.path("out/a.mp4")).unwrap();
    output.set_modified(std::time::UNIX_EPOCH).unwrap();
    desk.batch("")
        .succeeded()
        .said(&["a.mp4", "warning", "has changed since"]);
}

#[test]
fn a_file_that_exhausts_a_limit_does_not_end_the_batch() {
    let desk = Desk::new();
    desk.ffmpeg("-f lavfi -i color=s=8000x8000 -frames:v 1 -pix_fmt rgba64be -compression_level 1 large.png");
    desk.ffmpeg(&format!(
        "{VIDEO} {} -frames:v 2 tracks.mkv",
        "-map 0 ".repeat(40)
    ));
    desk.ffmpeg(&format!("{VIDEO} -frames:v 1 small.png"));
    for (limit, name) in [("-v 1200000", "large.png"), ("-n 64", "tracks.mkv")] {
        let mut limited = desk.tool("bash", "-c");
        let script =
            r#"ulimit -c 0 $1; exec "$0" batch "$2" small.png -o "$2.out" -j 1 --backend cpu"#;
        limited.args([script, PROGRAM, limit, name]);
        let ended = Running::start(limited).wait();
        assert_eq!(ended.code, Some(1), "{}", ended.log);
        ended.said(&[name, "failed"]).said(&["1 done", "1 failed"]);
        assert_eq!(desk.files(&format!("{name}.out")), ["small.png"]);
    }
}
