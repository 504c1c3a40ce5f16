//! What players open is filtered, with the frames that they show at the times that they show them.

use crate::support::edit::*;
use crate::support::{Desk, Running, SOUND, VIDEO, assert_only_the_picture_changed, find, psnr};

#[track_caller]
fn assert_same_frames(desk: &Desk) {
    for name in desk.files("in") {
        let [old, new] =
            ["in", "out"].map(|folder| desk.pixels(&format!("{folder}/{name}"), "gray"));
        assert_eq!(old.len(), new.len(), "{name}");
        assert!(
            psnr(&old, &new) > 36.0,
            "{name}: {:.1} dB",
            psnr(&old, &new)
        );
    }
}

fn times(desk: &Desk, file: &str) -> Vec<Vec<serde_json::Value>> {
    desk.probe(file).each("frame", 0, "best_effort_timestamp")
}

#[test]
fn packed_hidden_and_repeated_frames() {
    let desk = Desk::new();
    for b_frames in 1..=3 {
        desk.ffmpeg(&format!(
            "{VIDEO} -c:v libxvid -bf {b_frames} -q:v 3 in/packed_{b_frames}.avi"
        ));
    }
    desk.ffmpeg("-f lavfi -i color=s=32x32:d=1 -c:v mpeg4 -bf 2 in/tiny_packets.avi");
    let vp9 = "-f lavfi -i testsrc2=s=160x120:d=2 -c:v libvpx-vp9 -b:v 100k -auto-alt-ref 1 -lag-in-frames 16";
    desk.ffmpeg(&format!("{vp9} -pass 1 -f null -"));
    desk.ffmpeg(&format!("{vp9} -pass 2 in/superframes.webm"));
    desk.ffmpeg(
        "-i in/superframes.webm -c copy -bsf:v vp9_superframe_split -fflags -autobsf in/split.webm",
    );
    assert!(desk.probe("in/split.webm").each("packet", 0, "pts").len() > 50);
    desk.batch("--mode none").without_warnings();
    assert_same_frames(&desk);
    assert_eq!(
        times(&desk, "in/split.webm"),
        times(&desk, "out/split.webm")
    );
}

#[test]
fn codecs_that_the_demuxers_do_not_know_and_rows_without_padding() {
    let desk = Desk::new();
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
            desk.ffmpeg(&format!(
                "{VIDEO} -frames:v 4 -c:v {codec} in/{name}.{extension}"
            ));
        }
    }
    desk.ffmpeg(&format!(
        "{VIDEO} -c:v libx265 -x265-params log-level=none hvcc.mp4"
    ));
    desk.ffmpeg("-i hvcc.mp4 -c copy in/hvcc.avi");
    desk.batch("--mode none").succeeded();
    assert_same_frames(&desk);
}

#[test]
fn a_codec_that_gstreamer_lacks_is_blamed_on_no_package() {
    let desk = Desk::new();
    desk.ffmpeg(&format!(
        "{VIDEO} -c:v mpeg4 -vtag QQQQ -strict unofficial in/a.avi"
    ));
    let ended = desk
        .batch("")
        .exited(1)
        .said(&["a.avi", "cannot decode", "QQQQ"]);
    assert!(!ended.log.contains("package") && !ended.log.contains("damaged"));
}

#[test]
fn short_tracks_compact_tables_and_compressed_parts() {
    let desk = Desk::new();
    let zlib = |data: &[u8]| miniz_oxide::deflate::compress_to_vec_zlib(data, 6);
    let long_sound = "-f lavfi -i sine=d=8:r=8000";
    desk.ffmpeg(&format!("{VIDEO} {long_sound} in/short.mp4"));
    desk.ffmpeg(&format!(
        "-f lavfi -i testsrc2=s=96x64:d=0.04 {long_sound} in/one_frame.mov"
    ));

    desk.ffmpeg(&format!("{VIDEO} plain.mov"));
    let plain = desk.read("plain.mov");
    let mut compact = edit_mp4(&plain, &format!("{STBL}/stsz"), &|body| {
        let sizes = body[12..].chunks(4).flat_map(|size| &size[2..]).copied();
        [&words(&[0, 16]), &body[8..12], &Vec::from_iter(sizes)].concat()
    });
    let at = find(&compact, b"stsz").unwrap();
    compact[at..][..4].copy_from_slice(b"stz2");
    desk.write("in/compact.mov", compact);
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
    desk.write("in/compressed.mov", compressed);

    desk.ffmpeg(&format!("{VIDEO} plain.mkv"));
    let encodings = element(
        0x6d80,
        &element(0x6240, &element(0x5034, &element(0x4254, &[0]))),
    );
    let file = edit_matroska(&desk.read("plain.mkv"), &TRACK, &followed_by(encodings));
    let blocks = [SEGMENT, 0x1f43_b675, 0xa3];
    desk.write(
        "in/zlib.mkv",
        edit_matroska(&file, &blocks, &|block| {
            [&block[..4], &zlib(&block[4..])].concat()
        }),
    );

    desk.batch("--mode none").without_warnings();
    assert_same_frames(&desk);
    for name in desk.files("in") {
        assert_only_the_picture_changed(&desk, &name);
    }
}

#[test]
fn frames_before_the_first_key_frame_are_left_out_or_named() {
    let desk = Desk::new();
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
        desk.ffmpeg(&format!("{VIDEO} -g 15 -c:v {codec} {name}"));
        desk.ffmpeg(&format!(
            r"-i {name} -c copy -bsf:v noise=drop=lt(n\,5) in/{name}"
        ));
    }
    let mut ended = desk.batch("--mode none").succeeded();
    for (_, name) in codecs {
        // FFmpeg's decoders give these frames to every player.
        if ["h265.mkv", "mpeg4.mkv"].contains(&name) {
            ended = ended.said(&[name, "warning", "between key frames"]);
            continue;
        }
        ended = ended.said(&[name, "warning", "the first 10 of the 20 frames"]);
        let [whole, new] =
            [name.into(), format!("out/{name}")].map(|file| desk.pixels(&file, "gray"));
        assert!(psnr(&whole[15 * 96 * 64..], &new) > 36.0, "{name}");
    }
}

#[test]
fn an_edit_list_with_cuts_shows_the_same_frames_at_the_same_times() {
    let desk = Desk::new();
    // For each edit its milliseconds and its first frame.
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
            desk.ffmpeg(&format!(
                "{VIDEO} -c:v {codec} -g 5 -bf 0 -video_track_timescale 25 a.mov"
            ));
            let rows = edits
                .iter()
                .flat_map(|&[length, first]| [length, first, 1 << 16]);
            let elst = words(&Vec::from_iter(
                [0, edits.len() as i32].into_iter().chain(rows),
            ));
            let file = edit_mp4(&desk.read("a.mov"), "moov/trak/edts/elst", &|_| {
                elst.clone()
            });
            desk.write(format!("in/{name}_{index}.mov"), file);
        }
    }
    desk.batch("--mode none").without_warnings();
    assert_same_frames(&desk);
    for name in desk.files("in") {
        assert_eq!(
            times(&desk, &format!("in/{name}")),
            times(&desk, &format!("out/{name}")),
            "{name}"
        );
    }
}

#[test]
fn a_fragment_that_goes_back_in_time_makes_no_frame_late() {
    let desk = Desk::new();
    let flags = "-g 10 -sc_threshold 0 -bf 0 -video_track_timescale 25 -movflags frag_keyframe+empty_moov+skip_trailer";
    desk.ffmpeg(&format!("{VIDEO} {flags} a.mp4"));
    for (name, start) in [("overlap", 17), ("restart", 0)] {
        let mut file = desk.read("a.mp4");
        file[..]
            .windows(4)
            .rposition(|kind| kind == b"tfdt")
            .into_iter()
            .for_each(|at| file[at + 15] = start);
        desk.write(format!("in/{name}.mp4"), file);
    }
    (desk.batch("--mode none").succeeded())
        .said(&["overlap.mp4", "warning", "overlaps"])
        .said(&["restart.mp4", "warning", "back in time"]);
    let frames = Vec::from_iter(desk.pixels("a.mp4", "gray").chunks(96 * 64).map(Vec::from));
    for (name, kept) in [
        ("out/overlap.mp4", [&frames[..17], &frames[20..]].concat()),
        ("out/restart.mp4", frames),
    ] {
        assert_eq!(
            times(&desk, name),
            Vec::from_iter((0..kept.len()).map(|time| [time]))
        );
        assert!(
            psnr(&kept.concat(), &desk.pixels(name, "gray")) > 36.0,
            "{name}"
        );
    }
}

#[test]
fn a_video_that_changes_its_size_keeps_the_largest() {
    let desk = Desk::new();
    for (codec, part, names) in [
        ("libvpx-vp9", "ivf", &["vp9.webm", "vp9.mp4"][..]),
        ("libx264 -bf 0", "ts", &["h264.mp4", "h264.mkv"]),
        ("mjpeg", "avi", &["mjpeg.avi"]),
    ] {
        for (index, size) in ["48x32", "96x64", "192x128", "96x64"].iter().enumerate() {
            desk.ffmpeg(&format!(
                "{VIDEO} -frames:v 3 -s {size} -c:v {codec} {index}.{part}"
            ));
        }
        desk.write(
            "list",
            String::from_iter((0..4).map(|index| format!("file {index}.{part}\n"))),
        );
        for name in names {
            desk.ffmpeg(&format!("-f concat -i list {SOUND} -c:v copy in/{name}"));
        }
    }
    let mut ended = desk.batch("--mode none --region 100,100,8,8").succeeded();
    assert!(!ended.log.contains("outside"), "{}", ended.log);
    for name in desk.files("in") {
        ended = ended
            .said(&[&name, "warning", "192x128"])
            .said(&[&name, "12 frames"]);
        let probe = desk.probe(&format!("out/{name}"));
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
fn packets_that_change_nothing_are_no_damage() {
    let desk = Desk::new();
    let still = "-f lavfi -i color=0x3080c0:s=96x64:d=1";
    for (codec, extension) in [
        ("qtrle", "mov"),
        ("msvideo1", "avi"),
        ("wmv2", "avi"),
        ("libtheora", "mkv"),
        ("libxvid", "avi"),
    ] {
        desk.ffmpeg(&format!("{still} -c:v {codec} in/{codec}.{extension}"));
    }
    // The eleventh frame's slice becomes filler.
    desk.ffmpeg(&format!("{still} -g 1 a.mp4"));
    let position = &desk.probe("a.mp4").each("packet", 0, "pos")[10][0];
    let mut file = desk.read("a.mp4");
    file[position.as_str().unwrap().parse::<usize>().unwrap() + 4] = 12;
    desk.write("in/filler.mp4", file);
    desk.batch("--mode none").succeeded();
    for name in desk.files("in") {
        let [old, new] =
            ["in", "out"].map(|folder| desk.pixels(&format!("{folder}/{name}"), "gray"));
        assert!(psnr(&old[..96 * 64], &new[..96 * 64]) > 36.0, "{name}");
    }
    assert_eq!(times(&desk, "out/filler.mp4").len(), 24);
}

#[test]
fn a_cut_inside_an_open_group_of_pictures_is_no_damage() {
    let desk = Desk::new();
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
            desk.ffmpeg(&format!("{clip} -c:v {codec} {name}"));
            desk.ffmpeg(&format!(
                "-ss 0.85 -i {name} -c copy -use_editlist 0 in/{name}"
            ));
        }
    }
    desk.batch("--mode none").succeeded();
    assert_same_frames(&desk);
}

#[test]
fn frames_that_are_left_out_at_the_start_do_not_move_the_others() {
    let desk = Desk::new();
    for b_frames in [0, 2] {
        desk.ffmpeg(&format!(
            "{VIDEO} {SOUND} -g 15 -sc_threshold 0 -bf {b_frames} whole.mp4"
        ));
        desk.ffmpeg(&format!(
            "-i whole.mp4 -ss 0.2 -c copy -copyinkf in/{b_frames}.mp4"
        ));
    }
    desk.batch("").succeeded();
    for name in desk.files("in") {
        let times = |folder| {
            let arguments = format!(
                "-v quiet -select_streams v -show_entries frame=pts -of csv=p=0 {folder}/{name}"
            );
            let text = Running::start(desk.tool("ffprobe", &arguments))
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
    let desk = Desk::new();
    for name in ["a.avi", "a.mkv"] {
        desk.ffmpeg(&format!("{VIDEO} in/{name}"));
    }
    let mut command = desk.command("batch in -o out");
    command.env("GST_DEBUG", "avidemux:DEBUG,matroska*:DEBUG");
    let log = Running::start(command).wait().succeeded().log;
    for demuxer in ["avi_demux", "matroska_demux"] {
        assert!(log.contains(demuxer), "{log}");
    }
    assert!(!log.contains("_parse_index"), "{log}");
}
