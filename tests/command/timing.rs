//! The times of the frames in a cut or a conversion.

use gst::prelude::*;

use crate::pixels::{FILL, assert_filled};
use crate::support::{AUDIO, NUMBERED, TestDir};

/// The milliseconds from the first frame to each frame that a player shows.
fn times(dir: &TestDir, file: &str) -> Vec<i64> {
    let frames = dir
        .probe(file)
        .each("frame", 0, "best_effort_timestamp_time");
    let seconds = Vec::from_iter(
        frames
            .iter()
            .map(|fields| fields[0].as_str().unwrap().parse::<f64>().unwrap()),
    );
    seconds
        .iter()
        .map(|time| ((time - seconds[0]) * 1e3).round() as i64)
        .collect()
}

#[test]
fn frames_keep_their_times_around_pauses() {
    let dir = TestDir::new();
    let mut random = fastrand::Rng::with_seed(27);
    for last_pause in [97, 98, 99] {
        let first_pause = random.u32(1..90);
        let delay = format!(
            "gte(N,{first_pause})*{}+gte(N,{last_pause})*{}",
            random.u32(1..40),
            random.u32(5..40)
        );
        dir.ffmpeg(&format!(
            "{NUMBERED} -an -vf setpts='(N+{delay})/25/TB' -fps_mode vfr -bf 0 a.mkv"
        ));
        for output in ["b.mp4", "b.mov --end 60", "b.mkv --end 60", "b.ts", "b.flv"] {
            dir.run(&format!("filter a.mkv {output} --overwrite"))
                .succeeded();
            let name = output.split(' ').next().unwrap();
            assert_eq!(times(&dir, name), times(&dir, "a.mkv"), "{output}, {delay}");
        }
    }
}

#[test]
fn a_rate_that_matroska_rounds_is_exact_again_in_mp4() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=96x64:r=30000/1001:d=2 a.mkv");
    dir.run("filter a.mkv b.mp4").without_warnings();
    let probe = dir.probe("b.mp4");
    assert_eq!(probe.video("time_base"), "1/30000");
    let frames = probe.each("frame", 0, "pts");
    assert!(
        (0..60)
            .map(|frame| [1001 * frame])
            .eq(frames.iter().map(|fields| [fields[0].as_i64().unwrap()]))
    );
}

#[test]
fn ogg_has_every_frame_whatever_their_number() {
    let dir = TestDir::new();
    for frames in 25..28 {
        dir.ffmpeg(&format!(
            "-f lavfi -i testsrc2=s=96x64,trim=end_frame={frames} {AUDIO} a.mp4"
        ));
        dir.run("filter a.mp4 b.ogv --mode none --overwrite")
            .succeeded();
        assert_eq!(dir.pixels("b.ogv", "gray").len(), frames * 96 * 64);
    }
}

#[test]
fn ogg_keeps_the_frames_that_do_not_change() {
    let dir = TestDir::new();
    for (size, format) in [
        ("32x32", "yuv420p"),
        ("96x64", "yuv420p"),
        ("200x150", "yuv422p"),
        ("1920x1080", "yuv444p"),
    ] {
        dir.ffmpeg(&format!(
            "-f lavfi -i color=s={size}:d=0.24,drawbox=c=white:t=fill:enable='gte(n,3)' -pix_fmt {format} -c:v ffv1 a.mkv"
        ));
        dir.run("filter a.mkv b.ogv --mode none --overwrite")
            .succeeded();
        assert_eq!(times(&dir, "b.ogv"), [0, 40, 80, 120, 160, 200], "{size}");
        let greys = dir.ffmpeg("-i b.ogv -s 1x1 -pix_fmt gray -f rawvideo -");
        assert_eq!(
            Vec::from_iter(greys.iter().map(|grey| grey / 128)),
            [0, 0, 0, 1, 1, 1],
            "{size}"
        );
    }
}

#[test]
fn a_transport_stream_without_a_clock_reference_keeps_its_speed() {
    const HAS_ADAPTATION: u8 = 0x20;
    const HAS_CLOCK: u8 = 0x10;
    let dir = TestDir::new();
    let mut stream = dir.ffmpeg("-f lavfi -i testsrc2=s=96x64:r=50:d=1 -c:v libx265 -x265-params log-level=none:vui-timing-info=0 -f mpegts -");
    for packet in stream.chunks_mut(188) {
        if packet[3] & HAS_ADAPTATION != 0 && packet[4] > 0 && packet[5] & HAS_CLOCK != 0 {
            packet[5] ^= HAS_CLOCK;
            packet[6..12].fill(0xff);
        }
    }
    dir.write("a.ts", stream);
    dir.run("filter a.ts b.mp4 --encoder h264").succeeded();
    assert_eq!(times(&dir, "b.mp4"), Vec::from_iter((0..1000).step_by(20)));
}

/// An H.264 unit from fields such as "u8=77" or "ue=3". "pcm=90" is a macroblock of that grey.
fn unit(header: u8, fields: &str) -> Vec<u8> {
    let mut bits = String::new();
    for field in fields.split_whitespace() {
        let (kind, value) = field.split_once('=').unwrap();
        let value: u32 = value.parse().unwrap();
        bits += &match kind {
            "ue" => format!("{:01$b}", value + 1, 2 * (value + 1).ilog2() as usize + 1),
            "pcm" => {
                "0".repeat(bits.len().wrapping_neg() % 8)
                    + &format!("{value:08b}").repeat(256)
                    + &"10000000".repeat(128)
            }
            _ => format!("{:01$b}", value, kind[1..].parse().unwrap()),
        };
    }
    bits += "10000000";
    let bytes = bits
        .as_bytes()
        .chunks_exact(8)
        .map(|byte| u8::from_str_radix(str::from_utf8(byte).unwrap(), 2).unwrap());
    [0, 0, 0, 1, header].into_iter().chain(bytes).collect()
}

/// Camcorders code the two fields of a frame apart, and give them one timestamp.
#[test]
fn interlaced_avchd_has_every_frame() {
    const FRAMES: u64 = 13;
    // Main profile, 32x32 in fields, with 8 bits for the frame number and the picture order.
    let sequence = unit(
        0x67,
        "u8=77 u8=0 u8=30 ue=0 ue=4 ue=0 ue=4 ue=2 u1=0 ue=1 ue=0 u4=2 \
        u1=1 u8=0 u2=3 ue=0 ue=0 ue=10 ue=10 ue=1 ue=3",
    );
    let picture = unit(
        0x68,
        "ue=0 ue=0 u2=0 ue=0 ue=0 ue=0 u3=0 ue=0 ue=0 ue=0 u3=0",
    );
    let dir = TestDir::new();
    gst::init().unwrap();
    let description = "appsrc name=source format=time caps=video/x-h264,stream-format=byte-stream,alignment=au \
        ! mpegtsmux m2ts-mode=true ! filesink name=sink";
    let pipeline: gst::Pipeline = gst::parse::launch(description).unwrap().downcast().unwrap();
    pipeline
        .by_name("sink")
        .unwrap()
        .set_property("location", dir.path("a.mts").to_str());
    let source: gst_app::AppSrc = pipeline.by_name("source").unwrap().downcast().unwrap();
    pipeline.set_state(gst::State::Playing).unwrap();
    for coded in 0..FRAMES {
        // Each odd frame is a B-frame, and is coded after the next.
        let shown = if coded == 0 { 0 } else { ((coded - 1) ^ 1) + 1 };
        let number = coded / 2 + u64::from(coded > 0);
        let mut data = Vec::new();
        for bottom in 0..2 {
            let place = format!("ue=0 u8={number} u1=1 u1={bottom}");
            let order = 2 * shown + bottom;
            let blocks = format!("ue=25 pcm={} ", 40 + 10 * shown).repeat(2);
            data.extend(unit(0x09, "u3=7"));
            data.extend(match order {
                0 => [
                    &sequence[..],
                    &picture,
                    &unit(
                        0x65,
                        &format!("ue=0 ue=7 {place} ue=0 u8=0 u2=0 ue=0 {blocks}"),
                    ),
                ]
                .concat(),
                _ if shown % 2 == 0 => unit(
                    0x61,
                    &format!("ue=0 ue=7 {place} u8={order} u1=0 ue=0 {blocks}"),
                ),
                _ => unit(
                    0x01,
                    &format!("ue=0 ue=6 {place} u8={order} u4=8 ue=0 ue=2"),
                ),
            });
        }
        let mut buffer = gst::Buffer::from_slice(data);
        buffer
            .make_mut()
            .set_pts(gst::ClockTime::from_mseconds(40 * shown + 40));
        buffer
            .make_mut()
            .set_dts(gst::ClockTime::from_mseconds(40 * coded));
        source.push_buffer(buffer).unwrap();
    }
    source.end_of_stream().unwrap();
    let bus = pipeline.bus().unwrap();
    bus.timed_pop_filtered(gst::ClockTime::from_seconds(60), &[gst::MessageType::Eos])
        .unwrap();
    pipeline.set_state(gst::State::Null).unwrap();

    dir.run("filter a.mts b.mp4 --mode none").succeeded();
    assert_eq!(
        times(&dir, "b.mp4"),
        Vec::from_iter((0..FRAMES as i64).map(|frame| 40 * frame))
    );
    let pixels = dir.pixels("b.mp4", "yuv420p");
    let greys = pixels.chunks(32 * 48).map(|frame| (frame[500] - 35) / 10);
    assert_eq!(Vec::from_iter(greys), Vec::from_iter(0..FRAMES as u8));
}

#[test]
fn a_frame_that_is_held_across_an_end_of_a_cut_is_shown_there() {
    let dir = TestDir::new();
    let duration = |file: &str| {
        dir.probe(file).0["format"]["duration"]
            .as_str()
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    // Frame 24 is shown from 0.96 s to 3 s.
    dir.ffmpeg(&format!(
        "{NUMBERED} -an -vf select=not(between(n\\,25\\,74)) -fps_mode vfr -g 10 a.mkv"
    ));
    dir.ffmpeg("-i a.mkv -c copy a.mp4");
    for (input, output) in [("a.mp4", "b.mp4"), ("a.mkv", "b.mkv"), ("a.mkv", "b.gif")] {
        for (cut, numbers, seconds) in [
            ("--start 0.88 --end 2.48", &[22, 23, 24][..], 1.6),
            ("--start 2 --end 3.08", &[24, 75, 76], 1.08),
            ("--start 1.5 --end 2.5", &[24], 1.0),
            ("--start 2.95 --end 3.08", &[75, 76], 0.08),
        ] {
            dir.run(&format!(
                "filter {input} {output} --mode none --overwrite {cut}"
            ))
            .succeeded();
            assert_eq!(dir.numbers(output), numbers, "{output} {cut}");
            let length = if output == "b.gif" {
                let frames = dir.probe(output).each("packet", 0, "duration");
                frames
                    .iter()
                    .map(|fields| fields[0].as_f64().unwrap() / 100.0)
                    .sum()
            } else {
                duration(output)
            };
            assert!((length - seconds).abs() < 0.045, "{output} {cut}: {length}");
        }
    }
    dir.run("filter a.mkv b.avi --mode none --start 1.5 --end 2.5")
        .succeeded();
    assert_eq!(dir.numbers("b.avi"), [24; 25]);
    dir.run("filter a.mp4 b.png --mode none --start 2")
        .succeeded();
    assert_eq!(dir.numbers("b.png"), [24]);

    dir.ffmpeg("-f lavfi -i color=0x404040:s=96x64:r=1/2:d=4 dark.mkv");
    for times in ["0-0.1", "0.9-1.1"] {
        let timed = FILL.replace(",24,8", &format!(",24,8@{times}"));
        dir.run(&format!(
            "filter dark.mkv c.png --overwrite --start 1 {timed}"
        ))
        .succeeded();
        assert_filled(&dir, "c.png", 96);
    }
    dir.run("filter dark.mkv d.png --start 1 --mask a.mkv")
        .succeeded();
}

#[test]
fn a_cut_of_one_frame_can_be_written_in_every_container() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{NUMBERED} a.mp4"));
    for extension in ["mp4", "mkv", "webm", "avi", "ts", "flv", "mxf"] {
        let output = format!("b.{extension}");
        dir.run(&format!("filter a.mp4 {output} --start 1 --end 1.04"))
            .succeeded();
        dir.run(&format!("filter {output} c.y4m --mode none --overwrite"))
            .succeeded();
        assert_eq!(dir.numbers("c.y4m"), [25], "{output}");
    }
}
