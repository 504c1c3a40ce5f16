//! Colour tags, HDR metadata and field order are preserved, whether in the stream or the container.

use serde_json::Value;

use crate::support::edit::with_sei;
use crate::support::{TestDir, assert_only_pixels_changed, find};

const CLIP: &str = "-f lavfi -i testsrc2=s=96x64:r=25:d=0.12";
const X265: &str = "libx265 -x265-params log-level=none";
const AV1: &str = "libaom-av1 -cpu-used 8";
const TAGS: &str = "color_range color_space color_primaries color_transfer chroma_location";

fn assert_nothing_else_changes(dir: &TestDir) {
    dir.batch("--backend cpu").without_warnings();
    for name in dir.files("in") {
        assert_only_pixels_changed(dir, &name);
    }
}

#[test]
fn each_tag_is_preserved_on_its_own() {
    let dir = TestDir::new();
    let tags = [
        "-color_primaries bt470bg",
        "-color_trc iec61966-2-4",
        "-colorspace bt470bg",
        "-color_range pc",
        "-color_range pc -colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67",
        "-chroma_sample_location topleft",
    ];
    let codecs = [
        ("libx264 -bf 0", "avi"),
        (X265, "mp4"),
        (AV1, "mkv"),
        ("libvpx-vp9", "webm"),
    ];
    for (index, tags) in tags.iter().enumerate() {
        for (codec, extension) in codecs {
            dir.ffmpeg(&format!(
                "{CLIP} {tags} -c:v {codec} in/{index}.{extension}"
            ));
        }
    }
    assert_nothing_else_changes(&dir);
}

#[test]
fn tags_stay_in_the_stream_or_in_the_container() {
    let dir = TestDir::new();
    let in_stream = [
        (
            "libx264",
            "h264_metadata=matrix_coefficients=8:chroma_sample_loc_type=1",
            "h264.mp4",
        ),
        (
            "libx264",
            "h264_metadata=video_full_range_flag=0",
            "limited.mkv",
        ),
        (
            X265,
            "hevc_metadata=transfer_characteristics=17:video_full_range_flag=1",
            "h265.mkv",
        ),
        (
            AV1,
            "av1_metadata=color_primaries=9:color_range=pc:chroma_sample_position=vertical",
            "av1.mp4",
        ),
        (
            "libvpx-vp9",
            "vp9_metadata=color_space=smpte170:color_range=pc",
            "vp9.mkv",
        ),
        (
            "prores_ks",
            "prores_metadata=color_primaries=bt2020:color_trc=smpte2084",
            "prores.mov",
        ),
    ];
    for (codec, filter, name) in in_stream {
        dir.ffmpeg(&format!("{CLIP} -c:v {codec} {name}"));
        dir.ffmpeg(&format!(
            "-i {name} -c copy -bsf:v {filter} in/stream_{name}"
        ));
    }
    for (codec, name) in [
        ("libx264", "h264.mkv"),
        ("libvpx", "vp8.webm"),
        ("mpeg4", "mpeg4.mkv"),
    ] {
        dir.ffmpeg(&format!("{CLIP} -c:v {codec} {name}"));
        dir.ffmpeg(&format!(
            "-i {name} -c copy -color_range pc -color_trc bt709 in/container_{name}"
        ));
    }
    assert_nothing_else_changes(&dir);
}

#[test]
fn tags_that_a_new_codec_cannot_signal_go_to_the_container_or_are_reported() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{CLIP} plain.mp4"));
    let tags = "h264_metadata=colour_primaries=5:transfer_characteristics=4:matrix_coefficients=5";
    for name in ["a.mp4", "a.mkv", "a.avi"] {
        dir.ffmpeg(&format!("-i plain.mp4 -c copy -bsf:v {tags} in/{name}"));
    }
    dir.batch("--encoder mpeg4")
        .succeeded()
        .logged(&["a.avi", "warning", "colour tags"]);
    dir.run("batch in/a.mp4 in/a.mkv -o vp9 --encoder vp9")
        .without_warnings();
    for name in ["out/a.mp4", "out/a.mkv", "vp9/a.mp4", "vp9/a.mkv"] {
        let probe = dir.probe(name);
        let tags = ["color_primaries", "color_transfer", "color_space"].map(|tag| probe.video(tag));
        assert_eq!(tags, ["bt470bg", "bt470m", "bt470bg"], "{name}");
    }
}

#[test]
fn frames_after_a_change_of_matrix_or_range_keep_their_colour() {
    const COLOR: [u8; 3] = [200, 40, 90];
    let dir = TestDir::new();
    for (codec, raw, extension) in [
        ("libx264", "h264", "mp4"),
        (&format!("{X265}:bframes=0"), "hevc", "mkv"),
        ("libvpx-vp9", "ivf", "webm"),
        (AV1, "ivf", "mkv"),
    ] {
        let parts = [
            ("bt709", "tv"),
            ("smpte170m", "tv"),
            ("smpte170m", "pc"),
            ("bt709", "pc"),
        ];
        for (index, (matrix, range)) in parts.into_iter().enumerate() {
            dir.ffmpeg(&format!(
                "-f lavfi -i color=0xc8285a:s=96x64:d=0.12,format=rgb24 -vf scale=out_color_matrix={matrix}:out_range={range},format=yuv420p \
                 -colorspace {matrix} -color_range {range} -c:v {codec} -bf 0 {index}.{raw}"
            ));
        }
        // An IVF file has a header of its own, and time stamps.
        let parts = Vec::from_iter((0..4).map(|index| format!("{index}.{raw}")));
        dir.write("list", format!("file {}", parts.join("\nfile ")));
        let input = match raw {
            "ivf" => "-f concat -i list".into(),
            _ => format!("-i concat:{}", parts.join("|")),
        };
        dir.ffmpeg(&format!("{input} -c copy in/{raw}.{extension}"));
    }
    dir.batch("").without_warnings();
    for name in dir.files("in") {
        let tags = dir
            .probe(&format!("out/{name}"))
            .each("frame", 0, "color_range color_space");
        assert_eq!(tags, vec![["tv", "bt709"]; 12], "{name}");
        let exact = "scale=in_color_matrix=bt709:in_range=tv:flags=accurate_rnd+full_chroma_int";
        let pixels = dir.ffmpeg(&format!(
            "-i out/{name} -vf {exact} -pix_fmt rgb24 -f rawvideo -"
        ));
        let errors = pixels
            .iter()
            .zip(COLOR.iter().cycle())
            .map(|(a, b)| a.abs_diff(*b));
        assert!(errors.max().unwrap() <= 4, "{name}");
    }
}

#[test]
fn a_change_of_transfer_or_pixel_aspect_ratio_is_reported() {
    let dir = TestDir::new();
    let part = |flags| dir.ffmpeg(&format!("{CLIP} {flags} -bf 0 -f h264 -"));
    dir.write(
        "both.h264",
        [
            part("-color_trc bt709"),
            part("-color_trc smpte2084 -vf setsar=2"),
        ]
        .concat(),
    );
    dir.ffmpeg("-i both.h264 -c copy -aspect 3:2 in/a.mp4");
    dir.batch("")
        .succeeded()
        .logged(&["a.mp4", "warning", "transfer midway"])
        .logged(&["a.mp4", "warning", "pixel aspect ratio"]);
}

/// The HDR data of each frame that has any.
fn hdr_data(dir: &TestDir, file: &str) -> Vec<Value> {
    let frames = dir.probe(file).each("frame", 0, "side_data_list");
    let all = frames
        .iter()
        .flat_map(|frame| frame[0].as_array())
        .flatten();
    let is_hdr = |data: &&Value| !data["side_data_type"].to_string().contains("User Data");
    all.filter(is_hdr).cloned().collect()
}

#[test]
fn hdr_metadata_in_the_stream_is_preserved_or_reported() {
    let dir = TestDir::new();
    let display = [
        8500, 39850, 6550, 2300, 35400, 14600, 15635, 16450, 152, 38528, 0, 50,
    ];
    let display = display.map(u16::to_be_bytes).concat();
    // One window, with a peak of 400 cd/m², and nothing optional.
    let hdr10_plus = [
        &[0xb5, 0, 0x3c, 0, 1, 4, 1, 0x40, 0, 0x0c, 0x80][..],
        &[0; 12],
    ]
    .concat();
    for (codec, format, is_h265) in [("libx264", "h264", false), (X265, "hevc", true)] {
        let mut stream = dir.ffmpeg(&format!("{CLIP} -c:v {codec} -bf 0 -f {format} -"));
        for (kind, message) in [
            (137, &display[..]),
            (144, &[3, 232, 1, 144]),
            (4, &hdr10_plus),
        ] {
            stream = with_sei(&stream, is_h265, kind, message);
        }
        dir.write("stream", stream);
        dir.ffmpeg(&format!("-f {format} -i stream -c copy in/{format}.mp4"));
    }
    dir.batch("").without_warnings();
    let expected = hdr_data(&dir, "in/hevc.mp4");
    assert!(Value::from(expected.clone()).to_string().contains("HDR10+"));
    assert_eq!(hdr_data(&dir, "out/hevc.mp4"), expected);
    assert!(find(&dir.read("out/h264.mp4"), &display[..20]).is_some());

    dir.run("batch in/h264.mp4 -o h265 --encoder h265")
        .without_warnings();
    assert_eq!(hdr_data(&dir, "h265/h264.mp4"), expected);
    (dir.run("batch in/hevc.mp4 -o vp9 --encoder vp9")
        .succeeded())
    .logged(&["warning", "HDR metadata"]);
}

#[test]
fn av1_hdr_metadata_is_preserved_and_converted_for_h265() {
    let dir = TestDir::new();
    let stream = dir.ffmpeg(&format!("{CLIP} -c:v {AV1} -f obu -"));
    // Red, green, blue and white, and then 1000 and 0.5 cd/m².
    let points = [3, 1, 1, 3, 1, 1, 2, 2]
        .map(|quarters| [quarters << 6, 0])
        .concat();
    let obu = [
        &[0x2a, 26, 2][..],
        &points,
        &[0, 3, 232, 0, 0, 0, 32, 0, 0x80],
    ]
    .concat();
    let after_header = 4 + usize::from(stream[3]);
    dir.write(
        "a.obu",
        [&stream[..after_header], &obu, &stream[after_header..]].concat(),
    );
    dir.ffmpeg("-i a.obu -c copy in/a.mkv");
    dir.batch("").without_warnings();
    assert!(find(&dir.read("out/a.mkv"), &obu).is_some());

    dir.run("batch in -o h265 --encoder h265")
        .without_warnings();
    let data = &hdr_data(&dir, "h265/a.mkv")[0];
    assert_eq!(
        [
            "red_x",
            "green_y",
            "blue_x",
            "white_point_y",
            "max_luminance",
            "min_luminance"
        ]
        .map(|name| &data[name]),
        [
            "37500/50000",
            "37500/50000",
            "12500/50000",
            "25000/50000",
            "10000000/10000",
            "5000/10000"
        ]
    );
}

#[test]
fn tags_are_found_behind_every_optional_part_of_a_header() {
    let dir = TestDir::new();
    let tags = "-color_primaries film -color_trc log100 -colorspace fcc -vf setsar=7/5";
    let codecs = [
        "libx264 -x264-params cqm=jvt:overscan=show",
        "libx264 -pix_fmt yuv444p10le -x264-params cqm4iy=6,12,18,24,6,12,18,24,6,12,18,24,9,9,9,9",
        "libx264 -profile:v baseline -s 90x50",
        "libx264 -flags +ildct -top 1",
        &format!("{X265}:scaling-list=default:temporal-layers=1 -s 90x50"),
        &format!("{X265} -pix_fmt yuv444p12le"),
        &format!("{AV1} -pix_fmt yuv444p -aom-params timing-info=model"),
        &format!("{AV1} -aom-params enable-order-hint=0:tune-content=screen"),
        "libvpx-vp9 -pix_fmt yuv444p10le -colorspace bt709",
    ];
    for (index, codec) in codecs.iter().enumerate() {
        dir.ffmpeg(&format!("{CLIP} {tags} -c:v {codec} in/{index}.mp4"));
        // Hides the container's tags.
        let mut file = dir.read(&format!("in/{index}.mp4"));
        if let Some(at) = find(&file, b"colrnclx") {
            file[at..][..4].copy_from_slice(b"btrt");
        }
        dir.write(format!("in/{index}.mp4"), file);
    }
    dir.batch("").without_warnings();
    for name in dir.files("in") {
        let [old, new] = ["in", "out"].map(|folder| dir.probe(&format!("{folder}/{name}")));
        let fields = format!("{TAGS} sample_aspect_ratio");
        assert_eq!(
            old.each("frame", 0, &fields),
            new.each("frame", 0, &fields),
            "{name}"
        );
    }
}

/// By the first frame, or else by the container.
fn is_top_field_first(dir: &TestDir, file: &str) -> Option<bool> {
    let probe = dir.probe(file);
    match &probe.each("frame", 0, "interlaced_frame top_field_first")[0][..] {
        [interlaced, top] if *interlaced == 1 => Some(*top == 1),
        _ => (probe.video("field_order").len() == 2)
            .then(|| probe.video("field_order").starts_with('t')),
    }
}

#[test]
fn field_order_is_preserved_in_any_codec() {
    let dir = TestDir::new();
    for (top, order) in [(1, "tt"), (0, "bb")] {
        for (codec, extension) in [
            ("libx264", "mkv"),
            ("prores_ks", "mov"),
            ("ffv1", "mkv"),
            ("mpeg4", "mkv"),
        ] {
            dir.ffmpeg(&format!(
                "{CLIP} -field_order {order} -c:v {codec} in/{top}_container_{codec}.{extension}"
            ));
        }
        for (codec, extension) in [
            ("libx264", "mp4"),
            ("mpeg2video", "mkv"),
            ("prores_ks", "mov"),
        ] {
            dir.ffmpeg(&format!(
                "{CLIP} -flags +ildct -top {top} -c:v {codec} in/{top}_stream_{codec}.{extension}"
            ));
        }
        dir.ffmpeg(&format!(
            "{CLIP} -flags +ildct -top {top} -field_order progressive in/{top}_denied.mkv"
        ));
    }
    dir.batch("").succeeded();
    dir.run("batch in -o h265 --encoder h265").succeeded();
    for name in dir.files("in") {
        for folder in ["in", "out", "h265"] {
            let file = format!("{folder}/{name}");
            assert_eq!(
                is_top_field_first(&dir, &file),
                Some(name.starts_with('1')),
                "{file}"
            );
        }
    }
}

#[test]
fn a_decoders_guess_never_replaces_what_the_file_states() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{CLIP} -colorspace bt2020nc -color_trc arib-std-b67 -c:v libtheora in/theora.mkv"
    ));
    let names = ["limited.mkv", "limited.avi", "limited.mov"];
    for name in names {
        dir.ffmpeg(&format!(
            "-f lavfi -i color=white:s=96x64:d=0.1 -c:v mjpeg -pix_fmt yuv420p -strict -1 in/{name}"
        ));
    }
    dir.batch("").succeeded();
    let probe = dir.probe("out/theora.mkv");
    assert_eq!(
        ["color_space", "color_transfer"].map(|tag| probe.video(tag)),
        ["bt2020nc", "arib-std-b67"]
    );
    for name in names {
        assert!(
            dir.pixels(&format!("out/{name}"), "rgb24")[0] >= 253,
            "{name}"
        );
    }
}
