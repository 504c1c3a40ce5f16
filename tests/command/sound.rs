//! The sound of a cut or a conversion.

use crate::support::edit::{SEGMENT, edit_matroska};
use crate::support::{AUDIO, NUMBERED, TestDir, VIDEO, find};

const CONTAINERS: [&str; 10] = [
    "mp4", "mov", "mkv", "webm", "avi", "ts", "mpg", "flv", "mxf", "ogv",
];

#[track_caller]
fn assert_lasts(dir: &TestDir, file: &str, seconds: f64) {
    let length = dir.audio_length(file);
    assert!((length - seconds).abs() < 0.15, "{file}: {length} s");
}

#[test]
fn no_sound_from_outside_a_cut_is_left_in_it() {
    let dir = TestDir::new();
    // Loud but for a stretch that is a little longer than the cut, since a packet's sound spills over.
    let sound = "aevalsrc='not(between(t,0.95,2.05))*sin(2*PI*500*t)':d=3:s=48000";
    for (name, codec) in [
        ("a.mp4", "aac"),
        ("a.mov", "pcm_s16le"),
        ("a.mkv", "flac"),
        ("b.mkv", "libopus"),
        ("a.ts", "mp2"),
    ] {
        dir.ffmpeg(&format!(
            "-f lavfi -i testsrc2=s=96x64:d=3 -f lavfi -i {sound} -c:v libx264 -c:a {codec} {name}"
        ));
        let output = format!("out/{name}");
        dir.run(&format!("filter {name} {output} --start 1 --end 2"))
            .without_warnings();
        let ignore_edits = if name.ends_with("mp4") || name.ends_with("mov") {
            "-ignore_editlist 1"
        } else {
            ""
        };
        let samples = dir.ffmpeg(&format!(
            "-flags2 skip_manual {ignore_edits} -i {output} -ar 8000 -f u8 -"
        ));
        assert!(
            (6400..=8100).contains(&samples.len()),
            "{name}: {}",
            samples.len()
        );
        assert!(
            samples.iter().all(|sample| sample.abs_diff(128) < 8),
            "{name}"
        );
        let frames = dir.ffmpeg(&format!(
            "{ignore_edits} -i {output} -fps_mode passthrough -pix_fmt gray -f rawvideo -"
        ));
        assert_eq!(frames.len(), 25 * 96 * 64, "{name}");
    }
}

#[test]
fn a_cut_in_which_a_track_is_silent_plays_in_every_container() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -af atrim=end=1 -c:a flac a.mkv"));
    for extension in CONTAINERS {
        let output = format!("b.{extension}");
        let finished = dir
            .run(&format!(
                "filter a.mkv {output} --mode none --start 2 --end 3"
            ))
            .succeeded();
        assert_eq!(dir.numbers(&output), Vec::from_iter(50..75), "{output}");
        let is_named = finished.log.contains("Dropped: audio track 1");
        let probe = dir.probe(&output);
        let has_sound = probe
            .streams()
            .iter()
            .any(|stream| stream["codec_type"] == "audio");
        assert_ne!(has_sound, is_named, "{output}");
    }
}

#[test]
fn an_end_past_the_video_adds_no_silence() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} a.mp4"));
    for output in ["b.mp4", "b.webm", "b.avi"] {
        dir.run(&format!("filter a.mp4 {output} --end 60"))
            .succeeded();
        assert_lasts(&dir, output, 1.0);
    }
}

#[test]
fn sound_after_a_gap_stays_in_step() {
    let dir = TestDir::new();
    for (input, codec) in [("a.mkv", "pcm_s16le"), ("b.mkv", "ac3")] {
        dir.ffmpeg(&format!(
            "{NUMBERED} -af aselect='not(between(t,0.5,1.2))' -c:a {codec} {input}"
        ));
        for extension in ["avi", "mxf", "ogv", "mpg"] {
            let output = format!("{input}.{extension}");
            dir.run(&format!("filter {input} {output} --mode none"))
                .succeeded();
            let samples = dir.ffmpeg(&format!("-i {output} -ac 1 -ar 8000 -f u8 -"));
            let tone = samples
                .iter()
                .position(|sample| sample.abs_diff(128) > 24)
                .unwrap();
            assert!(
                (tone as f64 / 8000.0 - 2.0).abs() < 0.025,
                "{output}: {tone}"
            );
        }
    }
}

#[test]
fn sound_that_changes_its_channels_is_kept_whole() {
    let dir = TestDir::new();
    let part = |flags: &str| {
        dir.ffmpeg(&format!(
            "{VIDEO} {AUDIO} -c:v libx264 -c:a aac {flags} -f mpegts -"
        ))
    };
    dir.write(
        "running.ts",
        [part("-ac 2"), part("-ac 6 -output_ts_offset 1.08")].concat(),
    );
    dir.write("joined.ts", [part("-ac 2"), part("-ac 6")].concat());
    for input in ["running.ts", "joined.ts"] {
        for extension in ["mp4", "mkv", "avi"] {
            let output = format!("{input}.{extension}");
            let finished = dir.run(&format!("filter {input} {output}")).succeeded();
            assert!(!finished.log.contains("out of step."), "{}", finished.log);
            assert_lasts(&dir, &output, 2.05);
        }
    }
}

#[test]
fn surround_sound_can_be_heard_in_every_container() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} -f lavfi -i aevalsrc=sin(2*PI*440*t)/2:c=5.1(side):s=48000:d=1 a.mp4"
    ));
    for extension in CONTAINERS {
        let output = format!("b.{extension}");
        dir.run(&format!("filter a.mp4 {output}")).succeeded();
        assert_lasts(&dir, &output, 1.0);
    }
}

#[test]
fn a_joined_avi_keeps_the_sound_of_both_recordings() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} a.avi"));
    dir.write("a.avi", dir.read("a.avi").repeat(2));
    dir.run("filter a.avi b.mkv --mode none --salvage")
        .without_warnings();
    assert_eq!(dir.numbers("b.mkv").len(), 200);
    assert_lasts(&dir, "b.mkv", 8.0);
}

#[test]
fn lossless_sound_is_cut_to_the_sample() {
    let dir = TestDir::new();
    for (name, codec) in [("a.mkv", "flac"), ("a.mp4", "alac"), ("a.mov", "pcm_s24le")] {
        dir.ffmpeg(&format!("{NUMBERED} -c:a {codec} {name}"));
        dir.run(&format!("filter {name} out/{name} --start 1.8 --end 2.4"))
            .without_warnings();
        let [old, new] =
            [name, &format!("out/{name}")].map(|file| dir.ffmpeg(&format!("-i {file} -f s32le -")));
        assert!(
            new == old[4 * 86_400..4 * 115_200],
            "{name}: {} bytes",
            new.len()
        );
    }
}

#[test]
fn sound_before_the_first_frame_is_kept_or_named() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{NUMBERED} -vf select=gte(n\\,25) -fps_mode vfr -c:a libvorbis a.mkv"
    ));
    dir.run("filter a.mkv b.mp4 --mode none").succeeded();
    assert_lasts(&dir, "b.mp4", 4.0);
    dir.run("filter a.mkv b.avi --mode none")
        .succeeded()
        .logged(&["Dropped", "before the first frame"]);
    for output in ["b.mp4", "b.avi"] {
        dir.assert_in_step(output, "a.mkv");
    }
}

#[test]
fn damaged_sound_that_is_encoded_is_named() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{NUMBERED} -c:a ac3 -bsf:a noise=amount='between(n,70,80)*3' a.mkv"
    ));
    dir.run("filter a.mkv b.mts").without_warnings();
    dir.run("filter a.mkv b.mxf")
        .succeeded()
        .logged(&["Dropped", "damaged parts of the sound"]);
    assert_lasts(&dir, "b.mxf", 4.0);
}

#[test]
fn a_clock_that_steps_back_a_little_does_not_end_the_sound() {
    const CLUSTER_TIME: [u32; 3] = [SEGMENT, 0x1f43_b675, 0xe7];
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{NUMBERED} -g 25 -bf 0 -c:a ac3 -cluster_time_limit 500 a.mkv"
    ));
    let step_back = |bytes: &[u8]| {
        let time = bytes
            .iter()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        (time - if time > 1900 { 300 } else { 0 })
            .to_be_bytes()
            .to_vec()
    };
    dir.write(
        "a.mkv",
        edit_matroska(&dir.read("a.mkv"), &CLUSTER_TIME, &step_back),
    );
    dir.run("filter a.mkv b.mp4").succeeded();
    assert!(dir.audio_length("b.mp4") > 3.6);
}

#[test]
fn opus_whose_header_has_a_wrong_delay_stays_in_step() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -c:a libopus a.mp4"));
    // GStreamer 1.22 writes these two bytes in the wrong order.
    let mut file = dir.read("a.mp4");
    let delay = find(&file, b"dOps").unwrap() + 6;
    file.swap(delay, delay + 1);
    dir.write("b.mp4", file);
    dir.run("filter b.mp4 b.mkv --mode none").succeeded();
    dir.assert_in_step("b.mkv", "a.mp4");
}
