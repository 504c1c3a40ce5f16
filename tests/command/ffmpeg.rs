//! How the command runs FFmpeg, and what it does without it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{AUDIO, Finished, NUMBERED, Running, TestDir, VIDEO, wait_until};

/// Runs the command with only the programs in `bin/`.
fn run_with_own_programs(dir: &TestDir, arguments: &str) -> Finished {
    let mut command = dir.command(arguments);
    command.env("PATH", dir.path("bin"));
    Running::start(command).wait()
}

/// Puts an `ffmpeg` into `bin/` that adds these options before the name of each file that it writes.
fn spoil_ffmpeg(dir: &TestDir, options: &str) {
    let [ffmpeg, ffprobe, bash] =
        ["ffmpeg", "ffprobe", "bash"].map(|name| glib::find_program_in_path(name).unwrap());
    let script = format!(
        "#!{}\n[[ ${{!#}} == file:* ]] && set -- \"${{@:1:$#-1}}\" {options} \"${{!#}}\"\nexec {ffmpeg:?} \"$@\"\n",
        bash.display()
    );
    dir.write("bin/ffmpeg", script);
    fs::set_permissions(dir.path("bin/ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    let _ = symlink(ffprobe, dir.path("bin/ffprobe"));
}

/// The command lines of the processes that name a file in `dir`.
fn processes_in(dir: &TestDir) -> Vec<String> {
    let lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    let lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
    lines
        .filter(|line| line.contains(dir.path("").to_str().unwrap()))
        .collect()
}

#[test]
fn without_ffmpeg_only_cuts_and_other_containers_fail() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} a.mp4 a.mov a.mkv a.avi a.ts a.y4m -deadline realtime a.webm -frames:v 1 a.png"));
    for extension in ["mp4", "mov", "mkv", "webm", "avi", "y4m", "png"] {
        run_with_own_programs(&dir, &format!("filter a.{extension} b.{extension}"))
            .without_warnings();
    }
    run_with_own_programs(&dir, "filter a.mp4 c.png").without_warnings();
    let piped = run_with_own_programs(&dir, "filter a.mp4 -").succeeded();
    assert!(piped.output.len() > 25 * 96 * 64 * 3 / 2);
    for job in [
        "a.mp4 out/b.mkv",
        "a.mp4 out/b.mp4 --end 0.5",
        "a.ts out/b.ts",
        "a.ts out/b.png",
        "a.y4m out/b.mp4",
    ] {
        let finished = run_with_own_programs(&dir, &format!("filter {job} --json"));
        assert!(
            finished.text().contains(r#""frames":0"#),
            "{}",
            finished.text()
        );
        finished.exited(1).logged(&["FFmpeg 5.1", "package ffmpeg"]);
    }
    assert_eq!(dir.all_files("out"), [""; 0]);
}

#[test]
fn a_name_is_never_an_option_a_protocol_or_a_pattern() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -c:v libx264 a.ts"));
    for name in [
        "-i",
        "concat:a.ts|a.ts",
        "pipe:0",
        "a%03d",
        "it's \"a\" [b];\n$c",
    ] {
        let input = format!("{name}.ts");
        dir.write(&input, dir.read("a.ts"));
        let mut command = dir.command("filter --mode none --");
        command.args([&input, &format!("{name}.mkv")]);
        Running::start(command).wait().without_warnings();
        dir.write("b.mkv", dir.read(&format!("{name}.mkv")));
        assert_eq!(dir.numbers("b.mkv"), Vec::from_iter(0..100), "{name}");
    }
}

#[test]
fn an_input_cannot_open_another_file() {
    let dir = TestDir::new();
    let secret = dir.ffmpeg(&format!("{VIDEO} {AUDIO} -c:v libx264 -f mpegts -"));
    dir.write("secret.ts", &secret);
    let playlists = [
        "ffconcat version 1.0\nfile secret.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nsecret.ts\n#EXT-X-ENDLIST\n",
    ];
    for playlist in playlists {
        // With some packets behind it, a playlist passes for a transport stream until FFmpeg looks.
        let null_packet = [&[0x47, 0x1f, 0xff, 0x10][..], &[b'#'; 183], b"\n"].concat();
        for contents in [
            playlist.into(),
            [playlist.as_bytes(), &null_packet.repeat(20)].concat(),
        ] {
            dir.write("a.ts", contents);
            dir.run("filter a.ts out/b.mkv").exited(1);
        }
    }
    assert_eq!(dir.all_files("out"), [""; 0]);
}

#[test]
fn a_kill_leaves_no_child_and_no_unfiltered_frame() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "-f lavfi -i color=white:s=320x240:d=20 {AUDIO} -c:v libx264 -preset ultrafast part.ts"
    ));
    dir.write("a.ts", dir.read("part.ts").repeat(30));
    fs::create_dir(dir.path("tmp")).unwrap();
    let mut command = dir.command("filter a.ts out/b.ts --mode fill --fill-color #000000");
    command.env("TMPDIR", dir.path("tmp"));
    let running = Running::start(command);
    let written = || {
        dir.all_files("out")
            .into_iter()
            .find(|name| dir.read(&format!("out/{name}")).len() > 20_000)
    };
    wait_until(|| written().is_some());
    assert!(
        processes_in(&dir)
            .iter()
            .any(|line| line.starts_with("ffmpeg"))
    );
    running.signal("KILL");
    running.wait();
    wait_until(|| processes_in(&dir).is_empty());

    assert_eq!(dir.all_files("tmp"), [""; 0]);
    assert_eq!(dir.all_files("out").len(), 2);
    let frames = dir.ffmpeg(&format!(
        "-i out/{} -frames:v 20 -pix_fmt gray -f rawvideo -",
        written().unwrap()
    ));
    assert!(!frames.is_empty() && frames.iter().all(|&sample| sample < 8));
}

#[test]
fn an_output_that_differs_from_what_was_meant_fails_or_is_named() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{NUMBERED} -bf 0 -metadata title=Holiday -metadata:s:1 language=fin a.mp4"
    ));
    for (options, code, message) in [
        ("-bsf:0 'noise=drop=eq(n\\,99)'", 1, "has 99 of 100 frames"),
        ("-bsf:0 'setts=pts=2*PTS:dts=2*DTS'", 1, "and not 3.96 s"),
        (
            "-bsf:1 'noise=drop=gt(n\\,99)'",
            0,
            "audio track 1 (aac) ends at 2.1",
        ),
        ("-map -1:1", 0, "Dropped: audio track 1"),
        ("-metadata title=", 0, "MKV: title"),
    ] {
        spoil_ffmpeg(&dir, options);
        let _ = fs::remove_dir_all(dir.path("out"));
        run_with_own_programs(&dir, "filter a.mp4 out/b.mkv")
            .exited(code)
            .logged(&[message]);
        assert_eq!(dir.all_files("out").is_empty(), code == 1, "{options}");
    }
}
