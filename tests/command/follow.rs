//! `--follow` and `--save-boxes`. The follower's own tests have the harder scenes.

use image::{Rgb, RgbImage};

use crate::display::with_matrix;
use crate::portrait::{Portrait, YUNET, scene, test_data};
use crate::support::{AUDIO, Running, TestDir};

const SIZE: [u32; 2] = [256, 128];
const PLATE: [u32; 2] = [48, 16];
const RATE: usize = 5;
const PAINT: &str = "--mode fill --fill-color #00ff00";

/// Draws a plate of black and white squares, with this `side`.
fn with_plate(mut frame: RgbImage, side: u32, [left, top]: [u32; 2]) -> RgbImage {
    for (x, y, pixel) in frame.enumerate_pixels_mut() {
        if (left..left + PLATE[0]).contains(&x) && (top..top + PLATE[1]).contains(&y) {
            let square = u64::from((x - left) / side + (y - top) / side * 32);
            *pixel = Rgb([255 * u8::from(fastrand::Rng::with_seed(square << side).bool()); 3]);
        }
    }
    frame
}

/// Each shot has stripes of its own direction and brightness.
fn street(shot: u32) -> RgbImage {
    RgbImage::from_fn(SIZE[0], SIZE[1], |x, y| {
        let stripe = [x, y][shot as usize % 2] / 32 % 2;
        Rgb([(40 + 60 * stripe + 90 * (shot % 2)) as u8; 3])
    })
}

/// To and fro, in 40 frames each way.
fn corner(frame: usize) -> [u32; 2] {
    let way = (frame % 80).min(80 - frame % 80) as u32;
    [10 + 4 * way, 30 + way]
}

fn anchor(frame: usize) -> String {
    let [x, y] = corner(frame);
    format!("--follow {x},{y},48,16@{}", frame as f64 / RATE as f64)
}

fn write_video(dir: &TestDir, output: &str, frames: impl Iterator<Item = RgbImage>) {
    dir.write("raw", Vec::from_iter(frames.flat_map(RgbImage::into_raw)));
    dir.ffmpeg(&format!(
        "-f rawvideo -pix_fmt rgb24 -s 256x128 -r {RATE} -i raw -pix_fmt yuv420p -g 25 {output}"
    ));
}

/// The frames whose plate is painted, if the first of the file is frame `first`. Fails if any
/// frame has paint on over half of its pixels.
fn painted(dir: &TestDir, file: &str, first: usize) -> Vec<usize> {
    let pixels = dir.pixels(file, "rgb24");
    let frames = pixels.chunks(3 * (SIZE[0] * SIZE[1]) as usize).zip(first..);
    let is_green = |pixel: &[u8]| pixel[0] < 70 && pixel[1] > 190;
    let is_painted = |&(pixels, frame): &(&[u8], usize)| {
        assert!(pixels.chunks(3).filter(|pixel| is_green(pixel)).count() < pixels.len() / 6);
        let [left, top] = corner(frame);
        let mut places = (0..PLATE[0] * PLATE[1])
            .map(|at| (top + at / PLATE[0]) * SIZE[0] + left + at % PLATE[0]);
        places.all(|at| is_green(&pixels[3 * at as usize..]))
    };
    frames.filter(is_painted).map(|(_, frame)| frame).collect()
}

#[test]
fn a_subject_is_covered_both_ways_to_the_ends_of_its_shot_however_long_that_is() {
    let dir = TestDir::new();
    // The shot is longer than all stretches that are followed backwards. The same plate shows in the
    // shots around it too.
    let shot = |frame: usize| [10, 225].iter().filter(|&&cut| frame >= cut).count() as u32;
    let frames = (0..235).map(|frame| match frame {
        2..10 | 225..227 => street(shot(frame)),
        _ => with_plate(street(shot(frame)), 4, corner(frame)),
    });
    write_video(&dir, "a.mp4", frames);
    for frame in [10, 20, 215] {
        let flags = format!("{PAINT} {} --overwrite", anchor(frame));
        let run = dir
            .run(&format!("filter a.mp4 b.mp4 {flags}"))
            .without_warnings();
        run.logged(&["covers 2.00-44.80 s. It stops at cuts at 2.00 and 45.00 s."]);
        assert_eq!(painted(&dir, "b.mp4", 0), Vec::from_iter(10..225));
    }
}

#[test]
fn a_long_loss_is_reported_and_a_second_anchor_adds_its_own_subject() {
    let dir = TestDir::new();
    let frames = (0..60).map(|frame| match frame {
        20..40 => with_plate(street(0), 3, corner(frame)),
        _ => with_plate(street(0), 4, corner(frame)),
    });
    write_video(&dir, "a.mkv", frames);
    let run = dir.run(&format!("filter a.mkv b.mkv {PAINT} {} --json", anchor(50)));
    let run = run.succeeded().logged(&["covers 0.00-4.20, 7.60-11.80 s."]);
    let run = run.logged(&["warning", "is lost at 4.40-7.40 s."]);
    let report: serde_json::Value = serde_json::from_str(&run.text()).unwrap();
    assert_eq!(
        report["followed"][0]["lost"],
        serde_json::json!([[4.4, 7.4]])
    );
    assert_eq!(
        painted(&dir, "b.mkv", 0),
        Vec::from_iter((0..22).chain(38..60))
    );

    let both = format!("{} {}", anchor(50), anchor(30));
    dir.run(&format!("filter a.mkv c.mkv {PAINT} {both}"))
        .succeeded();
    assert_eq!(painted(&dir, "c.mkv", 0), Vec::from_iter(0..60));
}

#[test]
fn a_subject_that_leaves_and_comes_back_only_in_part_gets_a_warning() {
    let dir = TestDir::new();
    let frames = (0..40).map(|frame| match frame {
        0..30 => with_plate(street(0), 4, [180 + 4 * frame, 30]),
        _ => with_plate(street(0), 4, [244, 80]),
    });
    write_video(&dir, "a.mkv", frames);
    let run = dir.run("filter a.mkv b.mkv --follow 180,30,48,16@0");
    let run = run.succeeded();
    run.logged(&["warning", "seems to be outside the frame at", "-7.80 s."]);
}

#[test]
fn the_anchor_may_lie_outside_a_cut_and_counts_in_the_displayed_frame() {
    let dir = TestDir::new();
    let frames = || (0..60).map(|frame| with_plate(street(0), 4, corner(frame)));
    write_video(&dir, "a.ts", frames());
    write_video(&dir, "-vf transpose=cclock plain.mp4", frames());
    dir.write(
        "a.mp4",
        with_matrix(&dir.read("plain.mp4"), b"tkhd", [0, 1, -1, 0]),
    );
    for (input, output, cut, expected) in [
        ("a.mp4", "b.mp4", "", 0..60),
        ("a.ts", "b.mkv", "--start 1 --end 2", 5..10),
        ("a.mp4", "c.mkv", "--start 10", 50..60),
        ("a.mp4", "b.png", "--start 11", 55..56),
        ("a.mp4", "c.png", "--start 0.4", 2..3),
    ] {
        let flags = format!("{PAINT} {} {cut}", anchor(30));
        dir.run(&format!("filter {input} {output} {flags}"))
            .succeeded();
        assert_eq!(
            painted(&dir, output, expected.start),
            Vec::from_iter(expected),
            "{cut}"
        );
    }
}

#[test]
fn the_anchor_may_lie_anywhere_in_a_held_frame_or_before_the_first() {
    let dir = TestDir::new();
    for extension in ["mp4", "mkv"] {
        let frames = (0..20).map(|frame| with_plate(street(0), 4, corner(frame)));
        let held = "-vf setpts=PTS+gt(N\\,10)*20/TB -fps_mode passthrough -bf 0";
        write_video(&dir, &format!("{held} a.{extension}"), frames);
        for time in [3.5, 10.0, 21.9] {
            let flags = format!("{PAINT} --follow 50,40,48,16@{time} --overwrite");
            let run = dir.run(&format!("filter a.{extension} b.{extension} {flags}"));
            run.succeeded().logged(&["covers 0.00-23.80 s."]);
            assert_eq!(painted(&dir, &format!("b.{extension}"), 0).len(), 20);
        }
    }
    dir.ffmpeg(&format!(
        "{AUDIO} -itsoffset 6 -i a.mkv -c:v copy -c:a flac late.mkv"
    ));
    let run = dir.run(&format!("filter late.mkv c.mkv {PAINT} {}", anchor(0)));
    run.succeeded().logged(&["covers 6.00-29.80 s."]);
}

#[test]
fn a_box_that_cannot_be_followed_is_refused_with_the_cause() {
    let dir = TestDir::new();
    write_video(
        &dir,
        "a.mp4",
        (0..10).map(|frame| with_plate(street(0), 4, corner(frame))),
    );
    dir.ffmpeg("-i a.mp4 -frames:v 1 a.png");
    for (arguments, status, cause) in [
        (
            "a.mp4 out/b.mp4 --follow 196,90,20,20@1",
            1,
            "nothing to follow",
        ),
        (
            "a.mp4 out/b.mp4 --follow 180,90,30,20@1",
            1,
            "nothing to follow",
        ),
        (
            "a.mp4 out/b.mp4 --follow 300,0,20,20@1",
            1,
            "outside the 256x128 frame",
        ),
        (
            "a.mp4 out/b.mp4 --follow 10,30,48,4@0",
            1,
            "at least 8 pixels",
        ),
        (
            "a.mp4 out/b.mp4 --follow 10,30,48,16@2.5",
            1,
            "past the end",
        ),
        (
            "a.mp4 out/b.mp4 --follow 10,30,48,16@1:00",
            1,
            "past the end",
        ),
        ("a.mp4 out/b.mp4 --follow 10,30,48,16", 2, "the one time"),
        (
            "a.mp4 out/b.mp4 --follow 10,30,48,16@0-1",
            2,
            "the one time",
        ),
        ("a.png out/b.png --follow 10,30,48,16@0", 1, "use --region"),
        (
            "- out/b.mp4 --follow 10,30,48,16@0",
            1,
            "a pipe does not allow",
        ),
        ("a.mp4 out/b.mp4 --save-boxes out/b.csv", 1, "needs boxes"),
        (
            "a.mp4 out/b.mp4 --region 0,0,9,9 --save-boxes out/b.mp4",
            1,
            "such as boxes.csv",
        ),
        (
            "a.mp4 out/b.mp4 --region 0,0,9,9 --save-boxes raw",
            1,
            "--overwrite",
        ),
    ] {
        dir.run(&format!("filter {arguments}"))
            .exited(status)
            .logged(&[cause]);
        assert_eq!(dir.files("out"), [""; 0]);
    }
    let preview = dir.command("preview --test-pattern --follow 0,0,9,9@0");
    Running::start(preview)
        .wait()
        .exited(1)
        .logged(&["needs a file"]);
}

#[test]
fn saved_boxes_give_the_same_bytes() {
    let dir = TestDir::new();
    std::fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    let frames = (0..20).map(|frame| {
        let faces = [150.0 + frame as f64, 205.0].map(|x| Portrait::at(x, 80.0, 40.0));
        with_plate(
            scene(SIZE, &faces[..if frame < 14 { 2 } else { 0 }]),
            4,
            corner(frame),
        )
    });
    write_video(
        &dir,
        "-vf setpts=N*1001/30000/TB -r 30000/1001 a.mp4",
        frames,
    );
    dir.ffmpeg("-i a.mp4 -frames:v 1 a.png");
    dir.write(
        "given.csv",
        "frame,id,x,y,width,height\n2,sign,0.5,90,20,20\n9,sign,33,99,30,20\n4,,60,3,9,9\n",
    );
    let faces = "--face-model yunet.onnx";
    for (extension, effect, boxes) in [
        ("mp4", "", faces.to_owned()),
        (
            "mp4",
            "--mode pixelate",
            format!("{faces} --keep-face 1 --follow 10,30,48,16@0"),
        ),
        (
            "mp4",
            "--start 0.2 --region-shape ellipse",
            "--boxes given.csv --region 3%,70%,9%,9%@0.3-0.5 --region 190,60,30,30".into(),
        ),
        ("png", "", faces.to_owned()),
    ] {
        let run = |output: &str, boxes: &str| {
            let files = format!("a.{extension} {output}.{extension}");
            dir.run(&format!("filter {files} --overwrite {effect} {boxes}"))
                .succeeded();
            dir.pixels(&format!("{output}.{extension}"), "rgb24")
        };
        let first = run("b", &format!("{boxes} --save-boxes saved.csv"));
        assert!(first == run("c", "--boxes saved.csv"), "{boxes}");
        let saved = String::from_utf8(dir.read("saved.csv")).unwrap();
        dir.write("saved.csv", saved.replace("face_", "Face "));
        assert!(first == run("c", "--boxes saved.csv"), "{boxes}");
        assert!(first != run("c", "--region 0,0,1,1"), "{boxes}");
    }
}
