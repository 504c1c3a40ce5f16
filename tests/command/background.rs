//! `--blur-background`.

use image::{Rgb, RgbImage};

use crate::display::write_turned_video_and_photo;
use crate::person::{Sitter, bricks, red_model, segmenter};
use crate::support::{AUDIO, Running, TestDir};

const MODEL: &str = "--person-model person.onnx";

fn with_sitter(size: [u32; 2]) -> (TestDir, Sitter) {
    let dir = TestDir::new();
    std::fs::copy(segmenter(), dir.path("person.onnx")).unwrap();
    let sitter = Sitter::new(size, 0);
    sitter.before(bricks).save(dir.path("a.png")).unwrap();
    (dir, sitter)
}

fn last_frame(dir: &TestDir, file: &str, [width, height]: [u32; 2]) -> RgbImage {
    let mut pixels = dir.pixels(file, "rgb24");
    let last = pixels.split_off(pixels.len() - (3 * width * height) as usize);
    RgbImage::from_raw(width, height, last).unwrap()
}

#[test]
fn a_video_keeps_its_person_and_its_sound_and_loses_its_wall() {
    let (dir, sitter) = with_sitter([480, 270]);
    dir.ffmpeg(&format!(
        "-loop 1 -r 5 -t 1 -i a.png {AUDIO} -pix_fmt yuv420p a.mp4"
    ));
    let run = dir.run(&format!("filter a.mp4 b.mp4 {MODEL}"));
    run.without_warnings();
    let [before, after] = ["a.mp4", "b.mp4"].map(|file| last_frame(&dir, file, sitter.size));
    let change = |x, y| f64::from(before[(x, y)][1].abs_diff(after[(x, y)][1]));
    assert!(sitter.mean_at(-1e4..-4.0, change) < 3.0);
    let roughness = |image: &RgbImage| {
        let step = |x, y: u32| {
            image[(x, y)][1]
                .abs_diff(image[(x, y.max(1) - 1)][1])
                .into()
        };
        sitter.mean_at(6.0..1e4, step)
    };
    assert!(roughness(&after) < roughness(&before) / 8.0);
    let sound = |file| dir.ffmpeg(&format!("-i {file} -map 0:a -c copy -f adts -"));
    assert!(sound("a.mp4") == sound("b.mp4"));
}

#[test]
fn fill_gives_a_green_screen_in_turned_videos_and_photos() {
    let (dir, sitter) = with_sitter([216, 384]);
    dir.ffmpeg("-loop 1 -i a.png -frames:v 3 -vf transpose=cclock -pix_fmt yuv420p plain.mp4");
    write_turned_video_and_photo(&dir);
    let flags = format!("{MODEL} --mode fill");
    dir.batch(&flags).succeeded();
    dir.run(&format!("filter in/a.mp4 out/c.mkv {flags}"))
        .succeeded();
    for file in ["out/a.mp4", "out/b.jpg", "out/c.mkv"] {
        let result = last_frame(&dir, file, sitter.size);
        let is_green = |x, y| {
            let Rgb([red, green, blue]) = result[(x, y)];
            f64::from(green > 200 && red.max(blue) < 60)
        };
        assert!(sitter.mean_at(6.0..1e4, is_green) > 0.97, "{file}");
        assert!(sitter.mean_at(-1e4..-6.0, is_green) < 0.02, "{file}");
    }

    dir.batch(&flags).logged(&["2 skipped"]);
    dir.write("person.onnx", red_model([1, 3, 8, 8], 1, "Relu"));
    dir.batch(&flags).exited(1).logged(&["other settings"]);
}

#[test]
fn what_would_stay_sharp_by_surprise_is_refused() {
    let (dir, _) = with_sitter([64, 36]);
    std::fs::copy(dir.path("a.png"), dir.path("mask.png")).unwrap();
    for (flags, cause) in [
        ("--faces", "--faces hides them"),
        ("--region 0,0,9,9", "add --invert-regions"),
        ("--follow 0,0,9,9@0", "add --invert-regions"),
        ("--boxes boxes.csv", "add --invert-regions"),
        ("--mask mask.png", "its own mask"),
    ] {
        let run = dir.run(&format!("filter a.png b.png {MODEL} {flags}"));
        run.exited(1).logged(&[cause]);
    }
    let flags = "--mode fill --region 0,0,4,4 --invert-regions";
    dir.run(&format!("filter a.png b.png {MODEL} {flags}"))
        .without_warnings();
    let result = last_frame(&dir, "b.png", [64, 36]);
    assert_eq!(
        [result[(3, 3)], result[(5, 3)]],
        [bricks(3, 3), Rgb([0, 255, 0])]
    );
}

#[test]
fn a_model_that_is_missing_or_fails_gives_no_output() {
    let (dir, _) = with_sitter([64, 36]);
    let mut command = dir.command("filter a.png out/b.png --blur-background");
    command
        .env("HF_HUB_OFFLINE", "1")
        .env("XDG_CACHE_HOME", dir.path("cache"));
    Running::start(command).wait().exited(1).logged(&[
        "There is no person model",
        "/onnx-community/mediapipe_selfie_segmentation_landscape/resolve/",
        "--person-model",
    ]);
    dir.write("person.onnx", red_model([1, 3, 8, 8], 1, "Sqrt"));
    dir.ffmpeg(
        "-f lavfi -i color=red:s=64x48:d=0.2[a];color=blue:s=64x48:d=0.2[b];[a][b]concat a.mp4",
    );
    let run = dir.run(&format!("filter a.mp4 out/b.mp4 {MODEL}"));
    run.exited(1).logged(&["The person model failed"]);
    assert_eq!(dir.files("out"), [""; 0]);
}
