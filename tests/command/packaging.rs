//! The tracks, flags, chapters and side data of a cut or a conversion.

use serde_json::Value;

use crate::support::edit::{SEGMENT, TRACK, TRACK_VIDEO, edit_matroska, element, followed_by};
use crate::support::{AUDIO, NUMBERED, Running, TestDir, VIDEO, find};

const STYLED: &str = "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\nFormat: Name, Fontname, Fontsize\n\
    Style: Sign,Wobbly,31\n\n[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n\
    Dialogue: 0,0:00:00.10,0:00:00.60,Sign,,0,0,0,,Before\n\
    Dialogue: 0,0:00:00.80,0:00:01.50,Sign,,0,0,0,,{\\pos(20,30)}Across the start\n\
    Dialogue: 0,0:00:02.00,0:00:02.20,Sign,,0,0,0,,Inside\n\
    Dialogue: 0,0:00:02.70,0:00:03.40,Sign,,0,0,0,,Across the end\n\
    Dialogue: 0,0:00:03.50,0:00:03.90,Sign,,0,0,0,,After\n";
const CHAPTERS: &str = ";FFMETADATA1\ntitle=Holiday\n\
    [CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=Gone\n\
    [CHAPTER]\nTIMEBASE=1/10\nSTART=5\nEND=20\ntitle=Beach\n\
    [CHAPTER]\nTIMEBASE=1/10\nSTART=20\nEND=35\ntitle=Hills\n\
    [CHAPTER]\nTIMEBASE=1/10\nSTART=35\nEND=40\ntitle=Home\n";

fn text(dir: &TestDir, arguments: &str) -> String {
    String::from_utf8(dir.ffmpeg(arguments)).unwrap()
}

/// The kind, codec, flags and language of each track.
fn tracks(dir: &TestDir, file: &str) -> Vec<[Value; 4]> {
    let describe = |stream: &Value| {
        let fields = [
            &stream["codec_type"],
            &stream["codec_name"],
            &stream["disposition"],
            &stream["tags"]["language"],
        ];
        fields.map(Value::clone)
    };
    dir.probe(file).streams().iter().map(describe).collect()
}

#[test]
fn a_cut_keeps_the_tracks_and_moves_subtitles_and_chapters() {
    let dir = TestDir::new();
    dir.write("a.ass", STYLED);
    dir.write("a.txt", CHAPTERS);
    dir.write("wobbly.ttf", b"\0\x01\0\0 a font");
    for (extension, flags) in [
        (
            "mkv",
            "-c:a:0 flac -c:a:1 ac3 -c:s ass -default_mode passthrough -attach wobbly.ttf \
            -metadata:s:t mimetype=font/ttf -disposition:3 forced+hearing_impaired -disposition:0 comment",
        ),
        (
            "mp4",
            "-c:a:0 aac -c:a:1 ac3 -c:s mov_text -disposition:0 0",
        ),
    ] {
        let input = format!("a.{extension}");
        let output = format!("b.{extension}");
        dir.ffmpeg(&format!(
            "{NUMBERED} -i a.ass -i a.txt -map 1 -map 0 -map 1 -map 2 -map_metadata 3 -g 12 {flags} \
             -disposition:2 default -metadata:s:2 language=fra -metadata:s:3 language=nld {input}"
        ));
        dir.run(&format!(
            "filter {input} {output} --mode none --start 1 --end 3"
        ))
        .without_warnings();
        assert_eq!(tracks(&dir, &output), tracks(&dir, &input), "{output}");

        let subtitles = text(&dir, &format!("-i {output} -f ass -"));
        let events = subtitles
            .lines()
            .filter_map(|line| line.strip_prefix("Dialogue: 0,"));
        let times = Vec::from_iter(events.map(|event| &event[..21]));
        let expected = [
            "0:00:00.00,0:00:00.50",
            "0:00:01.00,0:00:01.20",
            "0:00:01.70,0:00:02.00",
        ];
        assert_eq!(times, expected, "{output}");
        let file = dir.read(&output);
        for outside in ["Before", "After", "Gone", "Home"] {
            assert_eq!(find(&file, outside.as_bytes()), None, "{output}: {outside}");
        }

        let probe = dir.probe(&output);
        let chapters = probe.0["chapters"].as_array().unwrap().iter();
        let seconds = |time: &Value| time.as_str().unwrap().parse::<f64>().unwrap();
        let chapters = chapters.map(|each| {
            format!(
                "{} {:.1} {:.1}",
                each["tags"]["title"],
                seconds(&each["start_time"]),
                seconds(&each["end_time"])
            )
        });
        let expected = [r#""Beach" 0.0 1.0"#, r#""Hills" 1.0 2.0"#];
        assert_eq!(Vec::from_iter(chapters), expected, "{output}");
    }
    let subtitles = text(&dir, "-i b.mkv -c:s copy -f ass -");
    assert!(
        subtitles.contains("Sign,Wobbly,31") && subtitles.contains("\\pos(20,30)"),
        "{subtitles}"
    );
    assert!(find(&dir.read("b.mkv"), b" a font").is_some());

    dir.run("filter a.mkv c.mp4 --start 1 --end 3")
        .succeeded()
        .logged(&["Dropped", "styles", "subtitle track 1"])
        .logged(&["Dropped", "attachment 1"]);
    let subtitles = text(&dir, "-i c.mp4 -f srt -");
    assert!(
        subtitles.starts_with("1\n00:00:00,000 --> 00:00:00,500"),
        "{subtitles}"
    );
    assert!(
        subtitles.contains("3\n00:00:01,700 --> 00:00:02,000") && !subtitles.contains("After"),
        "{subtitles}"
    );
}

#[test]
fn a_conversion_keeps_the_order_of_the_sound_tracks() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} {AUDIO} -map 0 -map 1 -map 1 -map 1 -c:v libx264 -c:a:0 flac -c:a:1 aac -c:a:2 ac3 \
         -metadata:s:1 language=fin -metadata:s:2 language=swe -metadata:s:3 language=dan a.mkv"
    ));
    for output in ["b.mp4", "b.mov", "b.webm", "b.ts", "b.mts"] {
        dir.run(&format!("filter a.mkv {output}")).succeeded();
        let languages = Vec::from_iter(
            tracks(&dir, output)
                .into_iter()
                .skip(1)
                .map(|[.., language]| language),
        );
        assert_eq!(languages, ["fin", "swe", "dan"], "{output}");
    }
    dir.run("filter a.mkv b.avi")
        .succeeded()
        .logged(&["Dropped", "language of audio track 3"]);
}

#[test]
fn a_cut_keeps_360_and_3d_and_other_containers_name_their_loss() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} -metadata:s:0 stereo_mode=top_bottom flat.mkv"
    ));
    let equirectangular = element(0x7671, &[1]);
    let yaw = element(0x7673, &30f64.to_be_bytes());
    let projection = element(0x7670, &[equirectangular, yaw].concat());
    dir.write(
        "a.mkv",
        edit_matroska(
            &dir.read("flat.mkv"),
            &TRACK_VIDEO,
            &followed_by(projection),
        ),
    );
    dir.ffmpeg("-i a.mkv -c copy -strict unofficial a.mp4");
    let side_data = |file: &str| dir.probe(file).streams()[0]["side_data_list"].clone();
    for (input, output) in [("a.mkv", "b.mkv"), ("a.mp4", "b.mp4"), ("a.mp4", "c.mkv")] {
        dir.run(&format!("filter {input} {output} --start 0.2 --end 0.8"))
            .without_warnings();
        assert_eq!(side_data(input).as_array().unwrap().len(), 2);
        assert_eq!(side_data(output), side_data(input), "{output}");
        let [old, new] =
            [input, output].map(|file| dir.probe(file).video("sample_aspect_ratio").to_owned());
        assert_eq!(new, old, "{output}");
    }
    dir.run("filter a.mp4 b.ts")
        .succeeded()
        .logged(&["Dropped", "360°"])
        .logged(&["Dropped", "3D"]);
}

#[test]
fn a_cut_moves_the_time_code() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -timecode 09:59:59:20 a.mov"));
    dir.run("filter a.mov b.mov --start 1.2").without_warnings();
    assert_eq!(
        dir.probe("b.mov").streams()[0]["tags"]["timecode"],
        "10:00:01:00"
    );
}

#[test]
fn every_track_of_a_transport_stream_is_kept() {
    let dir = TestDir::new();
    let stream = |flags: &str| {
        dir.ffmpeg(&format!(
            "{VIDEO} {AUDIO} -c:v libx264 -ac 2 {flags} -f mpegts -"
        ))
    };
    let both = "-map 0 -map 1";
    dir.write("dts.mts", stream("-c:a dca -strict -2 -mpegts_m2ts_mode 1"));
    dir.write(
        "two.ts",
        stream(&format!(
            "{both} {both} -program st=0:st=1 -program st=2:st=3"
        )),
    );
    let later = format!("{both} -map 1 -output_ts_offset 1.08 -tables_version 1");
    dir.write("late.ts", [stream(""), stream(&later)].concat());
    for (input, count) in [("dts.mts", 2), ("two.ts", 4), ("late.ts", 3)] {
        let output = format!("{input}.mkv");
        dir.run(&format!("filter {input} {output}"))
            .without_warnings();
        let probe = dir.probe(&output);
        assert_eq!(probe.streams().len(), count, "{input}");
        assert!(probe.each("packet", count - 1, "pts").len() > 20, "{input}");
    }
}

#[test]
fn a_truncated_file_fails_if_its_header_tells() {
    let dir = TestDir::new();
    for (name, flags) in [
        ("a.flv", "-c:v libx264 -bf 0"),
        ("a.mxf", ""),
        ("a.wmv", "-c:v wmv2"),
    ] {
        dir.ffmpeg(&format!("{NUMBERED} {flags} {name}"));
        let file = dir.read(name);
        dir.write(name, &file[..file.len() / 2]);
        dir.run(&format!("filter {name} out/{name}.mkv"))
            .exited(1)
            .logged(&["truncated", "--salvage"]);
        assert_eq!(dir.files("out"), [""; 0]);
        dir.run(&format!("filter {name} {name}.mkv --mode none --salvage"))
            .succeeded();
        let numbers = dir.numbers(&format!("{name}.mkv"));
        assert!(
            numbers.len() > 20 && numbers.iter().copied().eq(0..numbers.len()),
            "{name}: {numbers:?}"
        );
    }
}

#[test]
fn a_live_recording_that_changes_its_size_keeps_every_frame() {
    const FILE_HEADER: usize = 13;
    let dir = TestDir::new();
    let part = |flags: &str| {
        dir.ffmpeg(&format!("{NUMBERED} -c:v libx264 -bf 0 -g 10 -an {flags} -flvflags no_metadata+no_sequence_end -f flv -"))
    };
    let smaller = part("-s 48x32 -profile:v baseline -output_ts_offset 4");
    dir.write("a.flv", [&part(""), &smaller[FILE_HEADER..]].concat());
    dir.run("filter a.flv b.mp4 --mode none")
        .succeeded()
        .logged(&["changes its size"]);
    assert_eq!(dir.numbers("b.mp4"), Vec::from_iter((0..100).chain(0..100)));
    dir.run("filter a.flv c.y4m --mode none --start 7")
        .succeeded();
    assert_eq!(dir.pixels("c.y4m", "gray").len(), 25 * 48 * 32);
}

#[test]
fn what_a_container_cannot_hold_is_refused_with_its_size_and_rate() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=96x64:r=17:d=1 slow.mp4");
    dir.run("filter slow.mp4 out/a.mxf")
        .exited(1)
        .logged(&["96x64", "17", "MXF"]);
    assert_eq!(dir.all_files("out"), [""; 0]);
}

#[test]
fn a_cut_names_a_video_that_has_ended_and_an_alpha_channel() {
    let dir = TestDir::new();
    for order in ["-map 0 -map 2", "-map 2 -map 0"] {
        dir.ffmpeg(&format!("{NUMBERED} {VIDEO} {order} a.mkv"));
        dir.run("filter a.mkv b.mkv --mode none --start 3 --overwrite")
            .succeeded()
            .logged(&["Dropped: video track", "nothing within"]);
        assert_eq!(dir.numbers("b.mkv"), Vec::from_iter(75..100));
    }
    dir.ffmpeg(&format!(
        "{VIDEO} -pix_fmt yuva420p -deadline realtime a.webm"
    ));
    dir.run("filter a.webm b.webm --end 0.5")
        .succeeded()
        .logged(&["Dropped", "alpha"]);
}

#[test]
fn gstreamer_plays_mpeg_ps() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} a.mp4"));
    for codec in ["h264", "mpeg4"] {
        dir.run(&format!(
            "filter a.mp4 b.mpg --mode none --overwrite --encoder {codec}"
        ))
        .succeeded();
        // If `decodebin` plugs the demuxer itself, a few runs in a hundred never end.
        let play = "-q filesrc location=b.mpg ! mpegpsdemux ! decodebin ! videoconvert \
            ! video/x-raw,format=GRAY8 ! fdsink";
        let frames = Running::start(dir.tool("gst-launch-1.0", play))
            .wait()
            .succeeded()
            .output;
        assert_eq!(frames.len(), 25 * 96 * 64, "{codec}");
    }
}

#[test]
fn a_second_recording_that_is_left_out_is_named() {
    let dir = TestDir::new();
    for name in ["a.mkv", "a.flv"] {
        dir.ffmpeg(&format!("{NUMBERED} -c:v libx264 -c:a aac {name}"));
        dir.write(name, dir.read(name).repeat(2));
        dir.run(&format!("filter {name} b.mp4 --overwrite"))
            .succeeded()
            .logged(&["Dropped: a second recording"]);
        assert!((dir.audio_length("b.mp4") - 4.0).abs() < 0.1, "{name}");
    }
}

#[test]
fn a_cut_keeps_webvtt_and_names_the_details_that_ffmpeg_does_not_read() {
    let dir = TestDir::new();
    dir.write("a.srt", "1\n00:00:01,500 --> 00:00:02,000\nHello\n");
    dir.write("a.txt", CHAPTERS);
    dir.ffmpeg(&format!(
        "{NUMBERED} -i a.srt -i a.txt -map_metadata 3 -c:s copy -an a.mkv"
    ));
    let as_mkvmerge_writes = |entry: &[u8]| {
        let mut entry = [entry, &element(0xb9, &[0]), &element(0x22_b59d, b"pt-BR")].concat();
        if find(&entry, b"S_TEXT/UTF8").is_some() {
            entry = edit_matroska(&entry, &[0x86], &|_| b"S_TEXT/WEBVTT".into());
            entry.extend(element(0x63a2, b"WEBVTT"));
        }
        entry
    };
    let file = edit_matroska(&dir.read("a.mkv"), &TRACK, &as_mkvmerge_writes);
    let nested = followed_by(element(0xb6, &element(0x91, &[0])));
    dir.write(
        "a.mkv",
        edit_matroska(&file, &[SEGMENT, 0x1043_a770, 0x45b9, 0xb6], &nested),
    );
    for output in ["b.mkv", "b.mp4"] {
        dir.run(&format!("filter a.mkv {output} --start 1"))
            .succeeded()
            .logged(&["Dropped", "disables a track"])
            .logged(&["Dropped", "region"])
            .logged(&["Dropped", "nested chapters"]);
        let subtitles = text(&dir, &format!("-i {output} -f srt -"));
        assert!(
            subtitles.contains("00:00:00,500 --> 00:00:01,000\nHello"),
            "{output}: {subtitles}"
        );
    }
}
