//! `--then` and `--preset`.

use std::fs;

use image::{GrayImage, Rgb, RgbImage};

use crate::display::write_turned_video_and_photo;
use crate::person::{Sitter, bricks, segmenter};
use crate::portrait::{Portrait, YUNET, scene, test_data};
use crate::support::{Running, TestDir, VIDEO};

const PRESETS: &str = "data/gstreamer-1.0/presets/GstRustPostFx.prs";

fn with_video() -> TestDir {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -pix_fmt yuv420p in/a.y4m"));
    dir.write(
        PRESETS,
        include_str!("../element/cpu/samples/GstRustPostFx.prs"),
    );
    dir
}

fn run_with_presets(dir: &TestDir, arguments: &str) -> crate::support::Finished {
    let mut command = dir.command(arguments);
    command.env("XDG_DATA_HOME", dir.path("data"));
    Running::start(command).wait()
}

#[test]
fn a_stack_gives_what_the_same_elements_give_in_a_pipeline() {
    let dir = with_video();
    dir.ffmpeg("-i in/a.y4m -f rawvideo raw");
    for (flags, elements) in [
        (
            "--mode bilateral --sigma 2 --then --mode sobel",
            "mode=bilateral sigma=2 ! mode=sobel",
        ),
        (
            "--region 8,8,20,20 --then --mode fill --region 20,20,30,10 --then --mode sharpen",
            "regions=<<8,8,20,20>> ! mode=fill regions=<<20,20,30,10>> ! mode=sharpen",
        ),
        (
            "--preset smooth-skin --then --preset pencil-sketch --gain 1",
            "@preset=smooth-skin ! mode=sobel pre-blur=1 edge-color=0xff303030 background-color=0xffffffff",
        ),
        ("--preset Tilt_Shift", "@preset=tilt-shift"),
        ("--preset plate", "@preset=plate"),
        (
            "--preset plate --region 40,30,20,20 --radius 2",
            "mode=disc radius=2 feather=3 regions=<<40,30,20,20>>",
        ),
    ] {
        let arguments = format!("filter in/a.y4m b.y4m --overwrite {flags}");
        run_with_presets(&dir, &arguments).without_warnings();
        let elements = elements
            .replace("! ", "! rustpostfx backend=cpu ")
            .replace("<<", "'<<")
            .replace(">>", ">>'");
        let mut launch = dir.shell(&format!(
            "gst-launch-1.0 filesrc location=raw ! rawvideoparse width=96 height=64 format=i420 \
             ! rustpostfx backend=cpu {elements} ! filesink location=expected"
        ));
        launch.env("XDG_DATA_HOME", dir.path("data"));
        Running::start(launch).wait().succeeded();
        assert!(
            dir.pixels("b.y4m", "yuv420p") == dir.read("expected"),
            "{flags}"
        );
    }
}

#[test]
fn boxes_and_masks_limit_only_their_own_effect_in_any_order() {
    let dir = with_video();
    let left_half = GrayImage::from_fn(96, 64, |x, _| [255 * u8::from(x < 48)].into());
    left_half.save(dir.path("mask.png")).unwrap();
    dir.write(
        "boxes.csv",
        "frame,id,x,y,width,height\n3,1,0,0,20,20\n20,1,70,40,20,20\n",
    );
    let effects = [
        "--mode sobel",
        "--mode fill --fill-color 0x80ff0000 --mask mask.png",
        "--mode pixelate --boxes boxes.csv",
        "--mode box --radius 3 --region 30,10,40,30@0.2-0.6 --invert-regions",
    ];
    let mut random = fastrand::Rng::with_seed(31);
    for _ in 0..4 {
        let mut order = effects;
        random.shuffle(&mut order);
        fs::copy(dir.path("in/a.y4m"), dir.path("0.y4m")).unwrap();
        for (index, flags) in order.iter().enumerate() {
            let arguments = format!("filter {index}.y4m {}.y4m --overwrite {flags}", index + 1);
            dir.run(&arguments).without_warnings();
        }
        // The files and the flags of the run may stand anywhere.
        let flags = order.join(" --then ");
        let arguments = format!("filter in/a.y4m {flags} b.y4m --overwrite --backend cpu");
        dir.run(&arguments).without_warnings();
        assert!(dir.read("b.y4m") == dir.read("4.y4m"), "{flags}");
    }
}

#[test]
fn faces_and_people_are_searched_in_the_unfiltered_picture() {
    let dir = TestDir::new();
    fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    fs::copy(segmenter(), dir.path("person.onnx")).unwrap();
    let faces = scene([320, 240], &[Portrait::at(160.0, 120.0, 90.0)]);
    let sitter = Sitter::new([320, 240], 0).before(bricks);
    let black = Rgb([0, 0, 0]);
    let green = Rgb([0, 255, 0]);
    let hide_faces = "--faces --mode fill --fill-color #00ff00 --face-model yunet.onnx";
    let hide_room = "--mode fill --person-model person.onnx";
    for (image, flags, middle, corner) in [
        (faces, hide_faces, green, black),
        (sitter, hide_room, black, green),
    ] {
        image.save(dir.path("a.png")).unwrap();
        dir.ffmpeg("-loop 1 -i a.png -frames:v 3 -pix_fmt yuv444p a.y4m");
        for input in ["a.png", "a.y4m"] {
            let arguments = format!("filter {input} b.png --overwrite --mode fill --then {flags}");
            dir.run(&arguments).without_warnings();
            let result = RgbImage::from_raw(320, 240, dir.pixels("b.png", "rgb24")).unwrap();
            for (got, wanted) in [(result[(160, 130)], middle), (result[(4, 4)], corner)] {
                let is_near = (0..3).all(|channel| got[channel].abs_diff(wanted[channel]) < 8);
                assert!(is_near, "{input} {flags}: {got:?}");
            }
        }
    }

    let flags = "--keep-face 1 --then --mode fill --face-model yunet.onnx";
    dir.run(&format!("filter a.png c.png {flags}")).succeeded();
    assert!(dir.pixels("c.png", "gray").iter().all(|&code| code == 0));

    // The mask of the people limits no other effect, and the search's flag does not either.
    let flags = "--faces --then --mode sobel --person-model person.onnx --then --mode fill --face-model yunet.onnx";
    dir.run(&format!("filter a.y4m c.y4m {flags}")).succeeded();
    assert!(dir.pixels("c.y4m", "gray").iter().all(|&code| code == 0));
}

#[test]
fn a_presets_regions_refer_to_the_frame_as_it_is_displayed() {
    let dir = TestDir::new();
    let stripes = "color=s=384x216,geq=lum=16+219*mod(X+Y\\,2):cb=128:cr=128";
    dir.ffmpeg(&format!(
        "-f lavfi -i {stripes} -frames:v 2 -pix_fmt yuv420p -qp 0 plain.mp4"
    ));
    write_turned_video_and_photo(&dir);
    dir.batch("--preset tilt-shift --quality 100").succeeded();
    for file in ["out/a.mp4", "out/b.jpg"] {
        let pixels = dir.pixels(file, "gray");
        let is_sharp =
            |x: usize, y: usize| pixels[216 * y + x].abs_diff(pixels[216 * y + x + 1]) > 100;
        // The band covers rows 178 to 234 of 384.
        assert!(is_sharp(4, 205) && is_sharp(210, 205), "{file}");
        assert!(!is_sharp(108, 20) && !is_sharp(108, 370), "{file}");
    }
}

#[test]
fn a_batch_notices_another_order_and_a_changed_preset() {
    let dir = with_video();
    dir.write("boxes/a.csv", "frame,x,y,width,height\n0,1,1,9,9\n");
    let batch = |flags: &str| run_with_presets(&dir, &format!("batch in {flags} -o out"));
    let flags = "--preset plate --then --mode fill --boxes boxes";
    batch(flags).succeeded().logged(&["1 done"]);
    batch(flags).succeeded().logged(&["1 skipped"]);
    let assert_outdated = |flags: &str| batch(flags).exited(1).logged(&["other settings"]);
    assert_outdated("--mode fill --boxes boxes --then --preset plate");
    assert_outdated("--preset plate --boxes boxes --then --mode fill");
    assert_outdated("--preset plate --feather 3 --then --mode fill --boxes boxes");
    assert_outdated(&format!("{flags} --then --mode gaussian"));
    let saved = String::from_utf8(dir.read(PRESETS)).unwrap();
    dir.write(PRESETS, saved.replace("radius=4.5", "radius=5"));
    assert_outdated(flags);

    fs::copy(segmenter(), dir.path("person.onnx")).unwrap();
    let green_screen = "--mode fill --person-model person.onnx";
    batch(&format!("{green_screen} --overwrite")).succeeded();
    assert_outdated(&format!("{green_screen} --fill-color #000"));
}

#[test]
fn each_effect_saves_its_own_boxes() {
    let dir = with_video();
    let flags = "--region 1,2,3,4 --save-boxes a.csv --then --region 5,6,7,8 --save-boxes b.csv";
    dir.run(&format!("filter in/a.y4m b.y4m {flags}"))
        .succeeded();
    dir.run("filter in/a.y4m c.y4m --boxes a.csv --then --boxes b.csv")
        .succeeded();
    assert!(dir.read("b.y4m") == dir.read("c.y4m"));
    assert!(dir.read("a.csv") != dir.read("b.csv"));
}

#[test]
fn a_stack_that_cannot_be_meant_is_refused_with_its_cause() {
    let dir = with_video();
    let many = "--sigma 1 --then ".repeat(16) + "--sigma 1";
    for (flags, status, cause) in [
        ("--mode sobel --then", 2, "an effect on each side"),
        ("--then --mode sobel", 2, "an effect on each side"),
        ("--sigma 1 --then --sigma 2 --sigma 3", 2, "multiple times"),
        (
            "--backend cpu --sigma 1 --then --sigma 2 --backend gpu",
            2,
            "multiple times",
        ),
        (
            "--sigma 1 --then --mode median --radius 17",
            2,
            "limit of 16",
        ),
        (&many, 2, "limit of 16 effects"),
        ("--preset nonesuch", 2, "pencil-sketch, plate"),
        ("--preset tilt-shift --faces", 1, "keeps boxes sharp"),
        ("--preset smooth-skin --sigma 17", 1, "limit of 16"),
        (
            "--face-min-size 30 --then --face-min-size 40",
            1,
            "searches for faces once",
        ),
        (
            "--region 1,2,3,4 --then --mode sobel --save-boxes a.csv",
            1,
            "same effect",
        ),
        (
            "--region 1,2,3,4 --save-boxes a.csv --then --region 1,2,3,4 --save-boxes ./a.csv",
            1,
            "its own file",
        ),
    ] {
        let run = run_with_presets(&dir, &format!("filter in/a.y4m b.y4m {flags}"));
        run.exited(status).logged(&[cause]);
    }
    let run = dir.batch("--region 1,2,3,4 --save-boxes a.csv");
    run.exited(1).logged(&["--save-boxes", "rustpostfx filter"]);
    dir.batch("--mode box then --radius 2")
        .exited(1)
        .logged(&["looks like a flag"]);
    assert!(!dir.path("b.y4m").exists() && !dir.path("out").exists());
}
