//! Editing boxes in the preview, on a virtual screen.

use crate::support::screen::{BLUE, GREEN, RED, Screen};
use crate::support::{Running, wait_until};

const YELLOW: [u8; 3] = [0, 0xd8, 0xff];
const WHITE: [u8; 3] = [0xff; 3];
const PAINT: &str = "--mode fill --fill-color #ff0000";

fn with_blue_image() -> Screen {
    let screen = Screen::new();
    screen
        .dir
        .ffmpeg("-f lavfi -i color=blue:s=640x360 -frames:v 1 a.png");
    screen
}

fn paused(screen: &Screen, arguments: &str) -> Running {
    let mut preview = screen.preview(arguments);
    screen.press("space");
    preview.wait_for("paused at");
    preview
}

/// Presses S, and runs the command that it prints in a shell. Returns that command.
fn save_and_run(screen: &Screen, preview: &Running) -> String {
    let before = preview.output().len();
    screen.press("s");
    wait_until(|| preview.output()[before..].ends_with('\n'));
    let command = preview.output()[before..].trim().to_owned();
    Running::start(screen.dir.shell(&command))
        .wait()
        .without_warnings();
    command
}

#[test]
fn a_box_has_an_outline_and_is_moved_resized_and_removed() {
    let screen = with_blue_image();
    let mut preview = screen.preview(&format!("a.png {PAINT} --region 100,100,200,100"));
    screen.wait_for([99, 150], WHITE);
    screen.drag([200, 150], [250, 120]);
    preview.wait_for("--region 150,70,200,100 |");
    screen.wait_for([149, 120], YELLOW);
    screen.wait_for([120, 150], BLUE);
    screen.drag([350, 170], [400, 200]);
    preview.wait_for("--region 150,70,250,130 |");
    screen.drag([151, 120], [600, 10]);
    preview.wait_for("--region 396,70,4,130 |");
    screen.drag([394, 120], [194, 120]);
    preview.wait_for("--region 196,70,204,130 |");

    screen.input(
        "keydown shift mousemove 250 100 mousedown 1 mousemove 300 150 mouseup 1 keyup shift",
    );
    preview.wait_for("--region 196,70,204,130 --region 250,100,50,50 |");
    screen.input("mousemove 350 180 click 1 key Delete");
    preview.wait_for("0xffff0000 --region 250,100,50,50 |");
    screen.wait_for([350, 180], BLUE);
    screen.wait_for([275, 125], RED);
}

#[test]
fn a_paused_video_fills_a_window_of_another_shape_and_its_boxes_stay_in_place() {
    let screen = with_blue_image();
    screen
        .dir
        .ffmpeg("-loop 1 -r 1 -t 60 -i a.png -pix_fmt yuv420p a.mp4");
    let mut preview = paused(&screen, &format!("a.mp4 {PAINT} --region 0,0,40,40"));
    screen.input("search --name a.mp4 windowsize 960 680");
    // The picture is 960×540, and has 70 rows above it.
    screen.wait_for([900, 300], BLUE);
    screen.wait_for([900, 40], [0; 3]);
    screen.drag([300, 220], [600, 370]);
    preview.wait_for("--region 200,100,200,100 |");
    screen.wait_for([298, 300], YELLOW);
    screen.wait_for([302, 300], RED);
}

#[test]
fn the_original_shows_on_a_key_and_while_a_first_box_is_aimed() {
    let screen = with_blue_image();
    let _preview = screen.preview(&format!("a.png {PAINT}"));
    screen.wait_for([500, 100], RED);
    screen.input("mousemove 200 100");
    screen.wait_for([500, 100], BLUE);
    screen.input("key b");
    screen.wait_for([500, 100], RED);
    screen.drag([450, 50], [550, 150]);
    screen.wait_for([300, 100], BLUE);
    screen.wait_for([500, 100], RED);
    screen.press("b");
    screen.wait_for([500, 100], BLUE);
    screen.press("b h");
    screen.wait_for([500, 100], RED);
    // The keys are on a dark ground.
    wait_until(|| screen.pixel(10, 150)[0] < 128);
}

#[test]
fn a_camera_shows_its_original_only_once_a_box_is_dragged() {
    let screen = Screen::new();
    let mut preview = screen.preview("--test-pattern --mode fill --fill-color #804020");
    let paint = [0x20, 0x40, 0x80];
    screen.input("mousemove 200 100 click 1 mousemove 300 200 key space");
    preview.wait_for("paused at");
    screen.input("mousemove 250 150 key h");
    wait_until(|| screen.pixel(12, 300)[2] < 40);
    assert!(screen.pixel(500, 100)[2].abs_diff(paint[2]) < 8);
    screen.input("mousemove 450 50 mousedown 1");
    screen.move_until([550, 150], [551, 100], YELLOW);
    wait_until(|| screen.pixel(500, 100)[2].abs_diff(paint[2]) > 50);
    screen.input("mouseup 1");
    screen.wait_for([500, 100], paint);
}

#[test]
fn the_saved_command_covers_exactly_the_frames_that_were_marked() {
    let screen = Screen::new();
    let dir = &screen.dir;
    // Each frame has its number in binary, in eight columns.
    let video = "color=s=32x18:r=25:d=10,format=yuv420p,\
        geq=lum='if(bitand(N,pow(2,floor(X/4))),235,16)':cb=128:cr=128,scale=640:360:flags=neighbor";
    dir.ffmpeg(&format!(
        "-f lavfi -i {video} -preset ultrafast -bf 2 -g 30 steady.mp4"
    ));
    dir.ffmpeg("-i steady.mp4 -c copy steady.ts");
    // Its edit list starts within a frame.
    dir.ffmpeg("-ss 0.05 -i steady.mp4 -c copy trimmed.mp4");
    // Its sound starts before its video.
    dir.ffmpeg("-i steady.mp4 -f lavfi -i sine=d=10 -c:v copy sound.mp4");
    dir.ffmpeg("-ss 0.3 -i sound.mp4 -c copy sound.mkv");
    dir.ffmpeg("-i steady.mp4 -c:v mpeg4 -bf 2 guessed.avi");
    let uneven = "-vf select=lt(mod(n*n\\,23)\\,7) -fps_mode vfr -preset ultrafast -g 30";
    dir.ffmpeg(&format!("-i steady.mp4 {uneven} uneven.mp4"));
    dir.ffmpeg("-i uneven.mp4 -c copy it's.mkv");
    let number_in = |is_set: &dyn Fn(usize) -> bool| -> usize {
        (0..8)
            .map(|bit| usize::from(is_set(80 * bit + 40)) << bit)
            .sum()
    };
    let shown = || number_in(&|x| screen.pixel(x, 20)[1] > 128);

    for name in [
        "steady.mp4",
        "steady.ts",
        "trimmed.mp4",
        "sound.mkv",
        "guessed.avi",
        "uneven.mp4",
        "it's.mkv",
    ] {
        let mut preview = paused(&screen, &format!("{name} {PAINT}"));
        screen.press("Home");
        screen.drag([100, 100], [200, 200]);
        preview.wait_for("--region");
        let mut marked = Vec::new();
        for (x, key, near) in [(258, "i", 100), (445, "o", 175)] {
            screen.input(&format!("mousemove {x} 354 click 1"));
            wait_until(|| shown().abs_diff(near) < 12);
            let lines = preview.log().lines().count();
            screen.press(key);
            wait_until(|| preview.log().lines().count() > lines);
            marked.push(shown());
        }
        let command = save_and_run(&screen, &preview);
        let (stem, extension) = name.split_once('.').unwrap();
        assert!(command.contains("-boxes") && !command.contains("--region"));
        let pixels = dir.pixels(&format!("{stem}-filtered.{extension}"), "rgb24");
        let frames = pixels.chunks(640 * 360 * 3);
        for frame in frames {
            let number = number_in(&|x| frame[3 * (640 * 20 + x) + 1] > 128);
            let centre = &frame[3 * (640 * 150 + 140)..];
            let is_painted = centre[0] > 200 && centre[1] < 60;
            let is_marked = (marked[0]..=marked[1]).contains(&number);
            // Where the times are guessed, a few more frames are covered.
            let is_near =
                name.ends_with("avi") && (marked[0] - 7..=marked[1] + 7).contains(&number);
            let is_right = is_painted == is_marked || is_painted && is_near;
            assert!(is_right, "{name}: {number} of {marked:?}");
        }
    }
    // The second video of that name did not replace the first one's boxes.
    assert!(dir.path("steady-boxes.csv").exists() && dir.path("steady-boxes-2.csv").exists());
}

#[test]
fn a_box_is_followed_and_saved_and_can_be_edited_again() {
    let screen = Screen::new();
    let dir = &screen.dir;
    let plate = "testsrc2=s=80x40:r=1:d=1,loop=-1:1,scale=80:40";
    dir.ffmpeg(&format!(
        "-f lavfi -i color=blue:s=640x360:r=5:d=20 -f lavfi -i {plate} \
         -filter_complex overlay=40+20*t:100:shortest=1 -preset ultrafast -g 10 a.mp4"
    ));
    let paint = "--mode fill --fill-color #00ff00";
    let mut preview = paused(&screen, &format!("a.mp4 {paint}"));
    screen.press("Home f");
    preview.wait_for("Draw a box first");
    // The subject has left this pixel by the second frame.
    wait_until(|| {
        screen.input("mousemove 31 31 mousemove 32 32");
        screen.pixel(130, 120)[0] > 200 && screen.pixel(41, 135)[0] < 60
    });
    screen.drag([40, 100], [120, 140]);
    screen.press("f");
    preview.wait_for("--follow 40,100,80,40@0 covers 0.00-19.80 s.");
    preview.wait_for("--boxes (press S");
    screen.press("l l");
    screen.wait_for([280, 120], GREEN);
    screen.wait_for([80, 120], BLUE);
    screen.press("o");
    let command = save_and_run(&screen, &preview);
    let flags = "--mode fill --fill-color 0xff00ff00 --boxes a-boxes.csv";
    assert_eq!(
        command,
        format!("rustpostfx filter a.mp4 a-filtered.mp4 {flags}")
    );
    let covered = |file: &str, y: usize| {
        let pixels = dir.pixels(file, "rgb24");
        let frames = pixels.chunks(640 * 360 * 3).enumerate();
        let is_covered = |(number, frame): &(usize, &[u8])| {
            let row = &frame[3 * (640 * y + 40 + 4 * number)..][..3 * 80];
            row.chunks(3)
                .all(|pixel| pixel[1] > 200 && pixel[0].max(pixel[2]) < 60)
        };
        Vec::from_iter(frames.filter(is_covered).map(|(number, _)| number))
    };
    assert_eq!(covered("a-filtered.mp4", 120), Vec::from_iter(0..=50));
    drop(preview);

    let saved = dir.read("a-boxes.csv");
    let mut preview = paused(&screen, &format!("a.mp4 {flags}"));
    screen.press("Home");
    screen.wait_for([45, 120], GREEN);
    screen.drag([80, 120], [80, 220]);
    preview.wait_for("--boxes (press S");
    assert!(save_and_run(&screen, &preview).ends_with("--boxes a-boxes-2.csv"));
    assert_eq!(covered("a-filtered-2.mp4", 220), Vec::from_iter(0..=50));
    assert!(dir.read("a-boxes.csv") == saved);

    // The box is still selected, and closing the terminal loses neither this change nor the saved file.
    let saved = dir.read("a-boxes-2.csv");
    screen.press("o");
    wait_until(|| preview.log().matches("(press S").count() > 1);
    preview.signal("HUP");
    assert!(
        preview
            .wait()
            .succeeded()
            .text()
            .ends_with("--boxes a-boxes-3.csv\n")
    );
    assert!(dir.read("a-boxes-2.csv") == saved);
    assert!(dir.read("a-boxes-3.csv").len() < saved.len() / 10);
}

#[test]
fn a_new_box_leaves_those_of_a_preset_in_place() {
    let screen = with_blue_image();
    let mut preview = screen.preview("a.png --preset tilt-shift");
    screen.drag([100, 20], [200, 60]);
    preview.wait_for("--region 0,166,333334,54 --region 100,20,100,40");
    screen.wait_for([300, 165], WHITE);
}

#[test]
fn each_effect_of_a_stack_is_edited_and_saved_by_itself() {
    let screen = with_blue_image();
    let dir = &screen.dir;
    dir.write("mot.txt", "1,-1,500,20,40,40,1\n");
    let flags = "--mode sharpen --sigma 2 --then --mode fill --fill-color #00ff00 --boxes mot.txt";
    let mut preview = screen.preview(&format!("a.png {flags} --backend cpu"));
    preview.wait_for("--mode sharpen --sigma 2 --then --mode fill");
    screen.press("Left Left Left Left Left Tab");
    preview.wait_for("--mode fill --then --mode fill");
    screen.drag([100, 100], [200, 200]);
    screen.wait_for([150, 150], GREEN);
    screen.press("Tab");
    screen.drag([150, 150], [300, 250]);
    screen.wait_for([400, 150], BLUE);
    let command = save_and_run(&screen, &preview);
    let flags = "--mode fill --boxes a-effect1-boxes.csv \
        --then --mode fill --fill-color 0xff00ff00 --boxes a-effect2-boxes.csv --backend cpu";
    assert_eq!(
        command,
        format!("rustpostfx filter a.png a-filtered.png {flags}")
    );
    let pixels = dir.pixels("a-filtered.png", "bgr24");
    for ([x, y], color) in [
        ([175, 175], GREEN),
        ([250, 225], [0; 3]),
        ([520, 40], GREEN),
        ([400, 150], BLUE),
    ] {
        screen.wait_for([x, y], color);
        let saved = &pixels[3 * (640 * y + x)..][..3];
        assert!(
            saved.iter().zip(color).all(|(a, b)| a.abs_diff(b) < 8),
            "{x},{y}"
        );
    }
}

#[test]
fn a_step_reaches_the_next_frame_however_far_that_is() {
    let screen = Screen::new();
    let scene = "color=blue:s=640x360:d=60,drawbox=c=red:t=fill:enable=eq(n\\,25),\
        drawbox=c=lime:t=fill:enable=eq(n\\,26),select=not(between(n\\,1\\,24))";
    screen.dir.ffmpeg(&format!(
        "-f lavfi -i {scene} -fps_mode vfr -preset ultrafast a.mp4"
    ));
    let _preview = paused(&screen, "a.mp4 --mode none");
    screen.press("Home");
    // The bar's knob is at its start.
    screen.wait_for([7, 349], WHITE);
    for (key, color) in [
        ("period", RED),
        ("period", GREEN),
        ("comma", RED),
        ("comma", BLUE),
    ] {
        screen.press(key);
        screen.wait_for([300, 100], color);
    }
}

#[test]
fn boxes_that_cannot_be_saved_are_printed_at_the_end() {
    let screen = with_blue_image();
    let dir = &screen.dir;
    dir.write("boxes.csv", "time,x,y,width,height\n0,100,100,80,80\n");
    // The folder is gone, so not even root can write there.
    let line =
        "top=$PWD; cd in; rmdir $PWD; exec rustpostfx preview $top/a.png --boxes $top/boxes.csv";
    let mut preview = screen.start(dir.shell(line));
    preview.wait_for(" fps");
    screen.drag([140, 140], [240, 140]);
    screen.press("q");
    let run = preview.wait().logged(&["printed instead"]);
    assert!(run.text().contains(",0,200,100,80,80,"), "{}", run.text());
}
