//! The effect is applied to every frame of every video track, in display coordinates.

use crate::display::with_matrix;
use crate::support::{TestDir, VIDEO};

/// A 5×5 box blur, with the frame mirrored at its edges.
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
        let (dir, sizes) = (
            TestDir::new(),
            [(); 2].map(|()| [random.usize(17..80), random.usize(17..60)]),
        );
        let inputs =
            sizes.map(|[w, h]| format!("-f lavfi -i testsrc=s={w}x{h}:r={}:d=1", random.u8(5..30)));
        let videos = [("a.mkv", "ffv1"), ("a.avi", "ffv1"), ("a.mov", "png")];
        for (name, codec) in videos {
            dir.ffmpeg(&format!(
                "{} -map 0 -map 1 -pix_fmt gray -c:v {codec} in/{name}",
                inputs.join(" ")
            ));
        }
        dir.batch(&format!("--mode box --radius 2 --backend {backend}"))
            .without_warnings();
        for ((name, _), (track, size)) in videos
            .iter()
            .flat_map(|video| sizes.iter().enumerate().map(move |track| (video, track)))
        {
            let decode = |folder| {
                dir.ffmpeg(&format!(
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

pub const FILL: &str = "--mode fill --fill-color #ffffff --region 8,16,24,8 --region=-8,-8,16,16";

/// Asserts that the regions of [`FILL`], and nothing else, are white in the frame as FFmpeg
/// displays it.
pub fn assert_filled(dir: &TestDir, file: &str, width: usize) {
    let pixels = dir.pixels(file, "gray");
    for (index, &sample) in pixels[..96 * 64].iter().enumerate() {
        let (x, y) = (index % width, index / width);
        let is_inside = ((8..32).contains(&x) && (16..24).contains(&y)) || (x < 8 && y < 8);
        assert_eq!(sample > 160, is_inside, "{file} at {x},{y}");
    }
}

pub fn fill(dir: &TestDir) {
    dir.batch(FILL).succeeded();
}

#[test]
fn a_blur_with_a_direction_follows_the_display_orientation() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} -frames:v 1 -pix_fmt gray -c:v png plain.mov"
    ));
    let matrices = [[0, 1, -1, 0], [0, 1, 1, 0], [-1, 0, 0, 1]];
    for (index, matrix) in matrices.into_iter().enumerate() {
        dir.write(
            format!("in/{index}.mov"),
            with_matrix(&dir.read("plain.mov"), b"tkhd", matrix),
        );
        dir.ffmpeg(&format!("-i in/{index}.mov in/{index}.png"));
    }
    for flags in [
        "--sigma 4 --spread-y 0",
        "--mode motion",
        "--mode motion --angle 25 --radius 9 --spread-x 0.5",
        "--mode zoom --radius 9 --center-x 0.2 --center-y 0.6",
    ] {
        dir.batch(&format!("{flags} --overwrite"))
            .without_warnings();
        for index in 0..matrices.len() {
            let [rotated, upright] =
                ["mov", "png"].map(|kind| dir.pixels(&format!("out/{index}.{kind}"), "gray"));
            assert!(
                crate::support::psnr(&rotated, &upright) > 55.0,
                "{flags} {index}"
            );
        }
    }
}

#[test]
fn uncompressed_avi_is_not_flipped() {
    let dir = TestDir::new();
    let raw = format!("{VIDEO} -pix_fmt bgr24 -c:v rawvideo");
    dir.ffmpeg(&format!("{raw} in/top_first.avi"));
    dir.ffmpeg(&format!("{raw} -flipped_raw_rgb 1 in/bottom_first.avi"));
    dir.batch("--mode none")
        .succeeded()
        .logged(&["top_first.avi", "now ffv1"]);
    for name in dir.files("in") {
        let [old, new] =
            ["in", "out"].map(|folder| dir.pixels(&format!("{folder}/{name}"), "rgb24"));
        assert!(old == new, "{name}");
    }
}

#[test]
fn a_region_outside_the_frame_is_reported() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} in/a.mp4"));
    dir.batch("--region 96,0,10,10").succeeded().logged(&[
        "a.mp4",
        "warning",
        "96,0,10,10",
        "96x64",
    ]);
}

#[test]
fn video_with_a_palette_keeps_its_colours() {
    let dir = TestDir::new();
    let source =
        "-f lavfi -i testsrc2=s=62x48:d=0.2,split[a][b];[a]palettegen=reserve_transparent=0";
    let paletted = "[p];[b][p]paletteuse=new=1 -c:v rawvideo -pix_fmt pal8";
    dir.ffmpeg(&format!(
        "{source}:stats_mode=single{paletted} in/changing.avi"
    ));
    dir.ffmpeg(&format!(
        "{source}{} in/raw.avi",
        paletted.replace("=new=1", "")
    ));
    dir.ffmpeg("-i in/raw.avi -c:v smc in/smc.mov");
    // Microsoft RLE allows frames that are stored whole, so only the header differs.
    let as_rle = |name| {
        let mut file = dir.read(name);
        let compression = crate::support::find(&file, b"strf").unwrap() + 24;
        file[compression] = 1;
        file
    };
    dir.write("in/rle.avi", as_rle("in/raw.avi"));
    dir.batch("--sigma 0.01 --disable-passthrough --encoder ffv1 --format mkv")
        .succeeded();
    dir.run("batch in -o same --sigma 0.01 --disable-passthrough")
        .succeeded();
    for name in dir.files("in") {
        let expected = dir.pixels(&format!("in/{name}"), "rgb24");
        for output in [
            format!("out/{}.mkv", &name[..name.len() - 4]),
            format!("same/{name}"),
        ] {
            let quality = crate::support::psnr(&expected, &dir.pixels(&output, "rgb24"));
            assert!(quality > 45.0, "{output}: {quality}");
        }
    }
    dir.write("changing.avi", as_rle("in/changing.avi"));
    dir.run("filter changing.avi b.avi")
        .exited(1)
        .logged(&["changes its palette"]);
}

#[test]
fn mpeg2dec_gives_every_frame() {
    let dir = TestDir::new();
    for size in ["720x576", "1280x720", "180x100"] {
        dir.ffmpeg(&format!(
            "-f lavfi -i testsrc2=s={size}:d=0.2 -c:v mpeg2video -q:v 2 a.ts"
        ));
        let mut command =
            dir.command("filter a.ts b.y4m --overwrite --sigma 0.01 --disable-passthrough");
        command.env(
            "GST_PLUGIN_FEATURE_RANK",
            "avdec_mpeg2video:0,avdec_mpegvideo:0",
        );
        crate::support::Running::start(command).wait().succeeded();
        let [old, new] = ["a.ts", "b.y4m"].map(|file| dir.pixels(file, "yuv420p"));
        assert!(crate::support::psnr(&old, &new) > 45.0);
    }
}
