//! The effect's flags.

use std::collections::{BTreeSet, HashMap};

use gst::prelude::*;

use crate::support::{Running, TestDir, VIDEO};

/// Scripts rely on these names, so they are written out and not taken from the element.
const PROPERTY_FLAGS: &str = "mode sigma radius spacing iterations downsample spread-x spread-y \
    angle center-x center-y range-sigma amount block-size gain threshold low-threshold pre-blur \
    edge-color background-color fill-color region-shape feather invert-regions isolate graded \
    backend adapter n-threads zero-copy disable-passthrough frames-in-flight";

const PROPERTIES_WITHOUT_FLAG: &str = "regions reference-height roi-type roi-margin roi-hold stats";

/// What `--help` says of each flag that has no short form, with its lines joined.
fn help_by_flag(subcommand: &str) -> HashMap<String, String> {
    let help = TestDir::new()
        .run(&format!("{subcommand} --help"))
        .succeeded()
        .text();
    let mut entries = HashMap::new();
    for entry in help.split("\n      --").skip(1) {
        let name = entry.split([' ', '[', '\n']).next().unwrap();
        let words = Vec::from_iter(entry.split_whitespace());
        entries.insert(name.to_owned(), words.join(" "));
    }
    entries
}

#[test]
fn every_property_is_a_flag_with_its_own_help() {
    gst::init().unwrap();
    gstrustpostfx::plugin_register_static().unwrap();
    let element = gst::ElementFactory::make("rustpostfx").build().unwrap();
    let properties = element.list_properties();
    let own = properties
        .iter()
        .filter(|spec| spec.owner_type() == element.type_());
    let listed = PROPERTY_FLAGS
        .split(' ')
        .chain(PROPERTIES_WITHOUT_FLAG.split(' '));
    assert_eq!(
        BTreeSet::from_iter(own.map(|spec| spec.name())),
        BTreeSet::from_iter(listed)
    );

    for subcommand in ["filter", "batch", "preview"] {
        let help = help_by_flag(subcommand);
        for name in PROPERTY_FLAGS.split(' ') {
            let spec = element.find_property(name).unwrap();
            let entry = help.get(name);
            let blurb = spec.blurb().unwrap();
            let is_described =
                entry.is_some_and(|text| text.replace(" or #rrggbb", "").contains(blurb));
            assert!(is_described, "{subcommand} --{name}: {entry:?}");
        }
        for name in PROPERTIES_WITHOUT_FLAG.split(' ') {
            assert!(!help.contains_key(name), "{subcommand} --{name}");
        }
    }
}

#[test]
fn values_may_be_typed_in_several_ways() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 in/a.png"));
    let result = |flags: &[&str]| {
        let mut command = dir.command("batch in -o out --overwrite");
        command.args(flags);
        Running::start(command).wait().without_warnings();
        dir.read("out/a.png")
    };
    let ways: [(&[&str], &[&str]); 6] = [
        (&["--mode"], &["sobel", "SOBEL"]),
        (&["--sigma"], &["2.5", "2,5", " 2.50 ", "25e-1"]),
        (
            &["--region"],
            &["1,2,30,40", " 1, 2, 30, 40", "1 2 30 40", "1;2;30;40"],
        ),
        (
            &["--region", "1,2,30,40"],
            &["--invert-regions", "--invert-regions=Yes"],
        ),
        (
            &["--mode", "outline", "--edge-color"],
            &["#ff8800", "#F80", "FF8800", "0xff8800", "0xFFFF8800"],
        ),
        (&["--mode", "outline", "--edge-color"], &["0x80ff8800"]),
    ];
    let mut seen = vec![result(&[])];
    for (flags, values) in ways {
        let results = Vec::from_iter(
            values
                .iter()
                .map(|value| result(&[flags, &[value]].concat())),
        );
        assert!(
            results.iter().all(|result| *result == results[0]),
            "{values:?}"
        );
        assert!(!seen.contains(&results[0]), "{values:?}");
        seen.extend(results);
    }
}

#[test]
fn a_wrong_value_is_refused_with_the_reason() {
    let cases = [
        ("--mode blurry", "possible values: gaussian, pixelate, fill"),
        ("--sigma -1", "from 0 to 1024"),
        ("--sigma nan", "from 0 to 1024"),
        ("--sigma 1,000", "thousands"),
        ("--iterations 1.5", "whole number from 1 to 16"),
        ("--edge-color red", "#rrggbb"),
        ("--edge-color #11223344", "0xAARRGGBB"),
        ("--region 1,2,3", "four whole numbers"),
        ("--region 1,2,0,4", "positive"),
        ("--quality 0", "1..=100"),
        ("--jobs 0", "zero"),
    ];
    for (flags, reason) in cases {
        TestDir::new().batch(flags).exited(2).logged(&[reason]);
    }
}

#[test]
fn an_input_that_looks_like_a_flag_refuses_the_run() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 in/a.png"));
    for word in "false No 1,2,3,4 [1,2,3,4] 5px block_size 20x20+4+4 2.5 mode=box PIXELATE ellipse sigma #ff0000 –sigma h265"
        .split(' ')
    {
        dir.batch(&format!("--invert-regions {word}"))
            .exited(1)
            .logged(&[word, "looks like a flag"]);
        assert!(!dir.path("out").exists(), "{word}");
    }
    dir.write("false/b.png", dir.read("in/a.png"));
    dir.batch("false holiday 1.png a=b.mp4")
        .exited(1)
        .logged(&["2 done", "3 failed"]);
}

#[test]
fn flags_with_no_effect_are_reported_first() {
    let dir = TestDir::new();
    dir.write("in/a.png", "");
    dir.write("out/a.png", "");
    for (flags, name) in [
        ("--block-size 32", "block-size"),
        ("--mode fill --fill-color 0x00ff0000", "fill-color"),
    ] {
        let finished = dir
            .batch(flags)
            .exited(1)
            .logged(&["a.png", "failed", "--overwrite"]);
        let first = finished.log.lines().next().unwrap();
        assert!(
            first.starts_with("warning: ") && first.contains(name),
            "{first}"
        );
    }
}

/// What the element logs in all processes of a batch.
fn element_log(dir: &TestDir, flags: &str) -> String {
    let _ = std::fs::remove_dir_all(dir.path("logs"));
    dir.write("logs/empty.log", "");
    let mut command = dir.command(&format!("batch in -o out --overwrite {flags}"));
    command
        .env("GST_DEBUG", "rustpostfx:4")
        .env("GST_DEBUG_FILE", dir.path("logs/%p.log"));
    Running::start(command).wait().succeeded();
    let names = dir.files("logs").into_iter();
    let logs = names.flat_map(|name| dir.read(&format!("logs/{name}")));
    String::from_utf8(logs.collect()).unwrap()
}

#[test]
fn a_small_job_opens_a_gpu_only_on_request() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 in/a.png"));
    dir.ffmpeg(&format!("{VIDEO} -frames:v 5 in/b.mp4"));
    dir.ffmpeg(&format!("{VIDEO} -frames:v 5 in/c.mkv"));
    for (flags, expected) in [
        ("", "cpu"),
        ("--format mov", "cpu"),
        ("--backend AUTO", "cpu"),
        ("--backend gpu", "gpu"),
    ] {
        let log = element_log(&dir, flags);
        let backends = log.split("Opening backend=").skip(1).map(|rest| &rest[..3]);
        assert_eq!(BTreeSet::from_iter(backends), [expected].into(), "{flags}");
    }
}

#[test]
fn files_that_run_at_once_share_the_cores_unless_the_threads_are_given() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 in/a.png"));
    dir.write("in/b.png", dir.read("in/a.png"));
    let cores = std::thread::available_parallelism().unwrap().get();
    for (flags, threads) in [
        ("--jobs 1", cores.min(16)),
        ("--jobs 2", cores.div_ceil(2).min(16)),
        ("--jobs 2 --n-threads 3", 3),
    ] {
        let log = element_log(&dir, flags);
        let expected = format!("Running on CPU, {threads} thread");
        assert!(log.matches(&expected).count() >= 2, "{flags}: {log}");
    }
}

#[test]
fn a_strength_past_the_limit_of_its_mode_is_a_wrong_flag() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 in/a.png"));
    for (mode, flag) in [("median", "--radius"), ("bilateral", "--sigma")] {
        let refused = dir.batch(&format!("{flag} 16,5 --mode {mode}")).exited(2);
        refused.logged(&[&format!(
            "{flag} 16.5 is past the limit of 16 for --mode {mode}."
        )]);
        dir.batch(&format!("{flag} 16 --mode {mode} --overwrite"))
            .without_warnings();
    }
}
