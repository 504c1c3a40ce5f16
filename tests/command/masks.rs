//! `--mask`.

use crate::boxes::{DARK, WHITE};
use crate::display::with_matrix;
use crate::support::{NUMBERED, PROGRAM, Running, TestDir};

#[test]
fn an_image_covers_the_frame_as_it_is_displayed() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{DARK} -frames:v 3 -pix_fmt gray -c:v png plain.mov"
    ));
    dir.write(
        "in/a.mov",
        with_matrix(&dir.read("plain.mov"), b"tkhd", [0, 1, -1, 0]),
    );
    dir.ffmpeg("-i in/a.mov -frames:v 1 in/a.png");
    dir.ffmpeg("-f lavfi -i testsrc=s=64x96 -frames:v 1 -pix_fmt gray mask.png");
    dir.batch(&format!("{WHITE} --mask mask.png"))
        .without_warnings();
    let mask = dir.pixels("mask.png", "gray");
    for name in dir.files("in") {
        let [old, new] =
            ["in", "out"].map(|folder| dir.pixels(&format!("{folder}/{name}"), "gray"));
        assert_eq!(old.len(), new.len());
        for ((&old, &new), &mask) in old.iter().zip(&new).zip(mask.iter().cycle()) {
            let expected = f64::from(old) + f64::from(255 - old) * f64::from(mask) / 255.0;
            assert!(
                (f64::from(new) - expected).abs() <= 1.0,
                "{name}: {new}, not {expected}"
            );
        }
    }
}

#[test]
fn each_frame_gets_the_video_mask_of_its_time() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} -g 12 mask.mp4"));
    dir.ffmpeg("-f lavfi -i color=0x404040:s=96x64:r=50:d=4.2 a.mkv");
    for (output, start) in [("b.mkv", 0), ("c.mp4", 3)] {
        let flags = format!("{WHITE} --mask mask.mp4 --start {start} --end 4");
        dir.run(&format!("filter a.mkv {output} {flags}"))
            .succeeded();
        let expected = (50 * start..200).map(|frame| frame / 2);
        assert_eq!(dir.numbers(output), Vec::from_iter(expected));
    }
    // White in a video of limited range must hide everything.
    let frame = &dir.pixels("c.mp4", "gray")[..96 * 64];
    assert!(frame[32 * 96 + 6] >= 254);
}

#[test]
fn a_video_masks_transparency_counts_as_black() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i color=black:s=96x64:r=10:d=3 -pix_fmt gray -c:v ffv1 a.mkv");
    let mask = "-f lavfi -i color=s=96x64:r=10:d=3,format=rgba,geq=r=255:g=255:b=255:a=8*N -g 5";
    for (name, codec) in [
        ("vp9.webm", "libvpx-vp9 -lossless 1 -pix_fmt yuva420p"),
        (
            "vp8.mkv",
            "libvpx -crf 4 -qmax 4 -auto-alt-ref 0 -pix_fmt yuva420p",
        ),
        ("ffv1.mkv", "ffv1 -pix_fmt yuva420p"),
        ("prores.mov", "prores_ks -pix_fmt yuva444p10le"),
    ] {
        dir.ffmpeg(&format!("{mask} -c:v {codec} {name}"));
        for first in [0u8, 22] {
            let start = f64::from(first) / 10.0;
            dir.run(&format!(
                "filter a.mkv b.y4m --overwrite {WHITE} --mask {name} --start {start}"
            ))
            .succeeded();
            let pixels = dir.pixels("b.y4m", "gray");
            assert_eq!(pixels.len(), usize::from(30 - first) * 96 * 64);
            for (number, frame) in (first..).zip(pixels.chunks(96 * 64)) {
                let code: u8 = frame[0];
                assert!(code.abs_diff(8 * number) <= 2, "{name}: {code} in {number}");
            }
        }
    }
}

#[test]
fn a_mask_that_is_too_short_is_refused_or_for_a_pipe_gives_whole_frames() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} a.mp4 a.ts a.y4m"));
    for name in ["mask.mp4", "mask.mkv", "mask.avi", "mask.gif"] {
        for (seconds, status) in [(0.9, 1), (1.0, 0)] {
            dir.ffmpeg(&format!(
                "-f lavfi -i color=white:s=16x16:r=10:d={seconds} {name}"
            ));
            for input in ["a.mp4", "a.ts"] {
                let run = dir.run(&format!("filter {input} b.mkv --overwrite --mask {name}"));
                let log = run.exited(status).log;
                assert_eq!(log.contains("mask"), status == 1, "{name}: {log}");
                assert_eq!(log.contains("it lasts 0.9 s"), status == 1, "{name}: {log}");
            }
        }
    }
    for (color, flags) in [("black", ""), ("white", "--invert-regions")] {
        dir.ffmpeg(&format!(
            "-f lavfi -i color={color}:s=16x16:r=25:d=0.4 mask.mp4"
        ));
        let mut shell = dir.tool("bash", "-c");
        let script = format!(
            r#""$0" filter - b.y4m --overwrite --mode fill --mask mask.mp4 {flags} < a.y4m"#
        );
        shell.args([&script, PROGRAM]);
        let run = Running::start(shell)
            .wait()
            .succeeded()
            .logged(&["filtered whole"]);
        assert_eq!(run.log.contains("is black"), color == "black");
        let pixels = dir.pixels("b.y4m", "gray");
        let are_filled = pixels.chunks(96 * 64).map(|frame| frame[0] == 0);
        assert!(are_filled.eq((0..25).map(|number| number >= 10)));
    }
}

#[test]
fn a_mask_that_cannot_be_used_gives_no_output() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} a.mkv"));
    dir.ffmpeg(&format!("{NUMBERED} mask.y4m"));
    dir.write("cut.y4m", &dir.read("mask.y4m")[..100_000]);
    dir.write("text.png", "white");
    for mask in ["missing.png", "text.png", "cut.y4m", "in"] {
        (dir.run(&format!("filter a.mkv out/b.mkv --mask {mask}"))
            .exited(1))
        .logged(&["The mask"]);
    }
    assert_eq!(dir.files("out"), [""; 0]);
    dir.ffmpeg("-f lavfi -i color=black:s=8x8 -frames:v 1 black.png");
    (dir.run("filter a.mkv b.mkv --mask black.png").succeeded()).logged(&["warning", "black"]);
    (dir.run("filter a.mkv black.png --overwrite --mask black.png")
        .exited(1))
    .logged(&["mask"]);
}
