//! An output appears only when it is complete, whatever happens and however many runs there are.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};

use crate::portrait::{YUNET, test_data};
use crate::support::{Finished, PROGRAM, Running, TestDir, VIDEO, wait_until};

/// Runs `script`, in which `$0` is the command.
fn shell(dir: &TestDir, script: &str) -> Finished {
    let mut command = dir.tool("bash", "-ec");
    command.args([script, PROGRAM]);
    Running::start(command).wait()
}

fn mode_of(dir: &TestDir, name: &str) -> u32 {
    dir.path(name).metadata().unwrap().mode() & 0o777
}

/// A run that has written a part of `out/a.mkv`, and is then suspended.
fn suspended_midway(dir: &TestDir, flags: &str) -> Running {
    dir.ffmpeg("-f lavfi -i testsrc2=s=640x360:d=12 -preset ultrafast in/a.mkv");
    let run = Running::start(dir.command(&format!("batch in/a.mkv -o out --mode none {flags}")));
    let is_partial = |name: &String| {
        name.starts_with('.')
            && fs::metadata(dir.path("out").join(name)).is_ok_and(|file| file.len() > 0)
    };
    wait_until(|| dir.files("out").iter().any(is_partial));
    run.signal("STOP");
    run
}

#[test]
fn an_interruption_leaves_nothing_new_and_keeps_the_old_output() {
    for signal in ["INT", "TERM"] {
        let dir = TestDir::new();
        dir.write("out/a.mkv", "the old one");
        let run = suspended_midway(&dir, "--overwrite");
        run.signal(signal);
        run.signal("CONT");
        run.wait().exited(130).logged(&["0 done", "1 interrupted"]);
        assert_eq!(dir.files("out"), ["a.mkv"]);
        assert_eq!(dir.read("out/a.mkv"), b"the old one");
    }
}

#[test]
fn nohup_keeps_a_run_going() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=640x360:d=4 -preset ultrafast in/a.mkv");
    let mut command = dir.tool("nohup", "");
    command.args([PROGRAM, "batch", "in", "-o", "out"]);
    let run = Running::start(command);
    wait_until(|| !dir.files("out").is_empty());
    run.signal("HUP");
    run.wait().succeeded().logged(&["1 done"]);
}

#[test]
fn a_rerun_after_a_kill_finishes_the_file_and_cleans_up() {
    let dir = TestDir::new();
    drop(suspended_midway(&dir, ""));
    let left = dir.files("out");
    assert!(left.len() == 2 && left.iter().all(|name| name.starts_with('.')));
    dir.ffmpeg(&format!("{VIDEO} in/a.mkv"));
    dir.batch("").succeeded();
    assert_eq!(dir.files("out"), ["a.mkv"]);
    dir.run("batch in -o fresh").succeeded();
    assert!(dir.read("out/a.mkv") == dir.read("fresh/a.mkv"));

    // A run may also be killed after the rename, or while it replaces an output.
    for name in left {
        dir.write(format!("out/{name}"), "");
    }
    dir.batch("").succeeded().logged(&["1 skipped"]);
    assert_eq!(dir.files("out"), ["a.mkv"]);
}

#[test]
fn the_file_with_the_data_is_not_the_locked_one() {
    let dir = TestDir::new();
    let _run = suspended_midway(&dir, "");
    let names = dir.files("out");
    assert_eq!(names.len(), 2);
    for name in names {
        let file = fs::File::open(dir.path("out").join(&name)).unwrap();
        let is_lock = name.ends_with(".part");
        assert_eq!(file.try_lock().is_err(), is_lock, "{name}");
        assert_eq!(file.metadata().unwrap().len() == 0, is_lock, "{name}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_lock_that_is_denied_as_on_an_smb_share_is_waited_for() {
    let dir = TestDir::new();
    let first = suspended_midway(&dir, "");
    let library = "#include <errno.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int flock(int file, int how) {
            int result = syscall(SYS_flock, file, how);
            if (result && errno == EWOULDBLOCK) errno = EACCES;
            return result;
        }";
    dir.write("smb.c", library);
    shell(&dir, "cc -shared -fPIC smb.c -o smb.so").succeeded();
    let mut second = dir.command("batch in -o out --mode none");
    second.env("LD_PRELOAD", dir.path("smb.so"));
    let mut second = Running::start(second);
    second.wait_for("another run");
    first.signal("CONT");
    first.wait().succeeded();
    second.wait().succeeded().logged(&["1 skipped"]);
    assert_eq!(dir.files("out"), ["a.mkv"]);
}

#[test]
fn a_pipe_or_a_device_is_never_replaced() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 in/a.png"));
    fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    let make = "mkdir fifo link null stream; mkfifo fifo/a.png; ln -s ../fifo/a.png link/a.png
        ln -s /dev/null null/a.png; ln -s /dev/stdout stream/a.png; cp in/a.png mask.png";
    shell(&dir, make).succeeded();
    for folder in ["fifo", "link", "null", "stream"] {
        for arguments in [
            format!("filter in/a.png {folder}/a.png"),
            format!("batch in -o {folder} --mask mask.png"),
            format!("faces in/a.png --face-model yunet.onnx --sheet {folder}/a.png"),
        ] {
            let run = dir.run(&format!("{arguments} --overwrite"));
            run.exited(1).logged(&["a.png", "a pipe or a device"]);
            let output = dir.path(folder).join("a.png");
            let kind = output.symlink_metadata().unwrap().file_type();
            assert!(kind.is_fifo() || kind.is_symlink(), "{arguments}");
            assert_eq!(dir.all_files(folder), [""; 0]);
        }
    }
}

#[test]
fn an_existing_output_stays_unless_it_is_to_be_overwritten() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} in/a.mp4"));
    dir.write("out/a.mp4", "the old one");
    dir.batch("").exited(1).logged(&["a.mp4", "--overwrite"]);
    assert_eq!(dir.read("out/a.mp4"), b"the old one");
    dir.batch("--overwrite").succeeded();
    assert_eq!(dir.probe("out/a.mp4").video("codec_name"), "h264");
}

#[test]
fn a_write_that_fails_leaves_no_output() {
    let dir = TestDir::new();
    let noise = "-f lavfi -i testsrc2=s=320x240:d=1,noise=alls=80:allf=t -qscale 2";
    for name in ["a.mp4", "a.mkv", "a.avi", "a.png"] {
        dir.ffmpeg(&format!(
            "{noise} -frames:v {} in/{name}",
            if name == "a.png" { 1 } else { 25 }
        ));
    }
    dir.ffmpeg(&format!("{VIDEO} in/small.mp4"));
    // With the signal ignored, a limit on the size of files acts as a full disk does.
    let script = r#"trap '' XFSZ; ulimit -f 64; exec "$0" batch in -o out --mode none"#;
    let mut finished = shell(&dir, script).exited(1);
    for name in ["a.mp4", "a.mkv", "a.avi", "a.png"] {
        finished = finished.logged(&[name, "cannot be written", "too large"]);
    }
    assert_eq!(dir.files("out"), ["small.mp4"]);
}

#[test]
fn the_file_size_limit_is_named_as_the_cause() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} in/a.y4m in/b.y4m"));
    for arguments in [
        "filter in/a.y4m out/a.y4m",
        "filter - out/a.y4m < in/a.y4m",
        "batch in/a.y4m in/b.y4m -o out",
    ] {
        let script = format!(r#"ulimit -c 0 -f 40; exec "$0" {arguments} --backend cpu"#);
        let run = shell(&dir, &script).exited(1).logged(&["file size limit"]);
        assert!(!run.log.contains("--jobs"), "{}", run.log);
        assert_eq!(dir.all_files("out"), [""; 0]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn fewer_jobs_are_suggested_only_if_several_run_at_once() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=640x360:d=12 -preset ultrafast in/a.mkv");
    dir.write("in/b.mkv", dir.read("in/a.mkv"));
    for (inputs, is_suggested) in [("in", true), ("in/a.mkv", false)] {
        let _ = fs::remove_dir_all(dir.path("out"));
        let script = format!(
            r#""$0" batch {inputs} -o out --jobs 2 &
            timeout 60 bash -c 'until compgen -G "out/.*.part"; do sleep 0.01; done'
            kill -KILL $(cat /proc/$!/task/*/children); wait $!"#
        );
        let run = shell(&dir, &script).exited(1).logged(&["was killed"]);
        assert_eq!(run.log.contains("--jobs"), is_suggested, "{}", run.log);
        assert!(dir.files("out").iter().all(|name| name.ends_with(".mkv")));
    }
}

#[test]
fn a_second_run_does_the_rest_and_waits_for_the_first() {
    let dir = TestDir::new();
    let first = suspended_midway(&dir, "");
    dir.ffmpeg(&format!("{VIDEO} in/b.mp4"));
    let mut second = Running::start(dir.command("batch in -o out --jobs 1 --mode none"));
    second.wait_for("b.mp4: done");
    first.signal("CONT");
    first.wait().succeeded();
    second
        .wait()
        .succeeded()
        .logged(&["a.mkv", "another run"])
        .logged(&["1 done, 1 skipped"]);
    assert_eq!(dir.files("out"), ["a.mkv", "b.mp4"]);
    assert_eq!(dir.probe("out/a.mkv").each("frame", 0, "pts").len(), 300);
}

#[test]
fn a_stalled_file_fails() {
    let dir = TestDir::new();
    let first = suspended_midway(&dir, "");
    dir.ffmpeg(&format!("{VIDEO} in/b.mp4"));
    let mut second = Running::start(dir.command("batch in -o out --stall-timeout 5"));
    second.wait_for("another run");
    // While the run waits, its input becomes a FIFO that blocks, like a file on a dead server.
    fs::remove_file(dir.path("in/a.mkv")).unwrap();
    Running::start(dir.tool("mkfifo", "in/a.mkv"))
        .wait()
        .succeeded();
    drop(first);
    second.wait().exited(1).logged(&["a.mkv", "stalled"]);
    assert_eq!(dir.files("out"), ["b.mp4"]);
}

#[test]
fn the_manuals_recipe_for_gnu_parallel_runs() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} clip.mp4"));
    let names = ["a b.mp4", "it's/c.MP4", "x/c.MP4"];
    for name in names {
        dir.write(format!("in/{name}"), dir.read("clip.mp4"));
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
    let mut shell = dir.tool("bash", "-c");
    shell.arg(recipe).env(
        "PATH",
        format!("{programs}:{}", std::env::var("PATH").unwrap()),
    );
    shell.env("PARALLEL_HOME", dir.path(""));
    Running::start(shell).wait().succeeded();
    assert_eq!(dir.files("out"), names);
}

#[test]
fn another_runs_partial_file_is_never_renamed() {
    for index in [0, 1] {
        let dir = TestDir::new();
        let run = suspended_midway(&dir, "");
        let hidden = format!("out/{}", dir.files("out")[index]);
        fs::remove_file(dir.path(&hidden)).unwrap();
        dir.write(&hidden, "unfinished");
        run.signal("CONT");
        run.wait()
            .exited(1)
            .logged(&["a.mkv", "removed or replaced"]);
        assert_eq!(dir.files("out").len(), 1);
        assert_eq!(dir.read(&hidden), b"unfinished");
    }
}

#[test]
fn an_input_that_changes_meanwhile_gives_no_output() {
    let changes: [fn(&TestDir); 2] = [
        |dir| dir.write("in/a.mkv", [dir.read("in/a.mkv"), vec![0; 9]].concat()),
        |dir| {
            fs::rename(dir.path("in/a.mkv"), dir.path("old.mkv")).unwrap();
            dir.write("in/a.mkv", dir.read("old.mkv"));
        },
    ];
    for change in changes {
        let dir = TestDir::new();
        let run = suspended_midway(&dir, "");
        change(&dir);
        run.signal("CONT");
        run.wait().exited(1).logged(&["a.mkv", "changed while"]);
        assert_eq!(dir.files("out"), [""; 0]);
    }
}

#[test]
fn filter_fails_if_another_run_finishes_its_output() {
    let dir = TestDir::new();
    let first = suspended_midway(&dir, "");
    let mut second = Running::start(dir.command("filter in/a.mkv out/a.mkv --mode fill"));
    second.wait_for("another run");
    first.signal("CONT");
    first.wait().succeeded();
    second.wait().exited(1).logged(&["exists", "--overwrite"]);
}

#[test]
fn an_output_is_no_more_readable_than_its_input_or_the_file_that_it_replaces() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 in/a.png"));
    fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    let chmod = |name: &str, mode| {
        fs::set_permissions(dir.path(name), Permissions::from_mode(mode)).unwrap()
    };
    for (input, old, expected) in [
        (0o644, None, 0o644),
        (0o777, None, 0o644),
        (0o400, None, 0o600),
        (0o640, None, 0o640),
        (0o644, Some(0o600), 0o600),
        (0o600, Some(0o666), 0o600),
    ] {
        chmod("in/a.png", input);
        for (arguments, output) in [
            ("batch in -o out", "out/a.png"),
            ("filter in/a.png out/a.jpg", "out/a.jpg"),
            (
                "faces in/a.png --face-model yunet.onnx --sheet out/a.png",
                "out/a.png",
            ),
        ] {
            let _ = fs::remove_dir_all(dir.path("out"));
            if let Some(mode) = old {
                dir.write(output, "old");
                chmod(output, mode);
            }
            let script = format!(r#"umask 022; exec "$0" {arguments} --overwrite"#);
            shell(&dir, &script).succeeded();
            for name in dir.all_files("out") {
                let mode = mode_of(&dir, &format!("out/{name}"));
                assert_eq!(mode, expected, "{arguments}: {name}");
            }
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_private_folder_a_redirected_input_and_an_access_list_limit_the_output_too() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -pix_fmt yuv420p a.y4m"));
    for name in ["private/a.y4m", "open/a.y4m", "open/listed.y4m"] {
        dir.write(format!("in/{name}"), dir.read("a.y4m"));
    }
    // The owner may read and write, user 1234 may read, and the group and others may not.
    let entries: [[u16; 4]; 5] = [
        [0x01, 6, !0, !0],
        [0x02, 4, 1234, 0],
        [0x04, 0, !0, !0],
        [0x10, 4, !0, !0],
        [0x20, 0, !0, !0],
    ];
    let list = [2, 0].into_iter().chain(entries.concat());
    let list = Vec::from_iter(list.flat_map(u16::to_le_bytes));
    xattr::set(
        dir.path("in/open/listed.y4m"),
        "system.posix_acl_access",
        &list,
    )
    .unwrap();
    let script = r#"umask 022; chmod 700 in/private; chmod 755 in/open; chmod 644 in/open/a.y4m; chmod 600 a.y4m
        "$0" batch in -o out; "$0" filter - out/redirected.y4m < a.y4m; cat a.y4m | "$0" filter - out/piped.y4m"#;
    shell(&dir, script).succeeded();
    for (name, expected) in [
        ("private", 0o700),
        ("open", 0o755),
        ("open/a.y4m", 0o644),
        ("open/listed.y4m", 0o600),
        ("redirected.y4m", 0o600),
        ("piped.y4m", 0o644),
    ] {
        assert_eq!(mode_of(&dir, &format!("out/{name}")), expected, "{name}");
    }
}

#[test]
fn the_umask_decides_whether_those_who_may_read_may_write() {
    let dir = TestDir::new();
    for name in ["open", "team", "private"] {
        dir.ffmpeg(&format!("{VIDEO} -frames:v 1 a.png"));
        dir.write(format!("in/{name}/a.png"), dir.read("a.png"));
    }
    let script = r#"cd in; chmod 755 open; chmod 444 open/*; chmod 750 team; chmod 640 team/*
        chmod 700 private; chmod 622 private/*; umask 002; exec "$0" batch . -o ../out"#;
    shell(&dir, script).succeeded();
    for (name, expected) in [
        ("open", 0o775),
        ("open/a.png", 0o664),
        ("team", 0o770),
        ("team/a.png", 0o660),
        ("private", 0o700),
        ("private/a.png", 0o600),
    ] {
        assert_eq!(mode_of(&dir, &format!("out/{name}")), expected, "{name}");
    }
}

#[test]
fn a_file_that_exhausts_a_limit_does_not_end_the_batch() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i color=s=8000x8000 -frames:v 1 -pix_fmt rgba64be -compression_level 1 large.png");
    dir.ffmpeg(&format!(
        "{VIDEO} {} -frames:v 2 tracks.mkv",
        "-map 0 ".repeat(40)
    ));
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 small.png"));
    for (limit, name) in [("-v 1200000", "large.png"), ("-n 64", "tracks.mkv")] {
        let arguments = format!("batch {name} small.png -o {name}.out -j 1 --backend cpu");
        let finished = shell(
            &dir,
            &format!(r#"ulimit -c 0 {limit}; exec "$0" {arguments}"#),
        );
        assert!(!finished.log.contains("--jobs"), "{}", finished.log);
        assert_eq!(finished.code, Some(1), "{}", finished.log);
        finished
            .logged(&[name, "failed"])
            .logged(&["1 done", "1 failed"]);
        assert_eq!(dir.files(&format!("{name}.out")), ["small.png"]);
    }
}
