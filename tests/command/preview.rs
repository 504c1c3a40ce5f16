//! The preview, on a virtual screen, and the list of devices.

use crate::person::{Sitter, bricks, segmenter};
use crate::portrait::{Portrait, YUNET, scene, test_data};
use crate::stills::exif;
use crate::support::edit::{TRACK_VIDEO, edit_matroska, element, followed_by};
use crate::support::screen::{BLUE, GREEN, RED, Screen};
use crate::support::{PROGRAM, Running, TestDir, wait_until};

#[test]
fn keys_change_the_effect_with_each_video_sink() {
    for ranks in ["xvimagesink:0,glimagesink:0", "xvimagesink:0,ximagesink:0"] {
        let screen = Screen::new();
        let mut command = screen
            .dir
            .command("preview --test-pattern --mode sobel --gain 0 --background-color #c000c0");
        command.env("GST_PLUGIN_FEATURE_RANK", ranks);
        let mut preview = screen.start(command);
        preview.wait_for(" fps | CPU");
        screen.wait_for([480, 270], [0xc0, 0, 0xc0]);
        screen.press("Up Up");
        preview.wait_for("--mode sobel --gain 0.13");
        screen.press(&format!("{}Down", "Left ".repeat(4)));
        preview.wait_for("--mode gaussian --sigma 2.4");
        screen.wait_for([480, 270], [0, 0xff, 0xff]);
        screen.press("q");
        preview.wait().without_warnings();
    }
}

#[test]
fn the_keys_keep_a_strength_within_the_limit_of_its_mode() {
    let screen = Screen::new();
    screen
        .dir
        .ffmpeg("-f lavfi -i color=blue:s=640x360 -frames:v 1 a.png");
    let mut preview = screen.start(screen.dir.command("preview a.png --mode disc --radius 40"));
    preview.wait_for(" fps");
    screen.press("Left Left");
    preview.wait_for("--mode bilateral");
    screen.press("Right Right Down");
    preview.wait_for("--mode disc --radius 32");
    screen.press("Left Up Down");
    preview.wait_for("--mode median --radius 12.8");
    screen.press("q");
    preview.wait().without_warnings();
}

#[test]
fn a_video_stays_open_at_its_end_and_plays_again_and_an_image_stays_open() {
    let screen = Screen::new();
    let scene = "color=blue:s=640x360:r=5:d=3,drawbox=c=red:t=fill:enable=gte(n\\,14)";
    screen
        .dir
        .ffmpeg(&format!("-f lavfi -i {scene} -c:v mjpeg a!b.avi"));
    let mut preview = screen.preview("a!b.avi");
    preview.wait_for("paused at 2.80 s");
    screen.wait_for([160, 160], RED);
    let title = screen
        .dir
        .tool("xdotool", "search --name ^a!b.avi.*rustpostfx");
    screen.start(title).wait().succeeded();
    screen.press("space");
    screen.wait_for([160, 160], BLUE);
    screen.press("q");
    preview.wait().without_warnings();

    screen
        .dir
        .ffmpeg("-f lavfi -i color=blue:s=640x360 -frames:v 1 a.png");
    let mut preview = screen.start(
        screen
            .dir
            .command("preview a.png --mode sobel --gain 0 --background-color #ff0000"),
    );
    preview.wait_for(" fps");
    screen.wait_for([160, 160], RED);
    screen.press("Left");
    screen.wait_for([160, 160], BLUE);
    preview.signal("INT");
    preview.wait().succeeded();
}

#[test]
fn a_paused_video_seeks_and_shows_the_boxes_of_its_time() {
    // With this audio, the first frame is slightly late, and `matroskademux` shifts its times in a seek.
    let audio = "-f lavfi -i anullsrc=d=200 -c:a libvorbis";
    for (name, audio) in [("a.mp4", ""), ("a.mkv", audio), ("a.ts", "")] {
        let screen = Screen::new();
        let scene = "color=blue:s=640x360:r=5:d=200,drawbox=c=red:t=fill:enable=gte(n\\,25)";
        (screen.dir).ffmpeg(&format!(
            "-f lavfi -i {scene} {audio} -c:v libx264 -preset ultrafast -g 10 {name}"
        ));
        let flags = "--mode fill --fill-color #00ff00 --region 200,100,100,100@5.2-5.2";
        let mut preview = screen.start(screen.dir.command(&format!("preview {name} {flags}")));
        preview.wait_for(" fps");
        screen.press("space");
        preview.wait_for("paused at");
        for (key, color) in [
            ("Home", BLUE),
            ("l", RED),
            ("period", GREEN),
            ("comma", RED),
            ("comma", BLUE),
            ("l", RED),
            ("j", BLUE),
            ("space", RED),
        ] {
            screen.press(key);
            screen.wait_for([250, 150], color);
        }
        screen.press("q");
        preview.wait().succeeded();
    }
}

#[test]
fn a_paused_video_stays_in_place_if_its_seeks_land_late() {
    let screen = Screen::new();
    let scene = "color=blue:s=640x360:d=200,drawbox=c=red:t=fill:enable=gte(t\\,4)";
    (screen.dir).ffmpeg(&format!("-f lavfi -i {scene} -c:v mpeg2video -g 5 a.mpg"));
    let command = (screen.dir).command("preview a.mpg --mode fill --fill-color #00ff00");
    let mut preview = screen.start(command);
    preview.wait_for(" fps");
    screen.press("space Home");
    for x in (20..380).step_by(30) {
        screen.drag([x, 100], [x + 20, 120]);
        screen.wait_for([x + 10, 110], GREEN);
        screen.wait_for([200, 200], BLUE);
    }
}

#[test]
fn no_input_is_lost_while_a_video_seeks_and_boxes_are_in_stored_pixels() {
    for ranks in ["xvimagesink:0,glimagesink:0", "xvimagesink:0,ximagesink:0"] {
        let screen = Screen::new();
        let scene = "color=blue:s=320x360:r=25:d=200,setsar=2";
        (screen.dir).ffmpeg(&format!("-f lavfi -i {scene} -preset ultrafast a.mp4"));
        let mut command = screen
            .dir
            .command("preview a.mp4 --mode fill --fill-color #ff0000");
        command.env("GST_PLUGIN_FEATURE_RANK", ranks);
        let mut preview = screen.start(command);
        preview.wait_for(" fps");
        screen.press("space");
        preview.wait_for("paused at");
        screen.press(&format!("--delay 1 Home {}", "period ".repeat(200)));
        screen.drag([300, 200], [200, 120]);
        preview.wait_for("--region 100,120,50,80");
        screen.wait_for([50, 150], BLUE);
        screen.wait_for([250, 150], RED);
        wait_until(|| {
            screen.press("Up");
            preview.log().contains("paused at 8.00 s")
        });
    }
}

#[test]
fn dragging_adds_a_box_and_the_printed_flags_give_the_same_image() {
    let screen = Screen::new();
    let dir = &screen.dir;
    dir.ffmpeg("-f lavfi -i color=blue:s=640x360 -frames:v 1 a.png");
    let flags = "--mode fill --fill-color #ff0000 --region 5%,30%,5%,25%";
    let mut preview = screen.start(dir.command(&format!("preview a.png {flags}")));
    preview.wait_for(" fps");
    screen.input("mousemove 300 200 mousedown 1");
    screen.move_until([200, 120], [250, 150], RED);
    screen.input("mouseup 1");
    let printed =
        "--mode fill --fill-color 0xffff0000 --region 5%,30%,5%,25% --region 200,120,100,80";
    preview.wait_for(printed);
    (dir.run(&format!("filter a.png b.png {printed}"))).without_warnings();
    let pixels = dir.pixels("b.png", "bgr24");
    for (x, y) in [
        (50, 150),
        (195, 150),
        (200, 150),
        (250, 120),
        (299, 150),
        (304, 150),
    ] {
        screen.wait_for([x, y], pixels[3 * (640 * y + x)..][..3].try_into().unwrap());
    }
    screen.press("BackSpace");
    screen.wait_for([250, 150], BLUE);
    screen.wait_for([50, 150], RED);
}

#[test]
fn a_file_is_shown_cropped_and_rotated() {
    let screen = Screen::new();
    let dir = &screen.dir;
    // Blue, with a red corner at the bottom left.
    let scene = "-f lavfi -i color=blue:s=640x360:r=5:d=200,drawbox=0:180:320:180:red:fill";
    dir.ffmpeg(&format!("{scene} -frames:v 1 plain.jpg"));
    let photo = dir.read("plain.jpg");
    dir.write(
        "rotated.jpg",
        [&photo[..2], &exif(6, &[]), &photo[2..]].concat(),
    );
    dir.ffmpeg(&format!("{scene} -preset ultrafast plain.mkv"));
    let crop = followed_by([element(0x54bb, &[100]), element(0x54cc, &[50])].concat());
    dir.write(
        "cropped.mkv",
        edit_matroska(&dir.read("plain.mkv"), &TRACK_VIDEO, &crop),
    );
    for (name, red, blue) in [
        ("rotated.jpg", [60, 100], [60, 400]),
        ("cropped.mkv", [60, 280], [600, 280]),
    ] {
        let mut preview = screen.start(dir.command(&format!("preview {name} --mode none")));
        preview.wait_for(" fps");
        screen.wait_for(red, RED);
        screen.wait_for(blue, BLUE);
        preview.signal("INT");
        preview.wait().succeeded();
    }
}

#[test]
fn a_missing_display_camera_or_file_is_reported() {
    let dir = TestDir::new();
    dir.run("preview --test-pattern")
        .exited(1)
        .logged(&["no display"]);
    dir.run("preview --device nonesuch")
        .exited(1)
        .logged(&["no camera", "nonesuch"]);
    dir.run("preview --device /dev/null")
        .exited(1)
        .logged(&["/dev/null", "cannot be opened"]);
    (dir.run("preview --test-pattern --output-device /dev/video77")
        .exited(1))
    .logged(&["no device", "modprobe v4l2loopback video_nr=77"]);
    (dir.run("preview --test-pattern --output-device /dev/null")
        .exited(1))
    .logged(&["does not take video", "modprobe"]);
    dir.run("preview nonesuch.mp4")
        .exited(1)
        .logged(&["nonesuch.mp4", "No such file"]);

    let mut no_camera = dir.command("preview");
    no_camera.env(
        "GST_PLUGIN_FEATURE_RANK",
        "v4l2deviceprovider:0,pipewiredeviceprovider:0,libcameraprovider:0",
    );
    Running::start(no_camera)
        .wait()
        .exited(1)
        .logged(&["No camera", "--test-pattern"]);

    let screen = Screen::new();
    screen.dir.write("a.mp4", [0x55; 9000]);
    screen
        .start(screen.dir.command("preview a.mp4"))
        .wait()
        .exited(1)
        .logged(&["error:"]);
    let (display, mut closed) = (
        screen.display.clone(),
        dir.command("preview --test-pattern"),
    );
    closed.env("DISPLAY", format!("{display}.7"));
    Running::start(closed)
        .wait()
        .exited(1)
        .logged(&["display cannot be opened"]);
}

#[test]
fn a_camera_that_pipewire_provides_is_listed_shown_and_filtered() {
    const CAMERA: &str = "pipewiresink mode=provide \
        stream-properties=props,media.class=Video/Source,media.role=Camera,node.description=Test";
    let screen = Screen::new();
    let dir = &screen.dir;
    let bus = Running::start(dir.tool(
        "dbus-daemon",
        "--session --print-address --address=unix:tmpdir=.",
    ));
    wait_until(|| bus.output().ends_with('\n'));
    let start = |program: &str, arguments: &str| {
        let mut command = dir.tool(program, arguments);
        command.env("DBUS_SESSION_BUS_ADDRESS", bus.output().trim());
        command
            .env("XDG_RUNTIME_DIR", dir.path(""))
            .env("XDG_STATE_HOME", dir.path(""));
        command.env(
            "GST_PLUGIN_FEATURE_RANK",
            "v4l2deviceprovider:0,libcameraprovider:0",
        );
        command
            .env_remove("PIPEWIRE_RUNTIME_DIR")
            .env_remove("PIPEWIRE_REMOTE");
        screen.start(command)
    };
    let _server = start("pipewire", "");
    wait_until(|| dir.path("pipewire-0").exists());
    let _manager = start("wireplumber", "");
    for [width, height] in [[320, 240], [180, 100]] {
        let _camera = start(
            "gst-launch-1.0",
            &format!(
                "videotestsrc is-live=true pattern=blue ! video/x-raw,format=YUY2,width={width},height={height},framerate=30/1 \
             ! {CAMERA}"
            ),
        );
        let line = format!("* Test: {width}x{height} YUY2 at 30 fps");
        wait_until(|| start(PROGRAM, "devices").wait().text().contains(&line));
        let mut preview = start(
            PROGRAM,
            "preview --mode fill --fill-color #00ff00 --region 50%,0,50%,100%",
        );
        preview.wait_for(" fps |");
        // The window is 360 pixels high.
        let shown_width = width * 360 / height;
        screen.wait_for([shown_width / 4, 90], BLUE);
        screen.wait_for([shown_width * 3 / 4, 90], GREEN);
    }

    // The first effect leaves nothing of the face, which is found all the same.
    let face = scene([640, 360], &[Portrait::at(320.0, 160.0, 120.0)]);
    face.save(dir.path("face.png")).unwrap();
    std::fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    let _camera = start(
        "gst-launch-1.0",
        &format!(
            "videotestsrc is-live=true ! video/x-raw,format=YUY2,width=640,height=360,framerate=5/1 \
             ! gdkpixbufoverlay location=face.png ! {CAMERA}"
        ),
    );
    wait_until(|| {
        start(PROGRAM, "devices")
            .wait()
            .text()
            .contains("* Test: 640x360")
    });
    let _preview = start(
        PROGRAM,
        "preview --mode fill --fill-color #ff0000 \
         --then --mode fill --fill-color #00ff00 --face-model yunet.onnx",
    );
    screen.wait_for([320, 160], GREEN);
    screen.wait_for([40, 160], RED);
}

#[test]
fn devices_marks_the_one_that_would_be_used() {
    let dir = TestDir::new();
    let list = dir.run("devices").succeeded().text();
    let (adapters, _) = list.split_once("Cameras:").unwrap();
    assert_eq!(adapters.matches("\n* ").count(), 1, "{list}");
    assert!(
        adapters.contains("on Vulkan, zero-copy is available"),
        "{list}"
    );

    let mut no_driver = dir.command("devices");
    no_driver
        .env("VK_DRIVER_FILES", "/nonexistent")
        .env("VK_ICD_FILENAMES", "/nonexistent");
    let list = Running::start(no_driver).wait().succeeded().text();
    assert!(list.starts_with("Adapters:\n* CPU"), "{list}");
}

#[test]
fn the_faces_of_a_file_are_hidden_and_a_live_source_plays_with_the_detector() {
    let screen = Screen::new();
    let image = scene([640, 360], &[Portrait::at(200.0, 140.0, 80.0)]);
    image.save(screen.dir.path("a.png")).unwrap();
    screen.dir.ffmpeg("-loop 1 -r 1 -t 40 -i a.png a.mp4");
    std::fs::copy(test_data(YUNET), screen.dir.path("yunet.onnx")).unwrap();
    let flags = "--face-model yunet.onnx --mode fill --fill-color #00ff00";
    for name in ["a.png", "a.mp4"] {
        let mut preview = screen.start(screen.dir.command(&format!("preview {name} {flags}")));
        preview.wait_for("Found 1 face.");
        screen.wait_for([200, 140], GREEN);
        screen.wait_for([20, 200], [128; 3]);
        preview.signal("INT");
        preview.wait().without_warnings();
        screen.wait_for([200, 140], [0; 3]);
    }
    let mut preview = screen.start(screen.dir.command("preview a.png --face-model yunet.onnx"));
    preview.wait_for(" fps");
    screen.press("Right Right Right");
    // The flags must not fix the strength until a key does, which starts from the chosen one.
    preview.wait_for("--mode box --faces");
    let log = preview.log();
    let chosen = log.rsplit(" | strength ").next().unwrap().split(' ').next();
    let chosen: f64 = chosen.unwrap().parse().unwrap();
    assert!((19.0..26.0).contains(&chosen), "{log}");
    screen.press("Up");
    preview.wait_for(&format!("--mode box --radius {} --faces", 1.25 * chosen));
    drop(preview);

    let live = format!("preview --test-pattern --face-min-size 100 --invert-regions {flags}");
    let mut preview = screen.start(screen.dir.command(&live));
    preview.wait_for("--faces --face-model yunet.onnx --face-min-size 100");
    screen.wait_for([20, 400], GREEN);
}

#[test]
fn a_background_and_a_followed_box_are_filtered_and_printed_as_flags() {
    let screen = Screen::new();
    let sitter = Sitter::new([640, 360], 0).before(bricks);
    sitter.save(screen.dir.path("a.png")).unwrap();
    screen.dir.ffmpeg("-loop 1 -r 1 -t 40 -i a.png a.mp4");
    std::fs::copy(segmenter(), screen.dir.path("person.onnx")).unwrap();
    let start = |flags: &str| {
        screen.start(
            screen
                .dir
                .command(&format!("preview a.mp4 --mode fill {flags}")),
        )
    };

    let mut preview = start("--person-model person.onnx");
    screen.wait_for([20, 100], GREEN);
    preview.wait_for("--mode fill --person-model person.onnx");
    preview.signal("INT");
    preview.wait().without_warnings();
    screen.wait_for([20, 100], [0; 3]);

    let mut preview = start("--fill-color #00ff00 --follow 290,90,60,60@20");
    preview.wait_for("covers 0.00-39.00 s.");
    screen.wait_for([320, 120], GREEN);
    preview.wait_for("0xff00ff00 --follow 290,90,60,60@20");
}
