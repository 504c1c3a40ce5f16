//! Files that players accept are filtered, and keep the frames and timestamps that players show.

use crate::support::edit::*;
use crate::support::{
    AUDIO, NUMBERED, Running, TestDir, VIDEO, assert_only_pixels_changed, find, psnr,
};

#[track_caller]
fn assert_same_frames(dir: &TestDir) {
    for name in dir.files("in") {
        let [old, new] =
            ["in", "out"].map(|folder| dir.pixels(&format!("{folder}/{name}"), "gray"));
        assert_eq!(old.len(), new.len(), "{name}");
        assert!(
            psnr(&old, &new) > 36.0,
            "{name}: {:.1} dB",
            psnr(&old, &new)
        );
    }
}

fn times(dir: &TestDir, file: &str) -> Vec<Vec<serde_json::Value>> {
    dir.probe(file).each("frame", 0, "best_effort_timestamp")
}

#[test]
fn packed_hidden_and_repeated_frames() {
    let dir = TestDir::new();
    for b_frames in 1..=3 {
        dir.ffmpeg(&format!(
            "{VIDEO} -c:v libxvid -bf {b_frames} -q:v 3 in/packed_{b_frames}.avi"
        ));
    }
    dir.ffmpeg("-f lavfi -i color=s=32x32:d=1 -c:v mpeg4 -bf 2 in/tiny_packets.avi");
    let vp9 = "-f lavfi -i testsrc2=s=160x120:d=2 -c:v libvpx-vp9 -b:v 100k -auto-alt-ref 1 -lag-in-frames 16";
    dir.ffmpeg(&format!("{vp9} -pass 1 -f null -"));
    dir.ffmpeg(&format!("{vp9} -pass 2 in/superframes.webm"));
    dir.ffmpeg(
        "-i in/superframes.webm -c copy -bsf:v vp9_superframe_split -fflags -autobsf in/split.webm",
    );
    assert!(dir.probe("in/split.webm").each("packet", 0, "pts").len() > 50);
    dir.batch("--mode none").without_warnings();
    assert_same_frames(&dir);
    assert_eq!(times(&dir, "in/split.webm"), times(&dir, "out/split.webm"));
}

#[test]
fn codecs_that_the_demuxers_do_not_know_and_rows_without_padding() {
    let dir = TestDir::new();
    let cases = [
        (
            "dnxhd -s 256x128 -profile:v dnxhr_hq -pix_fmt yuv422p",
            "dnx",
            "mov avi mkv",
        ),
        (
            "libx265 -x265-params log-level=none -tag:v HEVC",
            "hevc",
            "avi",
        ),
        (
            "libx265 -x265-params log-level=none -tag:v hev1 -flags global_header",
            "hevc_header",
            "avi",
        ),
        ("libx264 -flags global_header", "h264_header", "avi"),
        ("libvpx-vp9", "vp9", "avi"),
        ("libaom-av1 -cpu-used 8", "av1", "avi"),
        ("prores_ks", "prores", "avi"),
        ("ffvhuff", "ffvhuff", "avi mkv mov"),
        ("jpeg2000", "jpeg2000", "avi mov"),
        ("speedhq", "speedhq", "mov"),
        ("rawvideo -s 90x62 -pix_fmt yuv420p", "i420", "avi mkv"),
        ("rawvideo -s 90x62 -pix_fmt nv12", "nv12", "avi"),
        ("rawvideo -s 90x62 -pix_fmt rgb24", "rgb", "mov"),
    ];
    for (codec, name, extensions) in cases {
        for extension in extensions.split(' ') {
            dir.ffmpeg(&format!(
                "{VIDEO} -frames:v 4 -c:v {codec} in/{name}.{extension}"
            ));
        }
    }
    dir.ffmpeg(&format!(
        "{VIDEO} -c:v libx265 -x265-params log-level=none hvcc.mp4"
    ));
    dir.ffmpeg("-i hvcc.mp4 -c copy in/hvcc.avi");
    dir.batch("--mode none").succeeded();
    assert_same_frames(&dir);
}

#[test]
fn no_package_is_suggested_for_a_codec_that_gstreamer_lacks() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} -c:v mpeg4 -vtag QQQQ -strict unofficial in/a.avi"
    ));
    let finished = dir
        .batch("")
        .exited(1)
        .logged(&["a.avi", "cannot decode", "QQQQ"]);
    assert!(!finished.log.contains("package") && !finished.log.contains("damaged"));
}

#[test]
fn short_tracks_compact_tables_and_compressed_parts() {
    let dir = TestDir::new();
    let zlib = |data: &[u8]| miniz_oxide::deflate::compress_to_vec_zlib(data, 6);
    let long_audio = "-f lavfi -i sine=d=8:r=8000";
    dir.ffmpeg(&format!("{VIDEO} {long_audio} in/short.mp4"));
    dir.ffmpeg(&format!(
        "-f lavfi -i testsrc2=s=96x64:d=0.04 {long_audio} in/one_frame.mov"
    ));

    dir.ffmpeg(&format!("{VIDEO} plain.mov"));
    let plain = dir.read("plain.mov");
    let mut compact = edit_mp4(&plain, &format!("{STBL}/stsz"), &|body| {
        let sizes = body[12..].chunks(4).flat_map(|size| &size[2..]).copied();
        [&words(&[0, 16]), &body[8..12], &Vec::from_iter(sizes)].concat()
    });
    let at = find(&compact, b"stsz").unwrap();
    compact[at..][..4].copy_from_slice(b"stz2");
    dir.write("in/compact.mov", compact);
    let compressed = edit_mp4(&plain, "moov", &|body| {
        let data = [
            words(&[body.len() as i32 + 8]),
            zlib(&mp4_box("moov", body)),
        ]
        .concat();
        mp4_box(
            "cmov",
            &[mp4_box("dcom", b"zlib"), mp4_box("cmvd", &data)].concat(),
        )
    });
    dir.write("in/compressed.mov", compressed);

    dir.ffmpeg(&format!("{VIDEO} plain.mkv"));
    let encodings = element(
        0x6d80,
        &element(0x6240, &element(0x5034, &element(0x4254, &[0]))),
    );
    let file = edit_matroska(&dir.read("plain.mkv"), &TRACK, &followed_by(encodings));
    let blocks = [SEGMENT, 0x1f43_b675, 0xa3];
    dir.write(
        "in/zlib.mkv",
        edit_matroska(&file, &blocks, &|block| {
            [&block[..4], &zlib(&block[4..])].concat()
        }),
    );

    dir.batch("--mode none").without_warnings();
    assert_same_frames(&dir);
    for name in dir.files("in") {
        assert_only_pixels_changed(&dir, &name);
    }
}

#[test]
fn frames_before_the_first_key_frame_are_dropped_or_reported() {
    let dir = TestDir::new();
    let codecs = [
        ("libx264 -sc_threshold 0", "h264.mp4"),
        ("libx264 -sc_threshold 0 -bf 0", "h264.mkv"),
        (
            "libx265 -x265-params log-level=none:open-gop=0:scenecut=0 -bf 0",
            "h265.mkv",
        ),
        ("mpeg4", "mpeg4.mkv"),
        ("libvpx -keyint_min 15", "vp8.webm"),
        ("libvpx-vp9 -keyint_min 15", "vp9.webm"),
    ];
    for (codec, name) in codecs {
        dir.ffmpeg(&format!("{VIDEO} -g 15 -c:v {codec} {name}"));
        dir.ffmpeg(&format!(
            r"-i {name} -c copy -bsf:v noise=drop=lt(n\,5) in/{name}"
        ));
    }
    let mut finished = dir.batch("--mode none").succeeded();
    for (_, name) in codecs {
        // FFmpeg's decoders give these frames to every player.
        if ["h265.mkv", "mpeg4.mkv"].contains(&name) {
            finished = finished.logged(&[name, "warning", "between key frames"]);
            continue;
        }
        finished = finished.logged(&[name, "warning", "the first 10 of the 20 frames"]);
        let [whole, new] =
            [name.into(), format!("out/{name}")].map(|file| dir.pixels(&file, "gray"));
        assert!(psnr(&whole[15 * 96 * 64..], &new) > 36.0, "{name}");
    }
}

#[test]
fn an_edit_list_with_cuts_shows_the_same_frames_at_the_same_times() {
    let dir = TestDir::new();
    // Each edit is its duration in milliseconds and its first frame.
    let lists: [&[[i32; 2]]; 3] = [
        &[[200, 0], [400, 5], [400, 15]],
        &[[200, 15], [280, 2]],
        &[[120, -1], [240, 7], [200, 20]],
    ];
    for (index, edits) in lists.iter().enumerate() {
        for (codec, name) in [
            ("libx264", "h264"),
            (
                "libx265 -x265-params log-level=none:bframes=0:open-gop=0",
                "h265",
            ),
        ] {
            dir.ffmpeg(&format!(
                "{VIDEO} -c:v {codec} -g 5 -bf 0 -video_track_timescale 25 a.mov"
            ));
            let rows = edits
                .iter()
                .flat_map(|&[length, first]| [length, first, 1 << 16]);
            let elst = words(&Vec::from_iter(
                [0, edits.len() as i32].into_iter().chain(rows),
            ));
            let file = edit_mp4(&dir.read("a.mov"), "moov/trak/edts/elst", &|_| elst.clone());
            dir.write(format!("in/{name}_{index}.mov"), file);
        }
    }
    dir.batch("--mode none").without_warnings();
    assert_same_frames(&dir);
    for name in dir.files("in") {
        assert_eq!(
            times(&dir, &format!("in/{name}")),
            times(&dir, &format!("out/{name}")),
            "{name}"
        );
    }
}

#[test]
fn joined_fragmented_recordings_follow_each_other() {
    let dir = TestDir::new();
    // Data offsets count from the start of the recording, or from each fragment.
    for (name, flag) in [("a.mp4", ""), ("b.mp4", "+default_base_moof")] {
        let flags = format!("-g 10 -bf 0 -movflags frag_keyframe+empty_moov{flag}");
        dir.ffmpeg(&format!("{NUMBERED} -t 3 {flags} first_{name}"));
        dir.ffmpeg(&format!("{NUMBERED} {flags} second_{name}"));
        let parts = ["first", "second"].map(|part| dir.read(&format!("{part}_{name}")));
        dir.write(name, parts.concat());
        let filter = |output: &str, sound: f64| {
            let run = dir.run(&format!("filter {name} {output} --mode none --overwrite"));
            let run = run.succeeded();
            let numbers = Vec::from_iter((0..75).chain(0..100));
            assert_eq!(dir.numbers(output), numbers, "{name} to {output}");
            let length = dir.audio_length(output);
            assert!(
                (length - sound).abs() < 0.15,
                "{name} to {output}: {length} s"
            );
            run
        };
        filter("whole.mp4", 7.0).without_warnings();
        filter("converted.mkv", 3.0).logged(&["Dropped: the sound of the last frames"]);
    }
}

#[test]
fn a_fragment_that_goes_back_in_time_makes_no_frame_late() {
    let dir = TestDir::new();
    let flags = "-g 10 -sc_threshold 0 -bf 0 -video_track_timescale 25 -movflags frag_keyframe+empty_moov+skip_trailer";
    dir.ffmpeg(&format!("{VIDEO} {flags} a.mp4"));
    for (name, starts) in [
        ("overlap", [0, 10, 17]),
        ("restart", [0, 10, 0]),
        ("new_clock", [0, 0, 10]),
        ("stray", [0, 0, 20]),
    ] {
        let mut file = dir.read("a.mp4");
        let boxes = Vec::from_iter((0..file.len()).filter(|&at| file[at..].starts_with(b"tfdt")));
        for (at, start) in boxes.into_iter().zip(starts) {
            file[at + 15] = start;
        }
        dir.write(format!("in/{name}.mp4"), file);
    }
    (dir.batch("--mode none").succeeded())
        .logged(&["overlap.mp4", "warning", "overlaps"])
        .logged(&["restart.mp4", "warning", "back in time"]);
    let frames = Vec::from_iter(dir.pixels("a.mp4", "gray").chunks(96 * 64).map(Vec::from));
    for (name, kept) in [
        ("out/overlap.mp4", [&frames[..17], &frames[20..]].concat()),
        ("out/restart.mp4", frames.clone()),
        ("out/new_clock.mp4", frames.clone()),
        ("out/stray.mp4", frames),
    ] {
        assert_eq!(
            times(&dir, name),
            Vec::from_iter((0..kept.len()).map(|time| [time]))
        );
        assert!(
            psnr(&kept.concat(), &dir.pixels(name, "gray")) > 36.0,
            "{name}"
        );
    }
}

#[test]
fn a_video_that_changes_its_size_keeps_the_largest() {
    let dir = TestDir::new();
    for (codec, part, names) in [
        ("libvpx-vp9", "ivf", &["vp9.webm", "vp9.mp4"][..]),
        ("libx264 -bf 0", "ts", &["h264.mp4", "h264.mkv"]),
        ("mjpeg", "avi", &["mjpeg.avi"]),
    ] {
        for (index, size) in ["48x32", "96x64", "192x128", "96x64"].iter().enumerate() {
            dir.ffmpeg(&format!(
                "{VIDEO} -frames:v 3 -s {size} -c:v {codec} {index}.{part}"
            ));
        }
        dir.write(
            "list",
            String::from_iter((0..4).map(|index| format!("file {index}.{part}\n"))),
        );
        for name in names {
            dir.ffmpeg(&format!("-f concat -i list {AUDIO} -c:v copy in/{name}"));
        }
    }
    let mut finished = dir.batch("--mode none --region 100,100,8,8").succeeded();
    assert!(!finished.log.contains("outside"), "{}", finished.log);
    for name in dir.files("in") {
        finished = finished
            .logged(&[&name, "warning", "192x128"])
            .logged(&[&name, "12 frames"]);
        let probe = dir.probe(&format!("out/{name}"));
        assert_eq!(
            probe.each("frame", 0, "width height"),
            vec![[192, 128]; 12],
            "{name}"
        );
        assert_eq!(
            [&probe.streams()[0]["width"], &probe.streams()[0]["height"]],
            [192, 128]
        );
        assert!(
            ["3:2", ""].contains(&probe.video("display_aspect_ratio")),
            "{name}"
        );
    }
}

#[test]
fn skip_frames_and_filler_do_not_count_as_damage() {
    let dir = TestDir::new();
    let still = "-f lavfi -i color=0x3080c0:s=96x64:d=1";
    for (codec, extension) in [
        ("qtrle", "mov"),
        ("msvideo1", "avi"),
        ("wmv2", "avi"),
        ("libtheora", "mkv"),
        ("libxvid", "avi"),
    ] {
        dir.ffmpeg(&format!("{still} -c:v {codec} in/{codec}.{extension}"));
    }
    // The eleventh frame's slice becomes filler.
    dir.ffmpeg(&format!("{still} -g 1 a.mp4"));
    let position = &dir.probe("a.mp4").each("packet", 0, "pos")[10][0];
    let mut file = dir.read("a.mp4");
    file[position.as_str().unwrap().parse::<usize>().unwrap() + 4] = 12;
    dir.write("in/filler.mp4", file);
    dir.batch("--mode none").succeeded();
    for name in dir.files("in") {
        let [old, new] =
            ["in", "out"].map(|folder| dir.pixels(&format!("{folder}/{name}"), "gray"));
        assert!(psnr(&old[..96 * 64], &new[..96 * 64]) > 36.0, "{name}");
    }
    assert_eq!(times(&dir, "out/filler.mp4").len(), 24);
}

#[test]
fn a_cut_inside_an_open_gop_does_not_count_as_damage() {
    let dir = TestDir::new();
    let clip = "-f lavfi -i testsrc2=s=96x64:d=2 -bf 2 -g 12 -q:v 3";
    for (codec, extensions) in [
        ("mpeg4", "avi mp4"),
        ("libxvid", "avi"),
        ("mpeg2video", "mkv mov avi"),
    ] {
        for name in extensions
            .split(' ')
            .map(|extension| format!("{codec}.{extension}"))
        {
            dir.ffmpeg(&format!("{clip} -c:v {codec} {name}"));
            dir.ffmpeg(&format!(
                "-ss 0.85 -i {name} -c copy -use_editlist 0 in/{name}"
            ));
        }
    }
    dir.batch("--mode none").succeeded();
    assert_same_frames(&dir);
}

#[test]
fn dropping_leading_frames_keeps_the_other_timestamps() {
    let dir = TestDir::new();
    for b_frames in [0, 2] {
        dir.ffmpeg(&format!(
            "{VIDEO} {AUDIO} -g 15 -sc_threshold 0 -bf {b_frames} whole.mp4"
        ));
        dir.ffmpeg(&format!(
            "-i whole.mp4 -ss 0.2 -c copy -copyinkf in/{b_frames}.mp4"
        ));
    }
    dir.batch("").succeeded();
    for name in dir.files("in") {
        let times = |folder| {
            let arguments = format!(
                "-v quiet -select_streams v -show_entries frame=pts -of csv=p=0 {folder}/{name}"
            );
            let text = Running::start(dir.tool("ffprobe", &arguments))
                .wait()
                .text();
            Vec::from_iter(
                text.split([',', '\n'])
                    .filter_map(|time| time.parse::<i64>().ok()),
            )
        };
        assert_eq!(
            (times("out").len(), times("out")),
            (10, times("in")),
            "{name}"
        );
    }
}

#[test]
fn the_demuxer_that_gives_the_caps_does_not_parse_the_index() {
    let dir = TestDir::new();
    for name in ["a.avi", "a.mkv"] {
        dir.ffmpeg(&format!("{VIDEO} in/{name}"));
    }
    let mut command = dir.command("batch in -o out");
    command.env("GST_DEBUG", "avidemux:DEBUG,matroska*:DEBUG");
    let log = Running::start(command).wait().succeeded().log;
    for demuxer in ["avi_demux", "matroska_demux"] {
        assert!(log.contains(demuxer), "{log}");
    }
    assert!(!log.contains("_parse_index"), "{log}");
}
