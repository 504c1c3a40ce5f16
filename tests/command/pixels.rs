//! The effect reaches every frame of every video, where the user sees it.

use crate::support::{Desk, VIDEO};
use crate::views::with_matrix;

/// The mean of a square of 5 pixels a side, in a picture that is mirrored at its edges.
fn box_blur(frame: &[u8], [width, height]: [usize; 2]) -> Vec<f64> {
    let near = |at: usize, side: usize| {
        let phases = (0..5).map(move |step| (2 * side + at + step - 2) % (2 * side));
        phases.map(move |phase| phase.min(2 * side - 1 - phase))
    };
    let mean = |index: usize| {
        let rows = near(index / width, height);
        let samples =
            rows.flat_map(|y| near(index % width, width).map(move |x| frame[y * width + x]));
        samples.map(f64::from).sum::<f64>() / 25.0
    };
    (0..width * height).map(mean).collect()
}

#[test]
fn every_frame_of_every_track_matches_the_definition() {
    let mut random = fastrand::Rng::with_seed(7);
    for backend in ["gpu", "cpu"] {
        let (desk, sizes) = (
            Desk::new(),
            [(); 2].map(|()| [random.usize(17..80), random.usize(17..60)]),
        );
        let inputs =
            sizes.map(|[w, h]| format!("-f lavfi -i testsrc=s={w}x{h}:r={}:d=1", random.u8(5..30)));
        let films = [("a.mkv", "ffv1"), ("a.avi", "ffv1"), ("a.mov", "png")];
        for (name, codec) in films {
            desk.ffmpeg(&format!(
                "{} -map 0 -map 1 -pix_fmt gray -c:v {codec} in/{name}",
                inputs.join(" ")
            ));
        }
        desk.batch(&format!("--mode box --radius 2 --backend {backend}"))
            .without_warnings();
        for ((name, _), (track, size)) in films
            .iter()
            .flat_map(|film| sizes.iter().enumerate().map(move |track| (film, track)))
        {
            let decode = |folder| {
                desk.ffmpeg(&format!(
                    "-i {folder}/{name} -map 0:{track} -fps_mode passthrough -f rawvideo -"
                ))
            };
            let (old, new) = (decode("in"), decode("out"));
            let expected = Vec::from_iter(
                old.chunks(size[0] * size[1])
                    .flat_map(|frame| box_blur(frame, *size)),
            );
            assert_eq!(new.len(), expected.len(), "{name}");
            let errors = expected
                .iter()
                .zip(&new)
                .map(|(expected, &got)| (expected - f64::from(got)).abs());
            assert!(
                errors.fold(0.0, f64::max) <= 1.0,
                "{name}, track {track}, {backend}"
            );
        }
    }
}

pub const PAINT: &str = "--mode fill --fill-color #ffffff --region 8,16,24,8 --region=-8,-8,16,16";

/// The boxes of [`PAINT`] are white on the dark picture as FFmpeg shows it, and nothing else is.
pub fn assert_painted(desk: &Desk, file: &str, width: usize) {
    let pixels = desk.pixels(file, "gray");
    for (index, &sample) in pixels[..96 * 64].iter().enumerate() {
        let (x, y) = (index % width, index / width);
        let is_inside = ((8..32).contains(&x) && (16..24).contains(&y)) || (x < 8 && y < 8);
        assert_eq!(sample > 160, is_inside, "{file} at {x},{y}");
    }
}

pub fn paint(desk: &Desk) {
    desk.batch(PAINT).succeeded();
}

#[test]
fn a_blur_along_one_axis_follows_the_picture_as_it_is_shown() {
    let desk = Desk::new();
    desk.ffmpeg(&format!(
        "{VIDEO} -frames:v 1 -pix_fmt gray -c:v png plain.mov"
    ));
    desk.write(
        "in/turned.mov",
        with_matrix(&desk.read("plain.mov"), b"tkhd", [0, 1, -1, 0]),
    );
    desk.ffmpeg("-i in/turned.mov in/upright.png");
    desk.batch("--sigma 4 --spread-y 0").succeeded();
    let [turned, upright] =
        ["out/turned.mov", "out/upright.png"].map(|file| desk.pixels(file, "gray"));
    assert!(crate::support::psnr(&turned, &upright) > 55.0);
}

#[test]
fn uncompressed_avi_stays_the_right_way_up() {
    let desk = Desk::new();
    let raw = format!("{VIDEO} -pix_fmt bgr24 -c:v rawvideo");
    desk.ffmpeg(&format!("{raw} in/top_first.avi"));
    desk.ffmpeg(&format!("{raw} -flipped_raw_rgb 1 in/bottom_first.avi"));
    desk.batch("--mode none")
        .succeeded()
        .said(&["top_first.avi", "now ffv1"]);
    for name in desk.files("in") {
        let [old, new] =
            ["in", "out"].map(|folder| desk.pixels(&format!("{folder}/{name}"), "rgb24"));
        assert!(old == new, "{name}");
    }
}

#[test]
fn a_region_that_misses_the_picture_is_named() {
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} in/a.mp4"));
    desk.batch("--region 96,0,10,10").succeeded().said(&[
        "a.mp4",
        "warning",
        "96,0,10,10",
        "96x64",
    ]);
}
