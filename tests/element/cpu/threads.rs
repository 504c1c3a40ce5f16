//! The CPU back end's threads and working memory.

use fastrand::Rng;

use crate::both::random::{regions, settings};
use crate::support::{EFFECTS, FORMATS, Fixture, Frame, LONG_CHAINS, in_subprocess};

/// Counts Rust's allocations, which include the engine's memory but not GStreamer's buffers.
#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

fn noise(format: &str, (width, height): (u32, u32), rng: &mut Rng) -> (gst::Caps, gst::Buffer) {
    let mut caps = Frame::pattern(format, (1, 1), 0).caps;
    caps.make_mut().set("width", width as i32);
    caps.make_mut().set("height", height as i32);
    let mut bytes = vec![0; gst_video::VideoInfo::from_caps(&caps).unwrap().size()];
    rng.fill(&mut bytes);
    (caps, gst::Buffer::from_slice(bytes))
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let size = (rng.u32(130..260), rng.u32(900..1300));
        let scan = ["progressive", "interleaved"][usize::from(rng.u8(..4) == 0)];
        let format = format!("{},interlace-mode={scan}", rng.choice(FORMATS).unwrap());
        let settings = format!("{} {}", settings(rng), regions(rng, size));
        let (caps, input) = noise(&format, size, rng);
        let [single, shared] = [1, rng.u32(2..8)].map(|threads| {
            Fixture::new(&format!("{settings} n-threads={threads}"), &caps).push(input.clone())
        });
        let is_same = single.map_readable().unwrap() == shared.map_readable().unwrap();
        assert!(is_same, "seed {seed}: {settings} on {caps}");
    }
}

/// The settings differ so much in cost that later frames often finish first.
#[test]
fn overlapping_frames_keep_their_order_and_their_own_settings() {
    for (seed, format) in (0..).zip(["NV12", "YUY2", "RGBA", "P010_10LE"]) {
        let rng = &mut Rng::with_seed(seed);
        let size = (322, 600);
        let mut frames = Vec::new();
        for _ in 0..12 {
            let settings = format!("radius=1 {}", rng.choice(EFFECTS).unwrap());
            frames.push((settings, noise(format, size, rng).1));
        }
        let (caps, _) = noise(format, size, rng);
        let run = |concurrency: &str| {
            let mut fixture = Fixture::new(concurrency, &caps);
            for (settings, input) in &frames {
                fixture.set(settings);
                fixture.harness.push(input.clone()).unwrap();
            }
            let pull = |_| {
                fixture
                    .harness
                    .pull()
                    .unwrap()
                    .map_readable()
                    .unwrap()
                    .to_vec()
            };
            Vec::from_iter(frames.iter().map(pull))
        };
        let in_turn = run("frames-in-flight=1 n-threads=1");
        for concurrency in [
            "frames-in-flight=3 n-threads=2",
            "frames-in-flight=8 n-threads=7",
        ] {
            assert!(run(concurrency) == in_turn, "{concurrency} on {format}");
        }
    }
}

#[test]
fn a_flush_lets_go_of_frames_that_are_still_being_filtered() {
    let rng = &mut Rng::with_seed(1);
    let (caps, small) = noise("GRAY8", (640, 480), rng);
    let mut fixture = Fixture::new("frames-in-flight=4 n-threads=2", &caps);
    fixture.push(small);
    fixture.set("mode=bilateral sigma=5");
    let inputs = [(); 3].map(|()| noise("GRAY8", (640, 480), rng).1);
    for input in &inputs {
        fixture.harness.push(input.clone()).unwrap();
    }
    fixture.flush();
    assert!(inputs.iter().all(|input| input.is_writable()));
}

#[test]
fn working_memory_is_at_most_four_frames() {
    in_subprocess(vec![], || {
        for format in ["NV12", "RGBA"] {
            let (caps, input) = noise(format, (1920, 1080), &mut Rng::with_seed(1));
            for settings in EFFECTS.iter().chain(LONG_CHAINS) {
                let mut fixture = Fixture::new(&format!("{settings} n-threads=16"), &caps);
                let before = HEAP.current_usage();
                HEAP.reset_peak_usage();
                fixture.push(input.clone());
                let frames = (HEAP.peak_usage() - before) as f64 / input.size() as f64;
                println!("{frames:.2} frames of {format} for {settings}");
                assert!(frames > 0.0 && frames <= 4.0);
            }
        }
    });
}
