//! A batch skips an output only if its record shows that the same job made it.

use std::fs;

use crate::portrait::{YUNET, test_data};
use crate::support::{TestDir, VIDEO};

/// A stored record, which every later release must accept for the same files and flags.
const SAMPLE: &str = include_str!("samples/a.y4m.record");
const SAMPLE_NAME: &str = "out/.rustpostfx-aac7402db413b3640c2a295f6101f7e251b66526.record";
const SAMPLE_FLAGS: &str =
    "--mode fill --region 0,0,2,2@0-1.5 --sigma 8.0 --end 2 --strip-metadata";

#[test]
fn the_stored_record_is_accepted_and_is_what_the_manual_describes() {
    let dir = TestDir::new();
    let input = "YUV4MPEG2 W2 H2 F25:1 Cmono\nFRAME\nabcd";
    let output = include_bytes!("samples/a.y4m");
    dir.write("in/a.y4m", input);
    dir.write("out/a.y4m", output);
    dir.write(SAMPLE_NAME, SAMPLE);
    let run = dir.batch(SAMPLE_FLAGS);
    run.succeeded().logged(&["0 done, 1 skipped"]);

    let key = blake3::hash(output);
    let keyed = |data: &[u8]| blake3::keyed_hash(key.as_bytes(), data).to_string();
    let settings = "end=2000000000\nmode=fill\nregion=0,0,2,2@0-1.5\nsigma=8\nstrip-metadata=true";
    let expected = serde_json::json!({
        "version": 1,
        "output": key.to_string(),
        "input": keyed(blake3::hash(input.as_bytes()).as_bytes()),
        "settings": keyed(settings.as_bytes()),
    });
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(SAMPLE).unwrap(),
        expected
    );
}

#[test]
fn only_flags_that_change_the_output_make_it_out_of_date() {
    const FLAGS: &str = "--region 0,0,9,9 --region 9,9,9,9 --boxes boxes.csv --mask mask.png";
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} in/a.mp4 -frames:v 1 mask.png"));
    dir.write("boxes.csv", "frame,x,y,width,height\n0,1,1,9,9\n");
    fs::copy(test_data(YUNET), dir.path("yunet.onnx")).unwrap();
    dir.batch(FLAGS).succeeded();
    let output = dir.read("out/a.mp4");
    for same in [
        FLAGS,
        "--mask ./mask.png --boxes boxes.csv --region 9x9+9+9 --region 0,0,9,9",
        &format!("{FLAGS} --mode Gaussian --feather 0 --quality 80 --start 0"),
        &format!("{FLAGS} --backend cpu --n-threads 1 --jobs 5 --json --stall-timeout 90"),
    ] {
        dir.batch(same)
            .without_warnings()
            .logged(&["a.mp4: skipped", "up to date"]);
    }
    let assert_differs = |flags: &str| {
        let run = dir.batch(flags).exited(1);
        run.logged(&["a.mp4: failed", "made with other settings", "--overwrite"]);
    };
    for more in "--mode=fill --sigma=3 --region=1,1,1,1 --invert-regions --strip-metadata --keep-location \
                 --salvage --quality=50 --encoder=h265 --start=0.2 --end=0.5 --face-model=yunet.onnx".split(' ') {
        assert_differs(&format!("{FLAGS} {more}"));
    }
    let boxes = dir.read("boxes.csv");
    dir.write("boxes.csv", "frame,x,y,width,height\n0,2,1,9,9\n");
    assert_differs(FLAGS);
    dir.write("boxes.csv", boxes);
    dir.ffmpeg(&format!("{VIDEO} -vf hflip -frames:v 1 mask.png"));
    assert_differs(FLAGS);
    assert!(dir.read("out/a.mp4") == output);

    dir.batch("--overwrite --region 0,0,9,9@0-0.1001")
        .succeeded();
    dir.batch("--region 0,0,9,9@0-0.1001")
        .succeeded()
        .logged(&["1 skipped"]);
    assert_differs("--region 0,0,9,9@0-0.1004");
}

#[test]
fn an_output_is_up_to_date_by_the_contents_of_both_files() {
    let dir = TestDir::new();
    for name in ["input", "output", "record", "same"] {
        dir.ffmpeg(&format!("{VIDEO} in/{name}.y4m"));
    }
    dir.batch("").succeeded();
    let change_one_byte = |name: &str| {
        let modified = dir.path(name).metadata().unwrap().modified().unwrap();
        let mut bytes = dir.read(name);
        bytes[100_000] ^= 1;
        dir.write(name, bytes);
        fs::File::open(dir.path(name))
            .unwrap()
            .set_modified(modified)
            .unwrap();
    };
    change_one_byte("in/input.y4m");
    change_one_byte("out/output.y4m");
    let digest = glib::compute_checksum_for_data(glib::ChecksumType::Sha1, b"record.y4m").unwrap();
    dir.write(format!("out/.rustpostfx-{digest}.record"), "{");
    // Another machine may see a copy, under another path.
    for name in dir.all_files("") {
        dir.write(format!("copy/{name}"), dir.read(&name));
    }
    dir.run("batch copy/in -o copy/out")
        .exited(1)
        .logged(&["input.y4m: failed", "another input;", "--overwrite"])
        .logged(&["output.y4m: failed", "not the file", "--overwrite"])
        .logged(&["record.y4m: failed", "no record", "--overwrite"])
        .logged(&["0 done, 1 skipped, 3 failed"]);
    let next = dir.run("batch out -o next").succeeded();
    assert!(!next.log.contains(".record"), "{}", next.log);
}
