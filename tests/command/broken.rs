//! A bad file is reported, gives no output, and does not hold up the rest.

use crate::support::edit::{STBL, edit_mp4, followed_by, mp4_box, words};
use crate::support::{AUDIO, Running, TestDir, VIDEO, find};

fn samples(dir: &TestDir) -> Vec<(&'static str, Vec<u8>)> {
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
        dir.ffmpeg(&format!("{VIDEO} {AUDIO} {flags} {name}"));
        (name, dir.read(name))
    };
    kinds.map(make).into()
}

#[test]
fn a_truncated_file_fails() {
    let dir = TestDir::new();
    for (name, data) in samples(&dir) {
        for percent in [3, 50, 90] {
            dir.write(
                format!("in/{percent}_{name}"),
                &data[..data.len() * percent / 100],
            );
        }
    }
    dir.write("in/whole.mp4", dir.read("a.mp4"));
    let mut finished = dir.batch("").exited(1).logged(&["1 done", "27 failed"]);
    for name in dir.files("in").iter().filter(|name| *name != "whole.mp4") {
        finished = finished.logged(&[name, "failed", "truncated"]);
    }
    assert_eq!(dir.files("out"), ["whole.mp4"]);
}

#[test]
fn an_unusable_input_fails_with_the_reason() {
    let dir = TestDir::new();
    dir.write("in/empty.mp4", "");
    dir.write("in/text.mkv", "This is no video.");
    dir.ffmpeg(&format!("{AUDIO} in/audio.mp4"));
    dir.ffmpeg("-f lavfi -i color=s=16400x16 -frames:v 1 in/wide.png");
    dir.ffmpeg("-f lavfi -i color=s=16400x16 -frames:v 1 -c:v ffv1 in/wide.mkv");
    Running::start(dir.tool("mkfifo", "in/pipe.mp4"))
        .wait()
        .succeeded();
    std::os::unix::fs::symlink("nowhere", dir.path("in/dangling.mp4")).unwrap();
    dir.run("batch in missing.mp4 -o out")
        .exited(1)
        .logged(&["empty.mp4", "is empty"])
        .logged(&["text.mkv", "is not a video or an image"])
        .logged(&["audio.mp4", "no video track"])
        .logged(&["wide.png", "past the limit"])
        .logged(&["wide.mkv", "past the limit"])
        .logged(&["pipe.mp4", "pipe"])
        .logged(&["dangling.mp4", "No such file"])
        .logged(&["missing.mp4", "No such file"]);
    assert_eq!(dir.files("out"), [""; 0]);
}

#[test]
fn frames_that_cannot_be_decoded_fail_the_file() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} a.mp4"));
    let mut data = dir.read("a.mp4");
    let start = find(&data, b"mdat").unwrap();
    let end = find(&data, b"moov").unwrap();
    data[(start + 2 * end) / 3..][..(end - start) / 5].fill(0);
    dir.write("in/a.mp4", data);
    dir.batch("")
        .exited(1)
        .logged(&["a.mp4", "failed", "damaged"]);
    assert_eq!(dir.files("out"), [""; 0]);
}

#[test]
fn frames_that_match_no_time_in_the_index_fail_the_file() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} a.mp4"));
    let mut data = dir.read("a.mp4");
    // The first frame now claims to be shown long after the others.
    let first_delay = find(&data, b"ctts").unwrap() + 16;
    data[first_delay + 1] = 0x7f;
    dir.write("in/a.mp4", data);
    dir.batch("").exited(1).logged(&["a.mp4", "more frames"]);
    assert_eq!(dir.files("out"), [""; 0]);
}

#[test]
fn a_damaged_file_never_leaks_unfiltered_frames() {
    let dir = TestDir::new();
    let corrupt = |name: &str, flags: &str, change: &dyn Fn(&mut Vec<u8>)| {
        dir.ffmpeg(&format!("{VIDEO} {flags} {name}"));
        let mut data = dir.read(name);
        change(&mut data);
        dir.write(format!("in/{name}"), &data);
        data
    };
    let last =
        |data: &[u8], part: &[u8]| data.windows(part.len()).rposition(|w| w == part).unwrap();
    let two_videos = format!("{VIDEO} -map 0 -map 1 -c:v rawvideo");
    let logo = corrupt("logo.mkv", &two_videos, &|data| {
        let kind = last(&data[..1500], b"\x83\x81\x01");
        data[kind + 2] = 0x10;
    });
    let odd = corrupt("odd.avi", &two_videos, &|data| {
        let kind = last(data, b"vids");
        data[kind] = b'x';
    });
    // The first frame's block: track 1, time 0, key frame.
    corrupt("stray.mkv", "", &|data| {
        let block = find(data, b"\x81\0\0\x80").unwrap();
        data[block] = 0x89;
    });
    corrupt("greedy.mp4", AUDIO, &|data| {
        let sizes = last(data, b"stsz");
        data[sizes + 18] += 4;
    });
    dir.batch("")
        .exited(1)
        .logged(&["logo.mkv", "unknown kind"])
        .logged(&["odd.avi", "unknown kind"])
        .logged(&["stray.mkv", "belongs to no track"])
        .logged(&["greedy.mp4", "shares byte"]);
    assert_eq!(dir.files("out"), ["logo.mkv", "odd.avi"]);
    for (name, input) in [("out/logo.mkv", logo), ("out/odd.avi", odd)] {
        assert!(dir.read(name).len() < input.len() / 4, "{name}");
    }
}

#[test]
fn an_impossible_size_fails_the_file() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -g 10 -cluster_time_limit 100 a.mkv"));
    let mut data = dir.read("a.mkv");
    // The checksum of a late cluster claims the rest of the file, frames and all.
    let middle = data.len() / 2;
    let cluster = middle + find(&data[middle..], b"\x1f\x43\xb6\x75").unwrap();
    let checksum = cluster + find(&data[cluster..], b"\xbf\x84").unwrap();
    data[checksum + 1] = 0xff;
    dir.write("in/open.mkv", data);

    dir.ffmpeg(&format!("{VIDEO} -g 5 -movflags frag_keyframe a.mp4"));
    let mut data = dir.read("a.mp4");
    // Each `trun` gets samples without per-sample fields. The file is large enough for one such
    // run, but not for two.
    let count = data.len() as u32 * 2 / 3;
    let run = [&b"trun\0\0\0\x01"[..], &count.to_be_bytes()].concat();
    for at in 0..data.len() {
        if data[at..].starts_with(b"trun") {
            data[at..][..run.len()].copy_from_slice(&run);
        }
    }
    dir.write("in/crowded.mp4", data);

    dir.batch("")
        .exited(1)
        .logged(&["open.mkv", "has no size"])
        .logged(&["crowded.mp4", &format!("has {count} samples")]);
    assert_eq!(dir.files("out"), [""; 0]);
}

#[test]
fn a_file_with_fewer_frames_than_it_states_fails() {
    let dir = TestDir::new();
    let last =
        |data: &[u8], part: &[u8]| data.windows(part.len()).rposition(|w| w == part).unwrap();
    dir.ffmpeg(&format!("{VIDEO} -c:v mjpeg a.avi"));
    let mut avi = dir.read("a.avi");
    let index = last(&avi, b"idx1");
    let [end, start] = [index, last(&avi[..index], b"00dc")].map(|end| last(&avi[..end], b"00dc"));
    avi[start..][..4].copy_from_slice(b"JUNK");
    dir.write("in/padded.avi", &avi);
    // A recorder that has counted its frames, but left the sizes open.
    let mut avi = dir.read("a.avi");
    for size in [4, find(&avi, b"movi").unwrap() - 4] {
        avi[size..][..4].fill(0xff);
    }
    dir.write("in/open.avi", &avi[..end]);

    let long = "-f lavfi -i testsrc2=s=96x64:d=3 -g 25 -sc_threshold 0 -qp 4";
    dir.ffmpeg(&format!("{long} a.mkv"));
    let mut mkv = dir.read("a.mkv");
    let segment = find(&mkv, b"\x18\x53\x80\x67").unwrap();
    mkv[segment + 5..][..7].fill(0xff);
    dir.write("in/whole.mkv", &mkv);
    dir.write("in/open.mkv", &mkv[..last(&mkv, b"\x1f\x43\xb6\x75")]);

    dir.ffmpeg(&format!(
        "{long} -movflags frag_keyframe+empty_moov+global_sidx a.mp4"
    ));
    let mp4 = dir.read("a.mp4");
    dir.write("in/indexed.mp4", &mp4[..last(&mp4, b"moof") - 4]);
    dir.ffmpeg(&format!(
        "{long} -movflags frag_keyframe+empty_moov+default_base_moof b.mp4"
    ));
    let mp4 = edit_mp4(
        &dir.read("b.mp4"),
        "moov/mvex",
        &followed_by(mp4_box("mehd", &words(&[0, 3000]))),
    );
    dir.write("in/whole.mp4", &mp4);
    dir.write("in/timed.mp4", &mp4[..last(&mp4, b"moof") - 4]);

    dir.ffmpeg(&format!("{VIDEO} -seekable 0 in/whole.avi"));
    dir.batch("")
        .exited(1)
        .logged(&["padded.avi", "states 25 frames, but has 24"])
        .logged(&["open.avi", "states 25 frames, but has 24"])
        .logged(&["open.mkv", "truncated", "3.0 s"])
        .logged(&["indexed.mp4", "truncated"])
        .logged(&["timed.mp4", "truncated", "3.0 s"]);
    assert_eq!(dir.files("out"), ["whole.avi", "whole.mkv", "whole.mp4"]);
}

#[test]
fn a_small_file_cannot_expand_without_limit() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} a.mov"));
    let plain = dir.read("a.mov");
    let zeros = miniz_oxide::deflate::compress_to_vec_zlib(&vec![0; 8 << 20], 6);
    let cmvd = mp4_box("cmvd", &[words(&[0]), zeros].concat());
    dir.write(
        "in/inflating.mov",
        edit_mp4(&plain, "moov", &|_| mp4_box("cmov", &cmvd)),
    );
    let traks = mp4_box("trak", &[]).repeat(1000);
    dir.write(
        "in/crowded.mov",
        edit_mp4(&plain, "moov", &followed_by(traks)),
    );
    // Every frame is the same 2000 bytes.
    let tables = [
        ("stsz", vec![0, 2000, 999]),
        ("stsc", vec![0, 1, 1, 1, 1]),
        ("stco", [&[0, 999], &[40; 999][..]].concat()),
    ];
    let repeating = tables.iter().fold(plain, |file, (kind, fields)| {
        edit_mp4(&file, &format!("{STBL}/{kind}"), &|_| words(fields))
    });
    dir.write("in/repeating.mov", repeating);
    let mut finished = dir.batch("").exited(1);
    for name in dir.files("in") {
        finished = finished.logged(&[&name, "past the limit"]);
    }
}

#[test]
fn random_damage_never_aborts_or_stalls_the_run() {
    let dir = TestDir::new();
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(number("STRESS_SEED", 1));
    for (name, data) in samples(&dir) {
        let index = find(&data, b"moov").unwrap_or(0);
        for copy in 0..number("STRESS_FILES", 12) {
            let mut data = data.clone();
            for _ in 0..random.u8(1..4) {
                let at = (index + random.usize(..1200)) % data.len();
                data[at] = [0, 0xff, 0x7f, random.u8(..)][random.usize(..4)];
            }
            dir.write(format!("in/{copy}_{name}"), data);
        }
    }
    let finished = dir.batch("--json --stall-timeout 20").exited(1);
    assert!(!finished.log.contains("file stalled"), "{}", finished.log);
    assert_eq!(finished.text().lines().count(), dir.files("in").len());
    assert_eq!(
        finished.text().matches(r#""status":"done""#).count(),
        dir.files("out").len()
    );
}
