//! `--start` and `--end`.

use crate::conversion::FILES;
use crate::support::{NUMBERED, TestDir, find};

#[test]
fn each_format_is_cut_to_the_frame_with_the_audio_in_step() {
    let (dir, mut random) = (TestDir::new(), fastrand::Rng::with_seed(16));
    let more = [
        (
            "open.mp4",
            "-x264-params keyint=10:open-gop=1:scenecut=0:b-adapt=0",
        ),
        ("fragments.mp4", "-g 12 -movflags frag_keyframe+delay_moov"),
        (
            "h265.mkv",
            "-c:v libx265 -x265-params keyint=10:log-level=none -c:a aac",
        ),
        ("a.nut", "-g 12 -c:v libx264 -bf 0 -c:a pcm_s16le"),
        ("late.mkv", "-g 12 -c:a flac -output_ts_offset 100"),
    ];
    for (name, flags) in FILES.into_iter().chain(more) {
        dir.ffmpeg(&format!("{NUMBERED} {flags} {name}"));
        let frames = random.usize(36..46)..random.usize(55..90);
        let [start, end] = [frames.start, frames.end].map(|frame| frame as f64 / 25.0);
        let output = format!("{name}.{}", ["mp4", "mkv", "ts"][random.usize(..3)]);
        dir.run(&format!(
            "filter {name} {output} --mode none --start {start} --end 0:0{end}"
        ))
        .succeeded();
        assert_eq!(dir.numbers(&output), Vec::from_iter(frames), "{output}");
        dir.assert_in_step(&output, name);
        let length = dir.audio_length(&output);
        assert!(
            (length - (end - start)).abs() < 0.06,
            "{output}: {length} s"
        );
    }
}

#[test]
fn times_count_from_where_an_edit_list_starts() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -g 50 whole.mp4"));
    dir.ffmpeg("-ss 1 -i whole.mp4 -c copy a.mp4");
    dir.run("filter a.mp4 b.mp4 --mode none --start 0.5 --end 1,5")
        .without_warnings();
    assert_eq!(dir.numbers("b.mp4"), Vec::from_iter(38..63));
    dir.assert_in_step("b.mp4", "whole.mp4");
    dir.run("filter a.mp4 c.mkv --mode none").succeeded();
    assert_eq!(dir.numbers("c.mkv"), Vec::from_iter(25..100));
    dir.assert_in_step("c.mkv", "whole.mp4");
    assert!((dir.audio_length("c.mkv") - 3.0).abs() < 0.06);
}

#[test]
fn an_image_gets_the_frame_at_the_start() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -g 12 a.mp4"));
    for (flags, number) in [
        ("", 0),
        ("--start 2", 50),
        ("--start 2.01", 51),
        ("--start 3.96", 99),
    ] {
        for output in ["b.png", "b.jpg"] {
            (dir.run(&format!("filter a.mp4 {output} --overwrite {flags}"))).without_warnings();
            assert_eq!(dir.numbers(output), [number]);
        }
    }
}

#[test]
fn what_lies_long_before_the_start_is_not_decoded() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -an -c:v png a.mov"));
    let mut file = dir.read("a.mov");
    let header = find(&file[2000..], b"IHDR").unwrap() + 2000;
    file[header - 12..header + 17].fill(0xff);
    dir.write("a.mov", file);
    (dir.run("filter a.mov b.mov").exited(1)).logged(&["damaged"]);
    dir.run("filter a.mov b.mov --start 3").without_warnings();
    assert_eq!(dir.numbers("b.mov"), Vec::from_iter(75..100));
}

#[test]
fn the_sound_of_a_short_ogg_cut_counts_as_complete() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=96x64:d=2 -f lavfi -i sine=d=2 a.mp4");
    let run = dir.run("filter a.mp4 b.ogv --start 1.01 --end 1.05");
    let log = run.succeeded().log;
    assert!(!log.contains("out of step"), "{log}");
}

#[test]
fn a_cut_without_frames_is_refused() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} a.mp4"));
    for (flags, code, cause) in [
        ("--start 5", 1, "last frame, which is at 3.96 s"),
        ("--start 1.01 --end 1.02", 1, "No frame lies between"),
        ("--start 2 --end 1", 1, "later than --start"),
        ("--start 1:75", 2, "1:02.5"),
        ("--start 1,000", 2, "thousands"),
        ("--start=-1", 2, "from 0"),
    ] {
        (dir.run(&format!("filter a.mp4 out/b.mp4 {flags}"))
            .exited(code))
        .logged(&[cause]);
    }
    assert_eq!(dir.files("out"), [""; 0]);
}
