//! Other formats than those that the command copies, and changes of container.

use crate::display::with_matrix;
use crate::pixels::{FILL, assert_filled};
use crate::support::{AUDIO, NUMBERED, TestDir, VIDEO, psnr};

/// Each file, and how FFmpeg makes it.
pub const FILES: [(&str, &str); 12] = [
    ("a.mp4", "-g 12"),
    ("a.mov", "-g 12 -c:a pcm_s16le"),
    ("a.mkv", "-g 12 -c:a flac"),
    ("a.webm", "-g 12 -deadline realtime"),
    ("a.avi", "-g 12 -c:a pcm_s16le"),
    ("a.ts", "-g 12 -c:v libx264 -c:a aac"),
    (
        "a.mts",
        "-g 12 -c:v libx264 -c:a ac3 -f mpegts -mpegts_m2ts_mode 1",
    ),
    ("a.mpg", "-g 12 -c:v mpeg2video -bf 2"),
    ("a.flv", "-g 12 -c:v libx264 -c:a aac"),
    ("a.mxf", "-g 12"),
    ("a.ogv", "-g 12 -q:v 8"),
    ("a.wmv", "-g 12 -c:v wmv2 -q:v 2"),
];

#[track_caller]
fn assert_converts(dir: &TestDir, input: &str, output: &str) {
    dir.run(&format!("filter {input} {output} --mode none"))
        .succeeded();
    assert_eq!(dir.numbers(output), Vec::from_iter(0..100), "{output}");
    dir.assert_in_step(output, input);
    assert!((dir.audio_length(output) - 4.0).abs() < 0.08, "{output}");
}

#[test]
fn each_format_is_read_with_all_frames_and_the_audio_in_step() {
    let dir = TestDir::new();
    for (name, flags) in FILES {
        dir.ffmpeg(&format!("{NUMBERED} {flags} {name}"));
        assert_converts(&dir, name, &format!("{name}.mkv"));
    }
}

#[test]
fn each_format_is_written_with_all_frames_and_the_audio_in_step() {
    let dir = TestDir::new();
    for (input, flags) in [FILES[0], FILES[1], FILES[3]] {
        dir.ffmpeg(&format!("{NUMBERED} {flags} {input}"));
        for (name, _) in &FILES[..FILES.len() - 1] {
            assert_converts(&dir, input, &format!("{input}.{name}"));
        }
    }
}

#[test]
fn batch_keeps_the_container_of_a_named_file_if_it_can_be_written() {
    let dir = TestDir::new();
    for (name, flags) in &FILES[5..] {
        dir.ffmpeg(&format!("{NUMBERED} {flags} {name}"));
        dir.run(&format!("batch {name} -o out --mode none"))
            .succeeded();
        let output = format!("out/{}", name.replace("wmv", "mkv"));
        assert_eq!(dir.numbers(&output), Vec::from_iter(0..100), "{name}");
        dir.assert_in_step(&output, name);
        let [old, new] =
            [name, &*output].map(|file| dir.probe(file).0["format"]["format_name"].clone());
        assert_eq!(old == new, *name != "a.wmv");
    }
}

#[test]
fn a_folder_gives_every_format_and_the_flag_converts_its_own_kind() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} in/a.mkv in/b.TS in/c.gif -frames:v 1 in/d.bmp"
    ));
    dir.write("in/notes.txt", "");
    dir.batch("").succeeded().logged(&["4 done", "1 skipped"]);
    assert_eq!(dir.files("out"), ["a.mkv", "b.TS", "c.gif", "d.bmp"]);
    for (flags, expected) in [
        ("--format=.MP4", ["a.mp4", "b.mp4", "c.mp4", "d.bmp"]),
        ("--format=png", ["a.mkv", "b.TS", "c.gif", "d.png"]),
    ] {
        dir.run(&format!("batch in -o ./{flags}/ {flags}"))
            .succeeded();
        assert_eq!(dir.files(flags), expected);
    }
    (dir.run("batch in/a.mkv -o out.webm").succeeded()).logged(&["folder", "rustpostfx filter"]);
    assert_eq!(dir.files("out.webm"), ["a.mkv"]);

    dir.ffmpeg(&format!("{VIDEO} in/a.avi"));
    (dir.batch("--format mp4").exited(1)).logged(&["would both become"]);
}

#[test]
fn audio_is_copied_if_the_container_takes_it() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} -c:a aac a.mkv"));
    dir.run("filter a.mkv b.mp4").without_warnings();
    let [old, new] = ["a.mkv", "b.mp4"].map(|file| dir.probe(file).each("packet", 1, "data_hash"));
    assert_eq!(old, new);
    (dir.run("filter a.mkv b.webm").succeeded()).logged(&["audio track 1", "encoded again"]);
    assert_eq!(dir.probe("b.webm").streams()[1]["codec_name"], "opus");
}

#[test]
fn channels_that_the_encoder_does_not_take_become_stereo() {
    let dir = TestDir::new();
    for (channels, output, expected) in [
        (4, "b.mp4", 4),
        (6, "c.mp4", 6),
        (6, "d.mpg", 2),
        (16, "e.mp4", 2),
    ] {
        let input = format!("{output}.mov");
        dir.ffmpeg(&format!(
            "{VIDEO} {AUDIO} -c:a pcm_s24be -ac {channels} {input}"
        ));
        let finished = dir.run(&format!("filter {input} {output}")).succeeded();
        assert_eq!(finished.log.contains("channels"), expected != channels);
        assert_eq!(dir.probe(output).streams()[1]["channels"], expected);
    }
}

#[test]
fn subtitles_chapters_and_tags_are_carried_or_named_as_lost() {
    let dir = TestDir::new();
    dir.write("a.srt", "1\n00:00:00,200 --> 00:00:00,600\nTom & Zoë\n");
    dir.write(
        "a.txt",
        ";FFMETADATA1\ntitle=Holiday\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=9\ntitle=Beach\n",
    );
    dir.ffmpeg(&format!(
        "{VIDEO} {AUDIO} -i a.srt -i a.txt -map 0 -map 1 -map 1 -map 2 -map_metadata 3 -c:a aac \
         -c:s srt -metadata:s:a:0 language=fra -metadata:s:a:1 language=nld a.mkv"
    ));
    dir.run("filter a.mkv b.mp4").without_warnings();
    dir.run("filter b.mp4 c.mkv").succeeded();
    for file in ["b.mp4", "c.mkv"] {
        let probe = dir.probe(file);
        let tags = probe.0["format"]["tags"].to_string().to_lowercase();
        assert!(tags.contains(r#""title":"holiday""#), "{file}: {tags}");
        assert_eq!(probe.0["chapters"][0]["tags"]["title"], "Beach", "{file}");
        let languages = [1, 2].map(|track| &probe.streams()[track]["tags"]["language"]);
        assert!(
            languages == ["fra", "nld"] || languages == ["fre", "dut"],
            "{file}: {languages:?}"
        );
        let subtitles = String::from_utf8(dir.ffmpeg(&format!("-i {file} -f srt -"))).unwrap();
        assert!(subtitles.contains("Tom & Zoë"), "{file}: {subtitles}");
    }
    (dir.run("filter a.mkv d.flv").succeeded())
        .logged(&["Dropped", "audio track 2"])
        .logged(&["Dropped", "subtitle track 1"])
        .logged(&["Dropped", "chapters"]);
    (dir.run("filter a.mkv d.gif").succeeded()).logged(&["Dropped", "audio track 1"]);
}

#[test]
fn colours_depth_and_rotation_survive_a_change_of_container() {
    let dir = TestDir::new();
    let hdr = "-pix_fmt yuv420p10le -c:v libx265 -x265-params log-level=none \
               -color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc";
    dir.ffmpeg(&format!("{VIDEO} {hdr} hdr.mkv"));
    for output in ["hdr.mp4", "hdr.ts", "hdr.webm"] {
        dir.run(&format!("filter hdr.mkv {output} --mode none"))
            .succeeded();
        let (old, new) = (dir.probe("hdr.mkv"), dir.probe(output));
        for field in [
            "pix_fmt",
            "color_primaries",
            "color_transfer",
            "color_space",
        ] {
            assert_eq!(old.video(field), new.video(field), "{output}");
        }
    }
    dir.ffmpeg("-f lavfi -i color=0x404040:s=96x64:d=0.2 plain.mp4");
    dir.write(
        "rotated.mp4",
        with_matrix(&dir.read("plain.mp4"), b"tkhd", [0, 1, -1, 0]),
    );
    for output in ["rotated.mkv", "rotated.y4m", "rotated.gif", "rotated.png"] {
        dir.run(&format!("filter rotated.mp4 {output} {FILL}"))
            .succeeded();
        assert_filled(&dir, output, 64);
    }
}

#[test]
fn a_gif_keeps_its_frames_and_their_times() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{NUMBERED} -vf setpts=PTS+gt(N\\,9)/TB -fps_mode vfr a.gif"
    ));
    for output in ["b.gif", "b.mkv"] {
        dir.run(&format!("filter a.gif {output} --mode none"))
            .succeeded();
        assert_eq!(dir.numbers(output), Vec::from_iter(0..100));
        let [old, new] = ["a.gif", output].map(|file| dir.probe(file).each("frame", 0, "pts_time"));
        assert_eq!(old, new);
    }
    assert_eq!(dir.probe("b.mkv").video("pix_fmt"), "yuv420p");
}

#[test]
fn images_go_from_any_format_to_any_other() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc=s=67x45 -frames:v 1 a.png");
    dir.ffmpeg("-i a.png a.bmp a.tif -lossless 1 -pix_fmt bgra a.webp");
    dir.run("filter a.png expected.png").without_warnings();
    let expected = dir.pixels("expected.png", "rgb24");
    assert!(psnr(&expected, &dir.pixels("a.png", "rgb24")) < 28.0);
    for input in ["a.png", "a.bmp", "a.tif", "a.webp"] {
        for extension in ["png", "bmp", "tiff", "webp", "jpg"] {
            let output = format!("{input}.{extension}");
            dir.run(&format!("filter {input} {output}")).succeeded();
            let least = if extension == "jpg" { 38.0 } else { 55.0 };
            assert!(
                psnr(&expected, &dir.pixels(&output, "rgb24")) > least,
                "{output}"
            );
        }
    }
    (dir.run("filter a.png a.mp4").exited(1)).logged(&["image"]);
}
