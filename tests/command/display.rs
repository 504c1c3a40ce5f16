//! Regions refer to the frame as a player displays it, after any crop or rotation.

use crate::pixels::{FILL, assert_filled, fill};
use crate::stills::exif;
use crate::support::edit::*;
use crate::support::{TestDir, assert_only_pixels_changed, find};

const DARK: &str = "-f lavfi -i color=0x404040:s=96x64:d=0.2";
const ROTATE_90: [i32; 4] = [0, 1, -1, 0];

/// Returns `file` with `matrix` as the display matrix of its last box of this `kind`.
pub fn with_matrix(file: &[u8], kind: &[u8; 4], matrix: [i32; 4]) -> Vec<u8> {
    let start = file.windows(4).rposition(|name| name == kind).unwrap();
    let (mut file, start) = (file.to_vec(), start + if kind == b"tkhd" { 44 } else { 40 });
    for (at, value) in [0, 4, 12, 16].into_iter().zip(matrix) {
        file[start + at..][..4].copy_from_slice(&(value << 16).to_be_bytes());
    }
    file
}

/// Writes `plain.mp4` as `in/a.mp4` and `in/b.jpg`, which are both displayed turned clockwise.
pub fn write_turned_video_and_photo(dir: &TestDir) {
    dir.write(
        "in/a.mp4",
        with_matrix(&dir.read("plain.mp4"), b"tkhd", ROTATE_90),
    );
    dir.ffmpeg("-i plain.mp4 -frames:v 1 -q:v 2 plain.jpg");
    let photo = dir.read("plain.jpg");
    dir.write(
        "in/b.jpg",
        [&photo[..2], &exif(6, &[]), &photo[2..]].concat(),
    );
}

/// Returns the corners of the white area in the first stored frame of a track that is 96 pixels
/// wide.
fn filled_box(dir: &TestDir, file: &str, track: usize) -> [usize; 4] {
    // Newer FFmpeg would crop, but not in a format that cannot state it.
    let stream = dir.ffmpeg(&format!("-i {file} -map 0:v:{track} -c copy -f h264 -"));
    dir.write("stored.h264", stream);
    let pixels = dir.pixels("stored.h264", "gray");
    let white = Vec::from_iter((0..96 * 64).filter(|&at| pixels[at] > 160));
    let (first, last) = (white[0], white[white.len() - 1]);
    let corners = [first % 96, first / 96, last % 96 + 1, last / 96 + 1];
    assert_eq!(
        white.len(),
        (corners[2] - corners[0]) * (corners[3] - corners[1]),
        "{file}"
    );
    corners
}

#[test]
fn track_and_movie_matrices_combine() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} plain.mp4"));
    let signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)];
    let matrices = signs.map(|(p, q)| [[p, 0, 0, q], [0, p, q, 0]]).concat();
    for (index, &matrix) in matrices.iter().enumerate() {
        let track = with_matrix(&dir.read("plain.mp4"), b"tkhd", matrix);
        let [width, rotated] = if matrix[0] == 0 { [64, 96] } else { [96, 64] };
        dir.write(
            format!("in/{rotated}_both_{index}.mp4"),
            with_matrix(&track, b"mvhd", ROTATE_90),
        );
        dir.write(format!("in/{width}_track_{index}.mp4"), track);
    }
    fill(&dir);
    for name in dir.files("in") {
        assert_only_pixels_changed(&dir, &name);
        assert_filled(&dir, &format!("out/{name}"), name[..2].parse().unwrap());
    }
}

#[test]
fn an_orientation_in_the_stream_is_followed_and_preserved() {
    let dir = TestDir::new();
    let h264 = dir.ffmpeg(&format!("{DARK} -bf 0 -f h264 -"));
    let h265 = dir.ffmpeg(&format!(
        "{DARK} -c:v libx265 -x265-params log-level=none -bf 0 -f hevc -"
    ));
    let jpeg = dir.ffmpeg(&format!("{DARK} -frames:v 1 -f mjpeg -"));
    for index in 1..8u8 {
        let (flips, quarters) = (
            [0, 2, 1, 3][usize::from(index) / 2],
            index % 2 * [1, 3][usize::from(index > 3)],
        );
        let width = if quarters == 0 { 96 } else { 64 };
        let start = [flips << 5 | quarters << 3, 0];
        dir.write(
            "a.h264",
            with_sei(&h264, false, 47, &[start[0], start[1], 0b01001]),
        );
        dir.write(
            "a.hevc",
            with_sei(&h265, true, 47, &[start[0], start[1], 0b11000]),
        );
        dir.ffmpeg(&format!("-i a.h264 -c copy in/{width}_h264_{index}.avi"));
        dir.ffmpeg(&format!("-i a.hevc -c copy in/{width}_h265_{index}.mkv"));
        dir.write(
            "a.jpg",
            [&jpeg[..2], &exif(u32::from(index) + 1, &[]), &jpeg[2..]].concat(),
        );
        dir.ffmpeg(&format!(
            "-i a.jpg -c copy in/{}_jpeg_{index}.avi",
            if index < 4 { 96 } else { 64 }
        ));
    }
    dir.batch(FILL)
        .succeeded()
        .logged(&["64_h264_1.avi", "some players ignore"]);
    dir.run(&format!("batch in -o h264 --encoder h264 {FILL}"))
        .succeeded();
    for name in dir.files("in") {
        let rotation = |folder| {
            let frames = dir
                .probe(&format!("{folder}/{name}"))
                .each("frame", 0, "side_data_list");
            let list = frames[0][0].as_array().unwrap().iter();
            list.filter_map(|data| data.get("displaymatrix"))
                .next()
                .unwrap()
                .clone()
        };
        for folder in ["out", "h264"] {
            assert_eq!(rotation("in"), rotation(folder), "{name}");
            assert_filled(
                &dir,
                &format!("{folder}/{name}"),
                name[..2].parse().unwrap(),
            );
        }
    }
    (dir.run("batch in/64_h265_1.mkv -o vp9 --encoder vp9")
        .succeeded())
    .logged(&["warning", "rotation"]);
}

#[test]
fn regions_are_relative_to_the_cropped_frame() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} plain.mp4"));
    dir.ffmpeg(&format!("{DARK} plain.mkv"));
    // Both crops leave x from 20 to 88, and y from 4 to 48.
    let clap = mp4_box("clap", &words(&[68, 1, 88, 2, 6, 1, -12, 2]));
    let mp4 = edit_mp4(
        &dir.read("plain.mp4"),
        &format!("{STBL}/stsd/avc1"),
        &followed_by(clap),
    );
    let crop = [(0x54cc, 20), (0x54bb, 4), (0x54dd, 8), (0x54aa, 16)]
        .map(|(id, pixels)| element(id, &[pixels]));
    let mkv = |yaw: f32, roll: f32| {
        let pose = [
            element(0x7673, &yaw.to_be_bytes()),
            element(0x7675, &roll.to_be_bytes()),
        ];
        let fields = [crop.concat(), element(0x7670, &pose.concat())].concat();
        edit_matroska(&dir.read("plain.mkv"), &TRACK_VIDEO, &followed_by(fields))
    };
    let (upright, clockwise) = ([22, 10, 38, 18], [26, 30, 34, 46]);
    let cases = [
        ("a.mp4", mp4.clone(), upright),
        (
            "rotated.mp4",
            with_matrix(&mp4, b"tkhd", ROTATE_90),
            clockwise,
        ),
        ("a.mkv", mkv(0.0, 0.0), upright),
        ("rotated.mkv", mkv(0.0, -90.0), clockwise),
        ("mirrored.mkv", mkv(180.0, 0.0), [70, 10, 86, 18]),
        ("both.mkv", mkv(180.0, 90.0), [26, 6, 34, 22]),
    ];
    for (name, file, _) in &cases {
        dir.write(format!("in/{name}"), file);
    }
    dir.batch("--mode fill --fill-color #ffffff --region 2,6,16,8")
        .without_warnings();
    for (name, _, corners) in cases {
        assert_only_pixels_changed(&dir, name);
        assert_eq!(
            filled_box(&dir, &format!("out/{name}"), 0),
            corners,
            "{name}"
        );
    }
    assert!(find(&dir.read("out/a.mp4"), b"clap").is_some());
    (dir.run("batch in/a.mkv -o other --region 70,0,9,9")
        .succeeded())
    .logged(&["warning", "outside", "68x44"]);
}

#[test]
fn each_track_has_its_own_orientation() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} -map 0 -map 0 plain.mp4"));
    dir.write(
        "in/a.mp4",
        with_matrix(&dir.read("plain.mp4"), b"tkhd", ROTATE_90),
    );
    dir.batch("--mode fill --fill-color #ffffff --region 2,6,16,8")
        .without_warnings();
    assert_eq!(filled_box(&dir, "out/a.mp4", 0), [2, 6, 18, 14]);
    assert_eq!(filled_box(&dir, "out/a.mp4", 1), [6, 46, 14, 62]);
}

#[test]
fn regions_are_refused_for_an_oblique_or_changing_rotation() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} plain.mp4"));
    dir.write(
        "in/oblique.mp4",
        with_matrix(&dir.read("plain.mp4"), b"tkhd", [1, 1, -1, 1]),
    );
    let stream = dir.ffmpeg(&format!("{DARK} -bf 0 -f h264 -"));
    dir.write(
        "a.h264",
        [
            &stream[..],
            &with_sei(&stream, false, 47, &[0x10, 0, 0b01001]),
        ]
        .concat(),
    );
    dir.ffmpeg("-i a.h264 -c copy in/rotating.mkv");
    (dir.batch(FILL).exited(1))
        .logged(&["oblique.mp4", "90°"])
        .logged(&["rotating.mkv", "rotation midway"]);
    assert_eq!(dir.files("out"), [""; 0]);
    dir.batch("").without_warnings();
}

#[test]
fn an_unaligned_left_crop_in_the_stream_is_applied() {
    let dir = TestDir::new();
    let scene = "-f lavfi -i color=0x404040:s=112x64:d=0.2,drawbox=0:0:16:64:white:fill";
    for (codec, filter) in [
        ("libx264", "h264"),
        ("libx265 -x265-params log-level=none", "hevc"),
    ] {
        dir.ffmpeg(&format!(
            "{scene} -c:v {codec} -bsf:v {filter}_metadata=crop_left=16 in/{filter}.mp4"
        ));
    }
    dir.batch(FILL).without_warnings();
    for name in dir.files("in") {
        assert_filled(&dir, &format!("out/{name}"), 96);
    }
}

#[test]
fn frames_that_are_png_images_keep_their_orientation() {
    let dir = TestDir::new();
    let frame = dir.ffmpeg(&format!("{DARK} -frames:v 1 -c:v png -f rawvideo -"));
    let mut png = img_parts::png::Png::from_bytes(frame.into()).unwrap();
    let data = exif(6, &[])[10..].to_vec();
    png.chunks_mut()
        .insert(1, img_parts::png::PngChunk::new(*b"eXIf", data.into()));
    dir.write("a.png", png.encoder().bytes());
    dir.ffmpeg("-i a.png -c copy in/a.mov");
    // FFmpeg follows this in PNG only from version 8 on, but in H.264 all along.
    fill(&dir);
    dir.run("batch out -o h264 --mode none --encoder h264")
        .succeeded();
    assert_filled(&dir, "h264/a.mov", 64);
}
