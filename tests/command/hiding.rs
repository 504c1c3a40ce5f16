//! What is hidden stays hidden: at the default strength, out of sight, and in a smaller track.

use crate::boxes::WHITE;
use crate::portrait::{Portrait, YUNET, scene, test_data};
use crate::support::edit::{TRACK_VIDEO, edit_matroska, element, followed_by};
use crate::support::{TestDir, VIDEO, find};

const GRAY: &str = "-f lavfi -i color=gray:s=96x64:r=10:d=1";

#[test]
fn boxes_and_masks_get_a_strength_that_hides_them() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 a.png"));
    dir.ffmpeg("-f lavfi -i color=white:s=8x8 -frames:v 1 mask.png");
    dir.write("boxes.csv", "frame,x,y,width,height\n0,8,8,60,30\n");
    for (flags, strength) in [
        ("--region 8,8,60,30", "--sigma 15"),
        ("--boxes boxes.csv --mode pixelate", "--block-size 30"),
        ("--mask mask.png --mode box", "--radius 19"),
        ("--region 8,8,60,30 --invert-regions", "--sigma 3"),
        ("", "--sigma 3"),
    ] {
        let [chosen, given] = ["", strength].map(|strength| {
            dir.run(&format!(
                "filter a.png b.png --overwrite {flags} {strength}"
            ))
            .without_warnings();
            dir.read("b.png")
        });
        assert!(chosen == given, "{flags}");
    }
}

#[test]
fn what_a_crop_keeps_from_view_is_black_if_anything_is_hidden() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{GRAY} -c:v ffv1 plain.mkv"));
    let crop = [(0x54cc, 21), (0x54bb, 4), (0x54dd, 8), (0x54aa, 16)]
        .map(|(id, pixels)| element(id, &[pixels]));
    dir.write(
        "a.mkv",
        edit_matroska(
            &dir.read("plain.mkv"),
            &TRACK_VIDEO,
            &followed_by(crop.concat()),
        ),
    );
    dir.ffmpeg("-f lavfi -i color=white:s=8x8 -frames:v 1 mask.png");
    std::fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    for flags in [
        "--region 0,0,4,4 --sigma 1",
        "--region 0,0,4,4 --invert-regions",
        "--mask mask.png",
        "--face-model yunet.onnx",
        "",
    ] {
        dir.run(&format!("filter a.mkv b.mkv --overwrite {flags}"))
            .succeeded();
        // AVI cannot state a crop.
        dir.ffmpeg("-i b.mkv -c copy stored.avi");
        for (index, &code) in dir.pixels("stored.avi", "gray").iter().enumerate() {
            // Column 20 shares its chroma with a shown one.
            let is_shown = (20..88).contains(&(index % 96)) && (4..48).contains(&(index / 96 % 64));
            let expected = if is_shown || flags.is_empty() { 128 } else { 0 };
            assert!(code.abs_diff(expected) <= 1, "{flags}: {code} at {index}");
        }
    }
}

#[test]
fn frames_that_an_edit_list_keeps_from_view_are_black_if_anything_is_hidden() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{GRAY} whole.mp4"));
    dir.ffmpeg("-ss 0.4 -i whole.mp4 -c copy a.mp4");
    std::fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    for (flags, black_frames) in [
        ("--region 0,0,4,4", 4),
        ("--region 0,0,4,4@0-1 --sigma 1", 4),
        ("--mask whole.mp4 --invert-regions", 4),
        ("--face-model yunet.onnx", 4),
        ("", 0),
    ] {
        dir.run(&format!("filter a.mp4 b.mp4 --overwrite {flags}"))
            .succeeded();
        let pixels = dir.ffmpeg(
            "-ignore_editlist 1 -i b.mp4 -fps_mode passthrough -pix_fmt gray -f rawvideo -",
        );
        assert_eq!(pixels.len(), 10 * 96 * 64);
        for (number, frame) in pixels.chunks(96 * 64).enumerate() {
            let expected = if number < black_frames { 0 } else { 128 };
            assert!(
                frame.iter().all(|code| code.abs_diff(expected) <= 4),
                "{flags}: {number}"
            );
        }
    }
}

#[test]
fn sound_and_subtitles_that_an_edit_list_never_plays_are_dropped_if_anything_is_hidden() {
    let dir = TestDir::new();
    dir.write(
        "a.srt",
        "1\n00:00:00,000 --> 00:00:01,000\nSecret\n\n2\n00:00:02,000 --> 00:00:03,000\nShown\n",
    );
    // AAC's substituted noise is random, and depends on all earlier frames.
    for codec in ["pcm_s16le", "aac -aac_pns 0", "alac"] {
        dir.ffmpeg(&format!(
            "-f lavfi -i color=gray:s=96x64:r=10:d=6 -f lavfi -i anoisesrc=d=6:r=48000:seed=1 -i a.srt \
             -c:a {codec} -c:s mov_text -bf 0 plain.mov"
        ));
        // Each track plays from 2 to 3 s, and then from 4.5 to 5 s.
        let mut file = dir.read("plain.mov");
        let starts = Vec::from_iter(memchr::memmem::find_iter(&file, b"edts"));
        let scales = [10_240, 48_000, 1_000_000];
        assert_eq!(starts.len(), scales.len());
        for (start, scale) in starts.into_iter().zip(scales).rev() {
            let words = [2, 1000, 2 * scale, 1 << 16, 500, 9 * scale / 2, 1 << 16];
            file.splice(start + 16..start + 32, words.map(u32::to_be_bytes).concat());
            let parent = |kind| memchr::memmem::rfind(&file[..start], kind).unwrap();
            for kind_at in [start + 8, start, parent(b"trak"), parent(b"moov")] {
                let size = &mut file[kind_at - 4..kind_at];
                let grown = u32::from_be_bytes(size.try_into().unwrap()) + 12;
                size.copy_from_slice(&grown.to_be_bytes());
            }
        }
        dir.write("a.mov", file);
        let sound = |input: &str| dir.ffmpeg(&format!("{input} -f s16le -"));
        let seconds = |file| sound(&format!("-ignore_editlist 1 -i {file}")).len() as f64 / 96e3;
        dir.run("filter a.mov kept.mov --overwrite").succeeded();
        assert_eq!(seconds("kept.mov"), seconds("a.mov"));
        dir.run("filter a.mov b.mov --overwrite --region 0,0,4,4")
            .succeeded();
        assert!((2.5..2.9).contains(&seconds("b.mov")), "{codec}");
        let has = |text: &[u8]| find(&dir.read("b.mov"), text).is_some();
        assert!(has(b"Shown") && !has(b"Secret"));
        let [old, new] = ["a.mov", "b.mov"].map(|file| sound(&format!("-i {file}")));
        assert_eq!(old.len(), new.len(), "{codec}");
        assert!(old == new, "{codec}");
    }
}

/// The left, top, right and bottom of the white pixels in the first frame of a track.
fn white_box(dir: &TestDir, file: &str, track: usize, width: usize) -> [usize; 4] {
    let pixels = dir.ffmpeg(&format!(
        "-i {file} -map 0:v:{track} -frames:v 1 -pix_fmt gray -f rawvideo -"
    ));
    let first = pixels.iter().position(|&code| code > 200).unwrap();
    let last = pixels.iter().rposition(|&code| code > 200).unwrap();
    [
        first % width,
        first / width,
        last % width + 1,
        last / width + 1,
    ]
}

#[test]
fn a_box_covers_the_same_in_a_smaller_track_of_the_same_shape() {
    let dir = TestDir::new();
    dir.write("boxes.csv", "frame,x,y,width,height\n0,48,16,24,16\n");
    let sizes = "-map 0 -map 0 -map 0 -s:v:0 48x32 -filter:v:2 crop=80:40 -c:v libx264";
    dir.ffmpeg(&format!("{GRAY} {sizes} a.mp4 {sizes} a.ts"));
    for (input, output, flags, in_other_shape) in [
        ("a.mp4", "b.mp4", "--region 48,16,24,16", [48, 16, 72, 32]),
        ("a.mp4", "b.mkv", "--boxes boxes.csv", [48, 16, 72, 32]),
        ("a.ts", "c.mkv", "--region 48,16,24,16", [48, 16, 72, 32]),
        (
            "a.mp4",
            "c.mp4",
            "--region 50%,25%,25%,25%",
            [40, 10, 60, 20],
        ),
    ] {
        dir.run(&format!("filter {input} {output} {WHITE} {flags}"))
            .succeeded();
        assert_eq!(white_box(&dir, output, 0, 48), [24, 8, 36, 16], "{output}");
        assert_eq!(white_box(&dir, output, 1, 96), [48, 16, 72, 32], "{output}");
        assert_eq!(white_box(&dir, output, 2, 80), in_other_shape, "{output}");
    }
}

#[test]
fn the_box_file_of_a_smaller_tracks_faces_covers_them() {
    let dir = TestDir::new();
    std::fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    scene([200, 100], &[Portrait::at(150.0, 50.0, 40.0)])
        .save(dir.path("face.png"))
        .unwrap();
    dir.ffmpeg("-f lavfi -i color=gray:s=400x200:d=0.04 -i face.png -map 0 -map 1 -vf lutyuv=y=val*0.75 -pix_fmt yuv420p a.mkv");
    dir.run("faces a.mkv --face-model yunet.onnx -o boxes.csv")
        .succeeded();
    dir.run(&format!("filter a.mkv b.mkv {WHITE} --boxes boxes.csv"))
        .succeeded();
    let [left, top, right, bottom] = white_box(&dir, "b.mkv", 1, 200);
    assert!((110..135).contains(&left) && (165..190).contains(&right) && top < 30 && bottom > 70);
}
