//! Long runs that must not leak memory, file descriptors or threads.

use std::ffi::OsString;
use std::{env, fs};

use gst::prelude::*;
use gst::{SeekFlags, State};

use crate::support::{
    CheckedPipeline, EFFECTS, FRAME_TIME, Fixture, Frame, Stats, assert_matches,
    at_both_queue_depths, in_subprocess, wait_until,
};

const MEGABYTE: usize = 1_000_000;

#[derive(Debug)]
struct Usage {
    resident: usize,
    /// The part of the heap that is in use.
    allocated: usize,
    descriptors: usize,
    threads: usize,
}

impl Usage {
    fn now() -> Self {
        // GLib would otherwise keep a varying number of idle threads.
        glib::ThreadPool::set_max_unused_threads(Some(0));
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let number = |name| {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            line?.split_whitespace().next()?.parse::<usize>().ok()
        };
        // SAFETY: it only reads the allocator's counters.
        let heap = unsafe { libc::mallinfo2() };
        Self {
            resident: number("VmRSS:").unwrap() * 1024,
            allocated: heap.uordblks + heap.hblkhd,
            descriptors: fs::read_dir("/proc/self/fd").unwrap().count(),
            threads: number("Threads:").unwrap(),
        }
    }

    /// Checks that threads and descriptors have not grown in number, and returns the usage now.
    fn assert_no_new_handles(&self) -> Self {
        // A thread that was told to stop may not have exited yet, or freed the element that it holds.
        wait_until(|| Self::now().threads <= self.threads);
        wait_until(|| Self::now().descriptors <= self.descriptors);
        let now = Self::now();
        println!("{self:?} after the warm-up, {now:?} at the end");
        now
    }

    fn assert_no_growth(&self) {
        assert!(self.assert_no_new_handles().resident < self.resident + 10 * MEGABYTE);
    }
}

/// Limits glibc to one malloc arena, because a new thread's arena would look like a leak.
fn one_arena() -> Vec<(&'static str, OsString)> {
    vec![("MALLOC_ARENA_MAX", "1".into())]
}

fn env_number(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Does one random thing that an application might: a seek, or a change of state, caps or property.
fn random_action(video: &CheckedPipeline, rng: &mut fastrand::Rng) {
    let caps = |name, caps: String| {
        (video.by_name(name)).set_property("caps", caps.parse::<gst::Caps>().unwrap());
    };
    let seek = |rate, start| {
        let span = [start, start + 1_000_000].map(|number| FRAME_TIME * number);
        video.seek(rate, SeekFlags::ACCURATE, span);
        video.wait_for_preroll();
    };
    match rng.u8(..100) {
        0..20 => seek(rng.choice([1.0, 3.0]).unwrap(), rng.u64(..10_000)),
        // The source ends its stream if its caps change while it runs in reverse.
        20..25 => {
            video.wait_for_frames(10);
            seek(-1.0, rng.u64(..10_000));
            video.wait_for_frames(rng.u64(..12));
            seek(1.0, 0);
        }
        25..40 => video.set_state(State::Paused),
        // Pending caps must settle first: caps that reach a stopping pad give a not-negotiated
        // error.
        40 => {
            video.wait_for_frames(10);
            video.set_state(rng.choice([State::Ready, State::Null]).unwrap());
        }
        41..55 => {
            let format = rng
                .choice(["I420", "RGBA", "GRAY8", "YUY2", "GBR"])
                .unwrap();
            let (width, height) = (rng.u8(1..32) * 2, rng.u8(1..40));
            let size = format!("width={width},height={height}");
            caps(
                "input",
                format!("video/x-raw,format={format},{size},framerate=25/1"),
            );
        }
        // Both output caps offer a lossless format for every input, so the reference still applies.
        55..62 => caps("output", "video/x-raw".into()),
        62..68 => caps(
            "output",
            "video/x-raw,format={NV12,BGRA,GRAY8,UYVY,RGB}".into(),
        ),
        68..85 => video.set(rng.choice(EFFECTS).unwrap()),
        85..88 => video.set("mode=none"),
        88..92 => video.set(rng.choice(["regions=<>", "regions=<<3,2,20,11>>"]).unwrap()),
        92..96 => video.set(&format!("zero-copy={}", rng.bool())),
        _ => video.set(&format!("frames-in-flight={}", rng.u8(..=8))),
    }
}

/// The variables `STRESS_FRAMES` and `STRESS_SEED` set the run's length and its random seed.
#[test]
fn every_frame_is_right_under_a_mix_of_seeks_states_caps_and_properties() {
    in_subprocess(one_arena(), || {
        let (frames, seed) = (
            env_number("STRESS_FRAMES", 3000),
            env_number("STRESS_SEED", 1),
        );
        let mut rng = fastrand::Rng::with_seed(seed);
        let video = CheckedPipeline::new(
            "videotestsrc horizontal-speed=3 ! capsfilter name=input caps-change-mode=delayed \
               caps=video/x-raw,format=I420,width=32,height=24,framerate=25/1 \
             ! rustpostfx name=fx ! capsfilter name=output caps-change-mode=delayed ! fakesink",
            "",
        );
        let mut run_until = |frames| {
            video.set_state(State::Playing);
            while video.frames() < frames {
                random_action(&video, &mut rng);
                video.set_state(State::Playing);
                video.wait_for_frames(rng.u64(..12));
            }
            // Pending caps must settle before the pads stop.
            video.wait_for_frames(10);
            video.set_state(State::Null);
        };
        run_until((frames / 10).max(2000).min(frames));
        let before = Usage::now();
        run_until(frames);
        println!("{} frames", video.frames());
        // An open device keeps the pipelines that it has compiled, which take up to 100 MB on Mesa's
        // software driver. Resident memory stays at their peak, and that depends on the restarts.
        let after = before.assert_no_new_handles();
        assert!(after.allocated < before.allocated + 2 * MEGABYTE);
    });
}

#[test]
fn a_stopped_element_is_freed() {
    at_both_queue_depths(|depth| {
        let mut fixture = Fixture::streaming(depth, false);
        (1..4).for_each(|number| fixture.send(number).unwrap());
        let element = fixture.element.downgrade();
        drop(fixture);
        wait_until(|| element.upgrade().is_none());
    });
}

#[test]
fn twenty_thousand_frames_leak_nothing() {
    in_subprocess(one_arena(), || {
        at_both_queue_depths(|depth| {
            let frame = Frame::pattern("GRAY8", (8, 8), 1);
            let mut fixture = Fixture::new(&format!("{depth} mode=mean2"), &frame.caps);
            let (reused, first) = (frame.to_buffer(), fixture.filter(&frame));
            assert_matches("mode=mean2", &frame, &first);
            let mut run = |rounds| {
                for _ in 0..rounds {
                    for input in [
                        reused.clone(),
                        reused.clone(),
                        frame.to_buffer(),
                        reused.clone(),
                    ] {
                        fixture.harness.push(input).unwrap();
                    }
                    for _ in 0..4 {
                        let output =
                            Frame::from_buffer(&frame.caps, &fixture.harness.pull().unwrap());
                        assert_eq!(output.components, first.components);
                    }
                }
                Usage::now()
            };
            let before = run(100);
            run(4900);
            before.assert_no_growth();
        });
    });
}

#[test]
fn two_hundred_starts_leak_nothing() {
    in_subprocess(one_arena(), || {
        let video = CheckedPipeline::new(
            "videotestsrc num-buffers=4 ! video/x-raw,format=NV12,width=32,height=24 \
             ! rustpostfx name=fx ! fakesink",
            "",
        );
        let cycle = |number: u32| {
            video.set(&format!("frames-in-flight={}", 1 + number % 2 * 2));
            video.play_to_end();
            assert_eq!(Stats::of(&video.element).frames, 4);
            video.set_state(State::Null);
        };
        (0..20).for_each(cycle);
        let before = Usage::now();
        (20..200).for_each(cycle);
        before.assert_no_growth();
    });
}

#[test]
#[cfg(feature = "gl")]
fn flushes_and_starts_with_gl_memory_leak_nothing() {
    use crate::support::gl::{Uploader, all_shared, gl_counts, gl_variables};
    in_subprocess([one_arena(), gl_variables()].concat(), || {
        let frame = Frame::pattern("NV12", (320, 240), 1);
        let input = Uploader::new().upload(&frame, frame.to_buffer());
        let cycle = |_| {
            let mut fixture = Fixture::in_gl_memory("mode=mean2 frames-in-flight=3", &frame);
            (0..3).for_each(|_| _ = fixture.push(input.clone()));
            assert_eq!(gl_counts(&fixture.element), all_shared(3));
            (0..3).for_each(|_| _ = fixture.harness.push(input.clone()).unwrap());
            fixture.flush();
        };
        // It keeps the device open.
        let _other = Fixture::new("", &frame.caps);
        (0..10).for_each(cycle);
        let before = Usage::now();
        (0..100).for_each(cycle);
        before.assert_no_growth();
    });
}

#[test]
fn the_memory_of_an_earlier_size_is_freed() {
    // With its default, dynamic threshold, glibc would keep freed frames for reuse.
    in_subprocess(vec![("MALLOC_MMAP_THRESHOLD_", "131072".into())], || {
        at_both_queue_depths(|depth| {
            let small = Frame::pattern("RGBA", (64, 48), 1);
            let large = Frame::pattern("NV12", (1281, 721), 2);
            let mut fixture = Fixture::new(depth, &small.caps);
            let mut round = || {
                for frame in [&large, &small] {
                    fixture.harness.set_src_caps(frame.caps.clone());
                    let input = frame.to_buffer();
                    (0..3).for_each(|_| _ = fixture.harness.push(input.clone()).unwrap());
                    (0..3).for_each(|_| _ = fixture.harness.pull().unwrap());
                }
            };
            round();
            let before = Usage::now();
            (0..6).for_each(|_| round());
            before.assert_no_growth();
        });
    });
}
