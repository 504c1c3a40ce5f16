//! Regions in time, and box files.

use std::fmt::Write;

use crate::display::with_matrix;
use crate::support::{Running, TestDir};

const SIZE: [usize; 2] = [96, 64];
const FRAMES: usize = 25;
pub const DARK: &str = "-f lavfi -i color=0x404040:s=96x64:r=25:d=1";
pub const WHITE: &str = "--mode fill --fill-color #ffffff";
/// A stored file, which every later release must read in the same way.
const SAMPLE: &str = include_str!("samples/boxes.csv");

/// X, Y, width and height.
type Bounds = [f64; 4];

fn dir_with_video() -> TestDir {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} -pix_fmt gray -c:v ffv1 a.mkv"));
    dir
}

/// Asserts that a pixel is white if and only if a box of its frame touches it.
#[track_caller]
fn assert_boxes(
    dir: &TestDir,
    file: &str,
    [width, height]: [usize; 2],
    boxes: impl Fn(usize) -> Vec<Bounds>,
) {
    let pixels = dir.pixels(file, "gray");
    assert!(!pixels.is_empty());
    for (number, frame) in pixels.chunks(width * height).enumerate() {
        let boxes = boxes(number);
        for (index, &sample) in frame.iter().enumerate() {
            let at = [index % width, index / width].map(|at| at as f64);
            let touches = |bounds: &Bounds| {
                (0..2).all(|axis| {
                    at[axis] + 1.0 > bounds[axis] + 1e-9
                        && at[axis] < bounds[axis] + bounds[axis + 2] - 1e-9
                })
            };
            assert_eq!(
                sample > 160,
                boxes.iter().any(touches),
                "{file}, frame {number}, {at:?}, {boxes:?}"
            );
        }
    }
}

/// Returns the box of a track at `frame`, if it exists there.
fn on_track(keys: &[(usize, Bounds)], frame: usize) -> Option<Bounds> {
    let pair = keys
        .windows(2)
        .find(|pair| (pair[0].0..=pair[1].0).contains(&frame))?;
    let share = (frame - pair[0].0) as f64 / (pair[1].0 - pair[0].0) as f64;
    Some([0, 1, 2, 3].map(|index| pair[0].1[index] * (1.0 - share) + pair[1].1[index] * share))
}

fn sample_boxes(frame: usize) -> Vec<Bounds> {
    let plate = [(2, [4.0, 8.0, 10.0, 6.0]), (7, [54.0, 28.0, 20.0, 16.0])];
    let face = (frame == 10).then_some([70.0, 2.0, 8.0, 8.0]);
    on_track(&plate, frame).into_iter().chain(face).collect()
}

#[test]
fn a_region_exists_from_its_first_time_to_its_last() {
    let dir = dir_with_video();
    let regions =
        "--region 2,4,6,8@0.2-0.4 --region 10x8+20+30@-0:00.08 --region 50%,25%,25%,50%@0,8-";
    dir.run(&format!("filter a.mkv b.mkv {WHITE} {regions}"))
        .without_warnings();
    let boxes = |frame| {
        let all = [
            (5..=10, [2.0, 4.0, 6.0, 8.0]),
            (0..=2, [20.0, 30.0, 10.0, 8.0]),
            (20..=24, [48.0, 16.0, 24.0, 32.0]),
        ];
        let shown = all
            .into_iter()
            .filter(|(frames, _)| frames.contains(&frame));
        shown.map(|(_, bounds)| bounds).collect()
    };
    assert_boxes(&dir, "b.mkv", SIZE, boxes);
    dir.run(&format!(
        "filter a.mkv c.y4m {WHITE} {regions} --start 0.32"
    ))
    .succeeded();
    assert_boxes(&dir, "c.y4m", SIZE, |frame| boxes(frame + 8));

    (dir.run("filter a.mkv d.mkv --region 1,1,5,5@7-8")
        .succeeded())
    .logged(&["No frame", "@7-8"]);
    for (region, cause) in [
        ("1,1,5,5@3-2", "before it starts"),
        ("1,1,5,5@3", "@START-END"),
        ("50x50%+0+0", "percentage"),
    ] {
        (dir.run(&format!("filter a.mkv e.mkv --region {region}"))
            .exited(2))
        .logged(&[cause]);
    }
}

#[test]
fn the_sample_gives_the_same_boxes_however_it_is_saved() {
    let dir = dir_with_video();
    let spreadsheet = SAMPLE
        .replace(',', ";")
        .replace('.', ",")
        .replace('\n', "\r\n;;;\r\n");
    let utf_16 = "\u{feff}"
        .encode_utf16()
        .chain(SAMPLE.replace(',', "\t").encode_utf16().collect::<Vec<_>>());
    for contents in [
        SAMPLE.into(),
        format!(
            "\u{feff}Café, 12.5.;;\r\n\r\n{}",
            spreadsheet.to_uppercase()
        )
        .into(),
        SAMPLE
            .replace(',', " , ")
            .replace("plate", "Plate")
            .replacen("Plate", "plate", 1)
            .into(),
        Vec::from_iter(utf_16.flat_map(u16::to_le_bytes)),
        (SAMPLE.replacen("plate", "Café\u{a0}1.", 1))
            .replace("plate", "cafe\u{301} 1")
            .into(),
        "Height,Width,Y,X,Frame,ID\n16,20,28,54,7,1\n8,8,2,70,10,\n6,10,8,4,2,1.0".into(),
        "Tracks\n\n3,1,4,8,10,6\n8,1,54,28,20,16\n11,-1,70,2,8,8".into(),
        "3,1,4,8,10,6,1,-1,-1,-1\n8,1,54,28,20,16,1,-1,-1,-1\n11,-1,70,2,8,8,0.9,-1,-1,-1\n".into(),
    ] {
        dir.write("boxes.csv", contents);
        dir.run(&format!(
            "filter a.mkv b.mkv --overwrite {WHITE} --boxes boxes.csv"
        ))
        .without_warnings();
        assert_boxes(&dir, "b.mkv", SIZE, sample_boxes);
    }
}

#[test]
fn any_tracks_move_linearly_in_any_orientation_and_after_any_cut() {
    let (dir, mut random) = (TestDir::new(), fastrand::Rng::with_seed(16));
    dir.ffmpeg(&format!("{DARK} -pix_fmt yuv444p -qp 0 -g 4 plain.mp4"));
    for (round, matrix) in [[1, 0, 0, 1], [0, 1, -1, 0], [-1, 0, 0, -1], [0, -1, 1, 0]]
        .repeat(2)
        .into_iter()
        .enumerate()
    {
        dir.write(
            "a.mp4",
            with_matrix(&dir.read("plain.mp4"), b"tkhd", matrix),
        );
        let tracks = [(); 3].map(|()| {
            let mut frames = random.choose_multiple(0..FRAMES + 3, 4);
            frames.sort();
            let mut bounds = || {
                [-10..70, -10..70, 1..40, 1..40].map(|range| f64::from(random.i32(range)) + 0.25)
            };
            Vec::from_iter(frames.into_iter().map(|frame| (frame, bounds())))
        });
        let (by_time, start) = (
            random.bool(),
            if round < 4 { 0 } else { random.usize(1..20) },
        );
        let mut rows = Vec::new();
        for (id, keys) in tracks.iter().enumerate() {
            for (frame, [x, y, width, height]) in keys {
                let at = *frame as f64 / if by_time { 25.0 } else { 1.0 };
                rows.push(format!("{at},{id},{x},{y},{width},{height}\n"));
            }
        }
        random.shuffle(&mut rows);
        let unit = if by_time { "time" } else { "frame" };
        dir.write(
            "boxes.csv",
            format!("{unit},id,x,y,width,height\n{}", rows.concat()),
        );
        let (backend, seconds) = (["cpu", "gpu"][round % 2], start as f64 / 25.0);
        dir.run(&format!(
            "filter a.mp4 {round}.mp4 {WHITE} --boxes boxes.csv --start {seconds} --backend {backend} -q 100"
        ))
        .without_warnings();
        let size = if matrix[0] == 0 { [64, 96] } else { SIZE };
        assert_boxes(&dir, &format!("{round}.mp4"), size, |frame| {
            (tracks
                .iter()
                .filter_map(|keys| on_track(keys, frame + start)))
            .collect()
        });
    }
}

#[test]
fn a_bad_row_stops_the_run_before_any_work_and_is_named_by_its_line() {
    let dir = dir_with_video();
    for (rows, cause) in [
        ("1,a,1,1,five,5", "width is \"five\""),
        ("1,a,1,1,0,5", "positive"),
        ("1,a,1,NaN,5,5", "y is \"NaN\""),
        ("1,a,1,1,5", "height is missing"),
        ("1,5,a,1,1,5,5", "7 cells"),
        ("1.5,a,1,1,5,5", "whole number"),
        ("-1,a,1,1,5,5", "frame is"),
        ("0,a,2,2,5,5", "line 2 puts the same id"),
        ("1,\"a,1,1,5,5\n2,a,1,1,5,5", "quote"),
    ] {
        dir.write(
            "boxes.csv",
            format!("frame,id,x,y,width,height\r\n0,a,1,1,5,5\r\n\r\n{rows}"),
        );
        let finished = dir.run("batch a.mkv -o out --boxes boxes.csv");
        finished.exited(1).logged(&["boxes.csv", "line 4", cause]);
    }
    for (contents, cause) in [
        ("", "needs a header"),
        ("a,b,c,d,e,f\n1,1,1,1,5,5", "needs a header"),
        ("1,1,1,1,five,5\n2,1,1,1,5,5", "line 1"),
        ("frame,x,y,w,h\n0,1,1,5,5", "no column is named width"),
        ("frame,x,y,width,height\n0,0.5,0.5,0.1,0.2", "fractions"),
        ("time;x;y;width;height\n0,5;1.200;1;5;5", "thousands"),
    ] {
        dir.write("boxes.csv", contents);
        (dir.run("batch a.mkv -o out --boxes boxes.csv").exited(1)).logged(&[cause]);
    }
    assert!(!dir.path("out").exists());
}

#[test]
fn each_input_takes_its_own_file_from_a_folder() {
    let dir = dir_with_video();
    for name in [
        "in/one.mkv",
        "in/day 2/two.mkv",
        "in/none.mkv",
        "in/empty.mkv",
    ] {
        dir.write(name, dir.read("a.mkv"));
    }
    dir.write("boxes/one.csv", SAMPLE);
    dir.write("boxes/day 2/two.mkv.txt", "1,1,4,8,10,6");
    dir.write("boxes/empty.csv", "frame,x,y,width,height");
    (dir.batch(&format!("{WHITE} --boxes boxes")).exited(1))
        .logged(&["none.mkv", "no box file", "none.csv"])
        .logged(&["empty.mkv", "warning", "No box"]);
    assert_eq!(dir.files("out"), ["day 2/two.mkv", "empty.mkv", "one.mkv"]);
    assert_boxes(&dir, "out/one.mkv", SIZE, sample_boxes);
    assert_boxes(&dir, "out/empty.mkv", SIZE, |_| Vec::new());
    dir.write("two.mkv", dir.read("out/day 2/two.mkv"));
    assert_boxes(&dir, "two.mkv", SIZE, |frame| {
        Vec::from_iter((frame == 0).then_some([4.0, 8.0, 10.0, 6.0]))
    });
}

#[test]
fn a_long_file_is_read_and_one_past_the_limit_is_refused() {
    let dir = dir_with_video();
    let mut contents = String::from("frame,id,x,y,width,height\n");
    for frame in (0..100_000).rev() {
        writeln!(contents, "{frame},{},{},8,4,4", frame / 10, frame % 90).unwrap();
    }
    dir.write("long.csv", contents);
    dir.run(&format!("filter a.mkv b.mkv {WHITE} --boxes long.csv"))
        .without_warnings();
    assert_boxes(&dir, "b.mkv", SIZE, |frame| {
        vec![[frame as f64, 8.0, 4.0, 4.0]]
    });

    Running::start(dir.tool("truncate", "-s 2G long.csv"))
        .wait()
        .succeeded();
    (dir.run("filter a.mkv c.mkv --boxes long.csv").exited(1)).logged(&["limit"]);
}

#[test]
fn settings_that_would_leave_a_box_visible_get_one_warning() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{DARK} a.mkv"));
    dir.write("boxes.csv", "time,x,y,width,height\n0.4,0,0,20,20\n");
    for (flags, warning) in [
        ("d.mkv --radius 20", "ignores radius"),
        (
            "e.png --mode fill --boxes boxes.csv",
            "--start chooses another",
        ),
        (
            "f.png --mode fill --region 0,0,9,9@0.4-",
            "--start chooses another",
        ),
    ] {
        let log = dir.run(&format!("filter a.mkv {flags}")).succeeded().log;
        assert_eq!(log.matches(warning).count(), 1, "{log}");
    }
    dir.run("filter a.mkv g.png --boxes boxes.csv --start 0.4")
        .without_warnings();
}

#[test]
fn a_row_past_the_limit_is_refused_without_reading_the_rest() {
    let dir = dir_with_video();
    let header = "frame,x,y,width,height,note\n0,1,1,9,9,";
    dir.write("endless.csv", header);
    let file = std::fs::File::options()
        .write(true)
        .open(dir.path("endless.csv"))
        .unwrap();
    file.set_len(1 << 30).unwrap();
    dir.write("quote.csv", format!("{header}\"{}", "a\n".repeat(1 << 20)));
    dir.write("long.csv", format!("{header}{}", "a".repeat(1_000_000)));
    let mut limited = dir.tool("bash", "-c");
    let script = r#"ulimit -v 900000; exec "$0" filter a.mkv b.mkv --boxes endless.csv"#;
    limited.args([script, crate::support::PROGRAM]);
    for run in [
        Running::start(limited).wait(),
        dir.run("filter a.mkv b.mkv --boxes quote.csv"),
    ] {
        run.exited(1)
            .logged(&["a row is past the limit of 1048576 bytes"]);
    }
    dir.run("filter a.mkv b.mkv --boxes long.csv")
        .without_warnings();
}
