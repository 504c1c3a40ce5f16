//! Transfers to and from the GPU: zero copy where possible, and never stale pixels.

use gst::prelude::*;

use crate::both::random;
use crate::support::{
    EFFECTS, FORMATS, Fixture, Frame, Stats, assert_matches, gst_tool, launch, play_to_end, run,
    run_command, with_timeout,
};

fn stats_of(before: &str, settings: &str) -> Stats {
    let video = run(&format!(
        "videotestsrc pattern=snow num-buffers=12 ! video/x-raw,format=NV12,width=130,height=70 \
         ! {before} ! rustpostfx name=fx {settings} ! queue ! fakesink"
    ))
    .unwrap();
    assert_eq!(video.outputs.len(), 12);
    for (input, output) in video.inputs.iter().zip(&video.outputs) {
        assert_matches(settings, input, output);
    }
    video.stats
}

#[test]
fn frames_from_the_offered_pool_are_never_copied() {
    let stats = stats_of("queue", "mode=sobel");
    assert_eq!(
        (stats.frames, stats.zero_copy_in, stats.zero_copy_out),
        (12, 12, 12)
    );
}

#[test]
fn frames_from_upstreams_own_pool_are_never_copied() {
    let stats = stats_of("identity drop-allocation=true", "mode=box");
    assert_eq!((stats.zero_copy_in, stats.zero_copy_out), (12, 12));
}

#[test]
fn zero_copy_can_be_turned_off() {
    let stats = stats_of("queue", "zero-copy=false");
    assert_eq!(
        (stats.frames, stats.zero_copy_in, stats.zero_copy_out),
        (12, 0, 0)
    );
}

#[test]
fn without_passthrough_a_frame_is_transferred_and_keeps_every_sample() {
    for format in FORMATS.iter().chain(&["I420,interlace-mode=interleaved"]) {
        let frame = Frame::pattern(format, (35, 19), 1);
        for no_op in ["mode=none", "sigma=0", "roi-type=face"] {
            let mut fixture = Fixture::new(no_op, &frame.caps);
            for (setting, processed) in [(false, 0), (true, 1), (false, 1)] {
                fixture.set(&format!("disable-passthrough={setting}"));
                let result = fixture.filter(&frame);
                assert_eq!(result.components, frame.components, "{format} {no_op}");
                assert_eq!(
                    Stats::of(&fixture.element).frames,
                    processed,
                    "{format} {no_op}"
                );
            }
        }
    }
}

fn assert_overlapping_frames_match(
    fixture: &mut Fixture,
    effect: &str,
    frames: &[(Frame, gst::Buffer)],
) {
    let block = fixture.block_src_pad();
    for (_, buffer) in frames {
        fixture.harness.push(buffer.clone()).unwrap();
    }
    drop(block);
    for (frame, _) in frames {
        let result = Frame::from_buffer(&frame.caps, &fixture.harness.pull().unwrap());
        assert_matches(effect, frame, &result);
    }
}

#[test]
fn imported_frames_of_any_layout_may_overlap() {
    (0..60).for_each(|seed| {
        with_timeout(&format!("seed {seed}"), move || {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let format = rng.choice(FORMATS).unwrap();
            let size = (rng.u32(1..150), rng.u32(1..40));
            let effect = format!(
                "{} {}",
                rng.choice(EFFECTS).unwrap(),
                random::regions(rng, size)
            );
            let frames = [0, 1, 2].map(|number| {
                let frame = Frame::pattern(format, size, 3 * seed + number);
                let buffer = frame.to_padded_buffer(random::padding(rng));
                (frame, buffer)
            });
            let caps = &frames[0].0.caps;
            let mut fixture = Fixture::new(
                &format!("frames-in-flight=4 disable-passthrough=true {effect}"),
                caps,
            );
            fixture.push(frames[0].1.clone());
            // Memory is imported from its second use on.
            for _ in 0..3 {
                assert_overlapping_frames_match(&mut fixture, &effect, &frames);
            }
        })
    });
}

#[test]
fn chroma_is_uploaded_again_after_an_effect_that_needed_none() {
    let sobel = "mode=sobel background-color=0xff204080";
    let effects = [sobel, "mode=box", sobel, "mode=sobel background-color=0"];
    for format in ["NV12", "YV12", "P010_10LE", "YUY2"] {
        for transfer in ["zero-copy=true", "zero-copy=false"] {
            let rng = &mut fastrand::Rng::with_seed(1);
            let frames = [0, 1, 2].map(|seed| {
                let frame = Frame::pattern(format, (45, 23), seed);
                let buffer = frame.to_padded_buffer(random::padding(rng));
                (frame, buffer)
            });
            let mut fixture = Fixture::new(
                &format!("frames-in-flight=4 {transfer} {sobel}"),
                &frames[0].0.caps,
            );
            for (_, buffer) in &frames {
                fixture.push(buffer.clone());
            }
            for effect in effects {
                fixture.set(effect);
                assert_overlapping_frames_match(&mut fixture, effect, &frames);
            }
        }
    }
}

/// Nothing that the element prepares for a reused buffer may outlive a change of settings.
#[test]
fn a_live_stream_of_reused_buffers_applies_every_change() {
    // This many regions make the GPU's mask buffer grow.
    let dots = (0..300).map(|n| format!("<{},{},1,1>", n * 7 % 40, n * 7 / 40 % 20));
    let dots = format!("regions=<{}>", Vec::from_iter(dots).join(","));
    let masks = [
        "regions=<>",
        "regions=<<3,2,9,9>>",
        "regions=<<20,5,9,9>>",
        &dots,
    ];
    for seed in 0..12 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let format = rng.choice(FORMATS).unwrap();
        let frames = [0, 1, 2].map(|number| {
            let frame = Frame::pattern(format, (40, 20), 3 * seed + number);
            let buffer = frame.to_padded_buffer(random::padding(rng));
            (frame, buffer)
        });
        let mut effect = "sigma=2";
        let mut mask = masks[1];
        let mut fixture = Fixture::new("", &frames[0].0.caps);
        fixture.harness.set_live(true);
        for _ in 0..60 {
            match rng.u8(..12) {
                0 => effect = rng.choice(["sigma=2", "sigma=0.7", "sigma=9"]).unwrap(),
                1 | 2 => mask = rng.choice(masks).unwrap(),
                _ => {}
            }
            let settings = format!("{effect} {mask}");
            fixture.set(&settings);
            let (frame, buffer) = rng.choice(&frames).unwrap();
            let result = Frame::from_buffer(&frame.caps, &fixture.push(buffer.clone()));
            assert_matches(&settings, frame, &result);
        }
    }
}

#[test]
fn the_time_of_each_pass_is_logged_on_request() {
    let pipeline = "videotestsrc num-buffers=3 ! rustpostfx sigma=2 zero-copy=false ! fakesink";
    let mut command = gst_tool("gst-launch-1.0", pipeline);
    command.env("GST_DEBUG", "rustpostfx-passes:6");
    let (code, log) = run_command(command);
    assert_eq!(code, Some(0), "{log}");
    let frames: Vec<&str> = (log
        .lines()
        .filter_map(|line| line.get(line.find("Upload ")?..)))
    .collect();
    assert_eq!(frames.len(), 3, "{log}");
    for frame in frames {
        let passes = frame
            .split(", ")
            .map(|pass| pass.split(' ').next().unwrap());
        let expected = ["Upload", "Separable+Write", "Download"];
        assert_eq!(Vec::from_iter(passes), expected);
    }
}

#[test]
fn memory_that_is_used_once_is_copied_even_at_a_known_address() {
    let caps = Frame::pattern("I420", (64, 48), 0).caps;
    let mut fixture = Fixture::new("", &caps);
    for seed in 0..20 {
        let frame = Frame::pattern("I420", (64, 48), seed);
        assert_matches("", &frame, &fixture.filter(&frame));
    }
    assert_eq!(Stats::of(&fixture.element).zero_copy_in, 0);
}

#[test]
fn new_pixels_in_imported_memory_are_seen() {
    let first = Frame::pattern("RGBA", (64, 48), 0);
    let mut buffer = first.to_buffer();
    let mut fixture = Fixture::new("", &first.caps);
    for seed in 0..6 {
        let frame = Frame::pattern("RGBA", (64, 48), seed);
        let pixels = frame.to_buffer().into_mapped_buffer_readable().unwrap();
        let reused = buffer.get_mut().expect("the element has released it");
        reused.copy_from_slice(0, &pixels).unwrap();
        let output = fixture.push(buffer.clone());
        assert_matches("", &frame, &Frame::from_buffer(&first.caps, &output));
    }
    assert_eq!(Stats::of(&fixture.element).zero_copy_in, 5);
}

#[test]
fn imported_memory_may_be_resized_past_its_import() {
    let frames = [1, 2].map(|seed| Frame::pattern("GRAY8", (128, 128), seed));
    let both = (frames.iter()).flat_map(|p| p.to_buffer().map_readable().unwrap().to_vec());
    let mut buffer = gst::Buffer::from_mut_slice(both.collect::<Vec<u8>>());
    let mut fixture = Fixture::new("", &frames[0].caps);
    for index in [0, 0, 1, 0] {
        let memory = buffer.get_mut().unwrap().peek_memory_mut(0).unwrap();
        memory.resize_maxsize(index * 16384..(index + 1) * 16384);
        let output = Frame::from_buffer(&frames[0].caps, &fixture.push(buffer.clone()));
        assert_matches("", &frames[index], &output);
    }
}

#[test]
fn upstream_is_offered_a_pool_and_video_meta() {
    let caps = Frame::pattern("NV12", (64, 48), 1).caps;
    let mut fixture = Fixture::new("", &caps);
    fixture.push(gst::Buffer::from_slice([0; 4608]));
    let mut query = gst::query::Allocation::new(Some(&caps), true);
    assert!(fixture.harness.srcpad().unwrap().peer_query(&mut query));
    assert!(
        query
            .find_allocation_meta::<gst_video::VideoMeta>()
            .is_some()
    );

    let pool = query.allocation_pools().next().unwrap().0.unwrap();
    pool.set_active(true).unwrap();
    let buffer = pool.acquire_buffer(None).unwrap();
    assert_eq!(buffer.map_readable().unwrap().as_ptr().addr() % 4096, 0);
    pool.set_active(false).unwrap();
}

#[test]
fn decoders_keep_their_strides_and_their_frames_are_not_copied() {
    // The last two decoders may output their own memory instead of the offered pool's.
    for (codec, uses_the_pool) in [
        ("x264enc speed-preset=ultrafast ! avdec_h264", true),
        ("theoraenc ! theoradec", true),
        ("jpegenc ! jpegdec", true),
        ("avenc_mpeg4 ! avdec_mpeg4", false),
        ("vp8enc deadline=1 ! vp8dec", false),
    ] {
        let pipeline = launch(&format!(
            "videotestsrc num-buffers=12 ! video/x-raw,format=I420,width=640,height=360 \
             ! {codec} ! rustpostfx name=fx sigma=1 ! fakesink"
        ));
        let element = pipeline.by_name("fx").unwrap();
        let (sizes, seen) = std::sync::mpsc::channel();
        let pad = element.static_pad("sink").unwrap();
        pad.add_probe(gst::PadProbeType::BUFFER, move |_, probe| {
            sizes.send(probe.buffer().unwrap().size()).unwrap();
            gst::PadProbeReturn::Ok
        });
        play_to_end(&pipeline).unwrap();
        let largest = seen.try_iter().max().unwrap();
        let tight = 640 * 360 * 3 / 2;
        assert!(largest < tight * 13 / 10, "{codec}: {largest}");
        let in_place = Stats::of(&element).zero_copy_in;
        assert!(in_place == 12 || !uses_the_pool, "{codec}: {in_place}");
    }
}
