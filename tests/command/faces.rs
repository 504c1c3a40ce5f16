//! `--faces` and `rustpostfx faces`.

use image::RgbImage;

use crate::display::write_turned_video_and_photo;
use crate::portrait::{CENTERFACE, Portrait, YUNET, damaged_model, on_backdrop, scene, test_data};
use crate::support::{Running, TestDir};

const SIZE: [u32; 2] = [256, 128];
const PAINT: &str = "--face-model yunet.onnx --mode fill --fill-color #00ff00";

fn with_model() -> TestDir {
    let dir = TestDir::new();
    std::fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    dir
}

/// Writes a video of 20 frames a second.
fn write_video(dir: &TestDir, output: &str, frames: impl Iterator<Item = Vec<Portrait>>) {
    write_images(dir, output, frames.map(|faces| scene(SIZE, &faces)));
}

fn write_images(dir: &TestDir, output: &str, frames: impl Iterator<Item = RgbImage>) {
    dir.write("raw", Vec::from_iter(frames.flat_map(RgbImage::into_raw)));
    dir.ffmpeg(&format!(
        "-f rawvideo -pix_fmt rgb24 -s 256x128 -r 20 -i raw -pix_fmt yuv420p {output}"
    ));
}

/// For each frame, whether the eyes and the mouth of its portrait are painted over.
fn hidden(dir: &TestDir, file: &str, portrait: impl Fn(usize) -> Portrait) -> Vec<bool> {
    let pixels = dir.pixels(file, "rgb24");
    let is_hidden = |(index, frame): (usize, &[u8])| {
        let is_green = |[x, y]: [f64; 2]| {
            let pixel = &frame[3 * (y as usize * SIZE[0] as usize + x as usize)..];
            pixel[0] < 70 && pixel[1] > 190
        };
        portrait(index).features().into_iter().all(is_green)
    };
    (pixels
        .chunks(3 * (SIZE[0] * SIZE[1]) as usize)
        .enumerate()
        .map(is_hidden))
    .collect()
}

#[test]
fn a_face_is_hidden_in_its_gaps_and_for_half_a_second_around_them() {
    let dir = with_model();
    let path = |frame: usize| Portrait::at(20.0 + 3.0 * frame as f64, 64.0, 36.0);
    // The gap has a whole second.
    let is_shown = |frame| (14..20).contains(&frame) || (40..46).contains(&frame);
    write_video(
        &dir,
        "a.mp4",
        (0..60).map(|frame| Vec::from_iter(is_shown(frame).then(|| path(frame)))),
    );
    let expected = Vec::from_iter((0..60).map(|frame| (4..=55).contains(&frame)));
    for output in ["b.mp4", "b.mkv"] {
        let run = dir
            .run(&format!("filter a.mp4 {output} {PAINT} --json"))
            .without_warnings();
        assert!(
            run.logged(&["done, 1 face, 60 frames"])
                .text()
                .contains(r#""faces":1"#)
        );
        assert_eq!(hidden(&dir, output, path), expected, "{output}");
    }
    // These frames have no face that could be found.
    (dir.run(&format!(
        "filter a.mp4 c.mp4 {PAINT} --start 1.25 --end 1.75"
    )))
    .without_warnings();
    assert_eq!(hidden(&dir, "c.mp4", |frame| path(25 + frame)), [true; 10]);
    (dir.run(&format!("filter a.mp4 c.png {PAINT} --start 1.5"))).without_warnings();
    assert_eq!(hidden(&dir, "c.png", |_| path(30)), [true]);
}

#[test]
fn one_frame_is_searched_even_if_it_has_been_held_for_long() {
    let (dir, portrait) = (with_model(), Portrait::at(60.0, 64.0, 40.0));
    write_video(
        &dir,
        "-vf setpts=100*PTS -fps_mode passthrough a.mkv",
        [vec![], vec![portrait], vec![]].into_iter(),
    );
    for job in [
        "b.png --start 4.95",
        "c.png --start 9",
        "d.mp4 --start 8 --end 9",
    ] {
        dir.run(&format!("filter a.mkv {job} {PAINT}"))
            .without_warnings();
        assert_eq!(hidden(&dir, &job[..5], |_| portrait), [true], "{job}");
    }
}

#[test]
fn the_box_file_hides_the_same_and_a_deleted_id_stays_visible() {
    let dir = with_model();
    let left = |frame: usize| Portrait::at(40.0 + frame as f64, 64.0, 40.0);
    let right = |_| Portrait::at(200.0, 64.0, 48.0);
    write_video(
        &dir,
        "a.mp4",
        (0..8).map(|frame| [left(frame), right(frame)][..1 + usize::from(frame > 2)].into()),
    );
    (dir.run("faces a.mp4 --face-model yunet.onnx -o all.csv --sheet sheet.png")
        .without_warnings())
    .logged(&["Found 2 faces"]);
    assert_eq!(
        dir.run("faces a.mp4 --face-model yunet.onnx").output,
        dir.read("all.csv")
    );
    // The faces were seen in eight frames and in five, which makes four tiles and three.
    (dir.run("faces sheet.png --face-model yunet.onnx --face-threshold 0.8"))
        .logged(&["Found 7 faces"]);

    let paint = "--mode fill --fill-color #00ff00";
    dir.run(&format!("filter a.mp4 b.y4m {PAINT}"))
        .without_warnings();
    (dir.run(&format!("filter a.mp4 c.y4m {paint} --boxes all.csv"))).without_warnings();
    assert!(dir.read("b.y4m") == dir.read("c.y4m"));

    let all = String::from_utf8(dir.read("all.csv")).unwrap();
    dir.write(
        "one.csv",
        String::from_iter(
            all.split_inclusive('\n')
                .filter(|row| !row.starts_with("2,")),
        ),
    );
    (dir.run(&format!("filter a.mp4 d.mp4 {paint} --boxes one.csv"))).without_warnings();
    assert_eq!(
        [hidden(&dir, "d.mp4", left), hidden(&dir, "d.mp4", right)],
        [[true; 8], [false; 8]]
    );
}

#[test]
fn a_kept_face_stays_visible_only_in_its_shot_with_or_without_a_second_search() {
    let dir = with_model();
    let portrait = Portrait::at(120.0, 64.0, 44.0);
    let shots = (0..45).map(|frame| on_backdrop(scene(SIZE, &[portrait]), frame / 15));
    write_images(&dir, "a.mp4", shots);
    dir.run("faces a.mp4 --face-model yunet.onnx -o all.csv")
        .logged(&["Found 3 faces"]);
    let from_file = "--mode fill --fill-color #00ff00 --boxes all.csv";
    for flags in [PAINT, from_file] {
        let filter =
            |more: &str| dir.run(&format!("filter a.mp4 b.mp4 --overwrite {flags} {more}"));
        filter("--keep-face 1 --keep-face 3").without_warnings();
        let expected = Vec::from_iter((0..45).map(|frame| frame / 15 == 1));
        assert_eq!(hidden(&dir, "b.mp4", |_| portrait), expected);
        // The ids are those of the whole file.
        filter("--keep-face 3 --start 2.1").without_warnings();
        assert_eq!(hidden(&dir, "b.mp4", |_| portrait), [false; 3]);
        filter("--keep-face 2,4")
            .exited(1)
            .logged(&["--keep-face 4: no face has this id"]);
    }
}

#[test]
fn a_box_that_is_held_for_someone_else_does_not_cover_a_kept_face() {
    let dir = with_model();
    // One person leaves, and the other walks into the place where their box is still held.
    let leaving = Portrait::at(170.0, 64.0, 44.0);
    let walking = |frame: usize| Portrait::at((60.0 + 7.0 * frame as f64).min(135.0), 64.0, 44.0);
    let frames =
        (0..16).map(|frame| [walking(frame), leaving][..1 + usize::from(frame < 4)].into());
    write_video(&dir, "a.mp4", frames);
    let rows = dir
        .run("faces a.mp4 --face-model yunet.onnx")
        .succeeded()
        .text()
        .to_owned();
    let x_of = |row: &&str| row.split(',').nth(2).unwrap().parse::<i32>().unwrap();
    let (id, _) = rows
        .lines()
        .skip(1)
        .min_by_key(x_of)
        .unwrap()
        .split_once(',')
        .unwrap();
    let others = rows
        .split_inclusive('\n')
        .filter(|row| !row.starts_with(id));
    dir.write("others.csv", String::from_iter(others));
    let right_eye_is_hidden = |flags: &str| {
        dir.run(&format!("filter a.mp4 b.mp4 --overwrite {flags}"))
            .without_warnings();
        assert_eq!(hidden(&dir, "b.mp4", |_| leaving)[..4], [true; 4]);
        let eye = |frame| Portrait {
            centre: walking(frame).features()[1],
            height: 0.0,
        };
        hidden(&dir, "b.mp4", eye).contains(&true)
    };
    assert!(right_eye_is_hidden(
        "--mode fill --fill-color #00ff00 --boxes others.csv"
    ));
    assert!(!right_eye_is_hidden(&format!("{PAINT} --keep-face {id}")));
}

#[test]
fn centerface_helps_with_no_flag_once_it_is_in_the_models_folder() {
    let dir = with_model();
    let portrait = Portrait::at(60.0, 50.0, 40.0);
    scene(SIZE, &[portrait]).save(dir.path("in/a.png")).unwrap();
    write_video(&dir, "in/b.mp4", (0..3).map(|_| vec![portrait]));
    let batch = |flags: &str| {
        let mut command = dir.command(&format!(
            "batch in -o out --faces --mode fill --fill-color #00ff00 {flags}"
        ));
        command.env("XDG_CACHE_HOME", dir.path("cache"));
        Running::start(command).wait()
    };
    dir.write(format!("cache/rustpostfx/{YUNET}"), dir.read("yunet.onnx"));
    let run = batch("").logged(&["a.png: done, 1 face,", "searched with YuNet"]);
    assert!(!run.log.contains("CenterFace"));
    std::fs::copy(
        test_data(CENTERFACE),
        dir.path("cache/rustpostfx/centerface_bnmerged.onnx"),
    )
    .unwrap();
    batch("").exited(1).logged(&["made with other settings"]);
    let run = batch("--overwrite --json").without_warnings();
    assert_eq!(
        run.log
            .matches("searched with YuNet and CenterFace")
            .count(),
        2
    );
    assert!(
        run.text()
            .contains(r#""face_models":["YuNet","CenterFace"]"#)
    );
    assert_eq!(hidden(&dir, "out/a.png", |_| portrait), [true]);
    assert_eq!(hidden(&dir, "out/b.mp4", |_| portrait), [true; 3]);
    assert!(
        !batch("--overwrite --face-model yunet.onnx")
            .succeeded()
            .log
            .contains("CenterFace")
    );
}

#[test]
fn batch_hides_faces_in_turned_videos_and_photos_and_warns_where_there_are_none() {
    let (dir, portrait) = (with_model(), Portrait::at(60.0, 50.0, 40.0));
    write_video(
        &dir,
        "-vf transpose=cclock plain.mp4",
        (0..3).map(|_| vec![portrait]),
    );
    write_turned_video_and_photo(&dir);
    dir.ffmpeg("-i in/a.mp4 -frames:v 1 -pix_fmt rgba64be in/c.png");
    scene(SIZE, &[]).save(dir.path("in/empty.png")).unwrap();
    std::fs::copy(test_data(CENTERFACE), dir.path("other.onnx")).unwrap();
    for flags in [PAINT.into(), PAINT.replace("yunet", "other")] {
        (dir.batch(&format!("{flags} --overwrite")).succeeded())
            .logged(&["a.mp4: done, 1 face,"])
            .logged(&["empty.png: done, 0 faces,"])
            .logged(&["empty.png: warning: No face was found."])
            .logged(&["4 done"]);
        for (name, frames) in [("a.mp4", 3), ("b.jpg", 1), ("c.png", 1)] {
            assert_eq!(
                hidden(&dir, &format!("out/{name}"), |_| portrait),
                vec![true; frames],
                "{name}"
            );
        }
        assert!(dir.pixels("in/empty.png", "rgb24") == dir.pixels("out/empty.png", "rgb24"));
    }
}

#[test]
fn each_video_track_has_its_own_faces() {
    let dir = with_model();
    let portraits = [50.0, 200.0].map(|x| Portrait::at(x, 64.0, 40.0));
    write_video(&dir, "0.mp4", (0..3).map(|_| vec![portraits[0]]));
    write_video(&dir, "1.mp4", (0..3).map(|_| vec![portraits[1]]));
    dir.ffmpeg("-i 0.mp4 -i 1.mp4 -map 0 -map 1 -c copy a.mkv");
    (dir.run(&format!("filter a.mkv b.mkv {PAINT}")).succeeded()).logged(&["2 faces"]);
    for track in 0..2 {
        dir.ffmpeg(&format!("-i b.mkv -map 0:{track} -c copy one.mkv"));
        for (index, portrait) in portraits.into_iter().enumerate() {
            assert_eq!(hidden(&dir, "one.mkv", |_| portrait), [index == track; 3]);
        }
    }
}

#[test]
fn the_strength_follows_the_largest_face_unless_it_is_given() {
    let dir = with_model();
    let portraits = [
        Portrait::at(40.0, 40.0, 30.0),
        Portrait::at(280.0, 150.0, 200.0),
    ];
    scene([420, 300], &portraits)
        .save(dir.path("a.png"))
        .unwrap();
    let filter = |flags: &str| {
        let run = dir.run(&format!(
            "filter a.png b.png --overwrite --face-model yunet.onnx {flags}"
        ));
        (run.succeeded(), dir.read("b.png"))
    };
    // The larger face is 140 to 190 pixels wide, depending on how much of the ears counts.
    for (mode, flag, range) in [
        ("gaussian", "sigma", 23..=32),
        ("pixelate", "block-size", 35..=48),
        ("box", "radius", 40..=55),
    ] {
        let (weak, weak_image) = filter(&format!("--mode {mode} --{flag} 2"));
        let (_, rest) = weak
            .log
            .split_once("recognizable. It needs ")
            .expect(&weak.log);
        let needed: u32 = rest.split(' ').next().unwrap().parse().unwrap();
        assert!(range.contains(&needed), "{flag} {needed}");
        let [chosen, given] = [String::new(), format!("--{flag} {needed}")].map(|flags| {
            let (run, image) = filter(&format!("--mode {mode} {flags}"));
            run.without_warnings();
            image
        });
        assert!(chosen == given && chosen != weak_image, "{mode}");
    }
    for flags in [
        "--mode sobel",
        "--spread-y 0.1",
        "--mode fill --fill-color 0x40ff0000",
    ] {
        (filter(flags).0).logged(&["warning", "may leave faces recognizable"]);
    }
}

#[test]
fn a_cut_of_a_video_that_changes_its_size_hides_the_face_or_fails() {
    let (dir, portrait) = (with_model(), Portrait::at(190.0, 64.0, 40.0));
    write_video(&dir, "-bf 0 small.h264", (0..30).map(|_| vec![portrait]));
    for (size, is_same_shape) in [("512x256", true), ("300x300", false)] {
        dir.ffmpeg(&format!(
            "-i small.h264 -frames:v 4 -s {size} -bf 0 large.h264"
        ));
        dir.write(
            "both.h264",
            [dir.read("small.h264"), dir.read("large.h264")].concat(),
        );
        dir.ffmpeg("-r 20 -i both.h264 -c copy a.mp4");
        let run = dir.run(&format!("filter a.mp4 {size}.mp4 {PAINT} --end 0.5"));
        if is_same_shape {
            run.succeeded();
            assert_eq!(hidden(&dir, "512x256.mp4", |_| portrait), [true; 10]);
        } else {
            run.exited(1).logged(&["changes its size and shape"]);
        }
    }
}

#[test]
fn faces_are_found_in_pixels_that_are_not_square() {
    let (dir, portrait) = (with_model(), Portrait::at(190.0, 64.0, 90.0));
    for squeeze in ["scale=64:128,setsar=4", "scale=256:32,setsar=1/4"] {
        write_video(
            &dir,
            &format!("-vf {squeeze} a.mp4"),
            (0..2).map(|_| vec![portrait]),
        );
        (dir.run(&format!("filter a.mp4 b.mp4 {PAINT} --overwrite"))).without_warnings();
        dir.ffmpeg("-i b.mp4 -s 256x128 c.mp4");
        assert_eq!(hidden(&dir, "c.mp4", |_| portrait), [true; 2]);
    }
}

#[test]
fn an_ellipse_covers_a_face_at_the_edge_of_the_frame() {
    let (dir, portrait) = (with_model(), Portrait::at(26.0, 96.0, 110.0));
    scene(SIZE, &[portrait]).save(dir.path("a.png")).unwrap();
    (dir.run(&format!(
        "filter a.png b.png {PAINT} --region-shape ellipse"
    )))
    .without_warnings();
    let corner = 3 * (SIZE[0] * (SIZE[1] - 1)) as usize;
    assert_eq!(dir.pixels("b.png", "rgb24")[corner..][..3], [0, 255, 0]);
}

#[test]
fn bad_requests_are_refused_and_write_nothing() {
    let dir = with_model();
    write_video(&dir, "in/a.mp4", (0..2).map(|_| Vec::new()));
    dir.write("in/damaged.onnx", damaged_model());
    dir.write("in/kept.csv", "mine");
    let before = dir.files("");
    for (arguments, status, cause) in [
        (
            "filter in/a.mp4 b.mp4 --face-model nonesuch",
            1,
            "No such file",
        ),
        ("filter in/a.mp4 b.mp4 --face-model in", 1, "not a file"),
        (
            "filter in/a.mp4 b.mp4 --face-model in/a.mp4",
            1,
            "no complete ONNX",
        ),
        (
            "filter in/a.mp4 b.mp4 --face-model in/damaged.onnx",
            1,
            "damaged",
        ),
        ("filter - b.mp4 --face-model yunet.onnx", 1, "twice"),
        (
            "filter in/a.mp4 b.mp4 --face-threshold 50",
            2,
            "0.1 to 0.95",
        ),
        ("faces in/a.mp4 --face-min-size 3", 2, "10 to 1024"),
        (
            "batch in -o in/b --face-model yunet.onnx --keep-face 1",
            1,
            "its own ids",
        ),
        ("filter in/a.mp4 b.mp4 --keep-face one", 2, "whole number"),
        (
            "preview --test-pattern --face-model yunet.onnx --keep-face 1",
            1,
            "needs a file",
        ),
        ("faces in", 1, "folder"),
        ("faces nonesuch.mp4", 1, "No such file"),
        ("faces in/a.mp4 -o in/kept.csv", 1, "--overwrite"),
        (
            "faces in/a.mp4 -o in/a.mp4 --overwrite",
            1,
            "replace the input",
        ),
        ("faces in/a.mp4 -o b.mp4", 1, "rustpostfx filter"),
        ("faces in/a.mp4 --sheet b.txt", 1, "extension"),
        (
            "faces in/kept.csv -o b.csv --face-model yunet.onnx",
            1,
            "cannot be searched",
        ),
    ] {
        dir.run(arguments).exited(status).logged(&[cause]);
        assert_eq!(dir.files(""), before, "{arguments}");
    }
    assert_eq!(dir.read("in/kept.csv"), b"mine");
}
