//! `--salvage`.

use crate::support::{NUMBERED, Running, TestDir};

#[test]
fn a_recording_that_was_cut_short_gives_the_frames_that_play() {
    let (dir, mut random) = (TestDir::new(), fastrand::Rng::with_seed(16));
    for (name, flags) in [
        ("index_first.mp4", "-movflags faststart"),
        ("fragments.mp4", "-movflags frag_keyframe+empty_moov"),
        ("a.mkv", ""),
        ("a.webm", "-deadline realtime"),
        ("a.avi", ""),
        ("a.y4m", ""),
        ("a.gif", ""),
    ] {
        dir.ffmpeg(&format!("{NUMBERED} -g 10 -bf 0 {flags} {name}"));
        let file = dir.read(name);
        dir.write(name, &file[..file.len() * random.usize(55..75) / 100]);
        let count = format!("-v quiet -i {name} -map 0:v -fps_mode passthrough -f framecrc -");
        let list = Running::start(dir.tool("ffmpeg", &count)).wait().text();
        let playable = list.lines().filter(|line| !line.starts_with('#')).count();
        for output in [format!("out/{name}"), format!("out/{name}.ts")] {
            (dir.run(&format!("filter {name} {output}")).exited(1)).logged(&["--salvage"]);
            (dir.run(&format!("filter {name} {output} --mode none --salvage"))
                .succeeded())
            .logged(&["warning", "what can be played"]);
            let numbers = dir.numbers(&output);
            assert_eq!(numbers, Vec::from_iter(0..numbers.len()), "{output}");
            assert!(
                numbers.len() + 1 >= playable.max(30),
                "{output}: {} of {playable}",
                numbers.len()
            );
        }
    }
}

#[test]
fn joined_recordings_follow_each_other_with_their_audio() {
    let dir = TestDir::new();
    for (name, flags) in [
        ("a.webm", "-deadline realtime -live 1"),
        ("a.mkv", ""),
        ("a.ts", "-c:v libx264"),
    ] {
        dir.ffmpeg(&format!("{NUMBERED} {flags} {name}"));
        dir.write(name, dir.read(name).repeat(2));
        for output in [format!("out/{name}"), format!("out/{name}.mp4")] {
            dir.run(&format!("filter {name} {output} --mode none --salvage"))
                .succeeded();
            assert_eq!(
                dir.numbers(&output),
                Vec::from_iter((0..100).chain(0..100)),
                "{output}"
            );
            let length = dir.audio_length(&output);
            assert!((length - 8.0).abs() < 0.15, "{output}: {length} s");
        }
    }
    (dir.run("filter a.webm b.webm").exited(1)).logged(&["--salvage"]);
}

#[test]
fn an_mp4_without_its_index_cannot_be_salvaged() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} a.mp4"));
    dir.write("a.mp4", &dir.read("a.mp4")[..9000]);
    (dir.run("filter a.mp4 out/b.mp4 --salvage").exited(1)).logged(&["index"]);
    assert_eq!(dir.files("out"), [""; 0]);
}
