//! A bad file is named, gives no output, and does not hold up the rest.

use crate::support::{Desk, Running, SOUND, VIDEO, find};

fn samples(desk: &Desk) -> Vec<(&'static str, Vec<u8>)> {
    let still = "-frames:v 1 -an";
    let kinds = [
        ("a.mp4", ""),
        ("index_first.mp4", "-movflags faststart"),
        ("fragments.mp4", "-movflags frag_keyframe+empty_moov -g 10"),
        ("a.mov", "-c:a pcm_s16le"),
        ("a.mkv", ""),
        ("a.webm", "-c:v libvpx"),
        ("a.avi", ""),
        ("a.png", still),
        ("a.jpg", still),
    ];
    let make = |(name, flags)| {
        desk.ffmpeg(&format!("{VIDEO} {SOUND} {flags} {name}"));
        (name, desk.read(name))
    };
    kinds.map(make).into()
}

#[test]
fn a_file_that_is_cut_short_fails() {
    let desk = Desk::new();
    for (name, data) in samples(&desk) {
        for percent in [3, 50, 90] {
            desk.write(
                format!("in/{percent}_{name}"),
                &data[..data.len() * percent / 100],
            );
        }
    }
    desk.write("in/whole.mp4", desk.read("a.mp4"));
    let mut ended = desk.batch("").exited(1).said(&["1 done", "27 failed"]);
    for name in desk.files("in").iter().filter(|name| *name != "whole.mp4") {
        ended = ended.said(&[name, "failed", "cut short"]);
    }
    assert_eq!(desk.files("out"), ["whole.mp4"]);
}

#[test]
fn what_is_no_video_is_named_for_what_it_is() {
    let desk = Desk::new();
    desk.write("in/empty.mp4", "");
    desk.write("in/text.mkv", "This is no film.");
    desk.ffmpeg(&format!("{SOUND} in/sound.mp4"));
    desk.ffmpeg("-f lavfi -i color=s=16400x16 -frames:v 1 in/wide.png");
    desk.ffmpeg("-f lavfi -i color=s=16400x16 -frames:v 1 -c:v ffv1 in/wide.mkv");
    Running::start(desk.tool("mkfifo", "in/pipe.mp4"))
        .wait()
        .succeeded();
    std::os::unix::fs::symlink("nowhere", desk.path("in/dangling.mp4")).unwrap();
    (desk.run("batch in missing.mp4 -o out").exited(1))
        .said(&["empty.mp4", "is empty"])
        .said(&["text.mkv", "is not MP4"])
        .said(&["sound.mp4", "no video track"])
        .said(&["wide.png", "past the limit"])
        .said(&["wide.mkv", "past the limit"])
        .said(&["pipe.mp4", "pipe"])
        .said(&["dangling.mp4", "No such file"])
        .said(&["missing.mp4", "No such file"]);
    assert_eq!(desk.files("out"), [""; 0]);
}

#[test]
fn frames_that_cannot_be_decoded_fail_the_file() {
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} a.mp4"));
    let mut data = desk.read("a.mp4");
    let (start, end) = (find(&data, b"mdat").unwrap(), find(&data, b"moov").unwrap());
    data[(start + 2 * end) / 3..][..(end - start) / 5].fill(0);
    desk.write("in/a.mp4", data);
    desk.batch("")
        .exited(1)
        .said(&["a.mp4", "failed", "damaged"]);
    assert_eq!(desk.files("out"), [""; 0]);
}

#[test]
fn random_damage_never_ends_or_stalls_the_run() {
    let desk = Desk::new();
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(number("STRESS_SEED", 1));
    for (name, data) in samples(&desk) {
        let index = find(&data, b"moov").unwrap_or(0);
        for copy in 0..number("STRESS_FILES", 12) {
            let mut data = data.clone();
            for _ in 0..random.u8(1..4) {
                let at = (index + random.usize(..1200)) % data.len();
                data[at] = [0, 0xff, 0x7f, random.u8(..)][random.usize(..4)];
            }
            desk.write(format!("in/{copy}_{name}"), data);
        }
    }
    let ended = desk.batch("--json --stall-timeout 20").exited(1);
    assert!(!ended.log.contains("file stalled"), "{}", ended.log);
    assert_eq!(ended.text().lines().count(), desk.files("in").len());
    assert_eq!(
        ended.text().matches(r#""status":"done""#).count(),
        desk.files("out").len()
    );
}
