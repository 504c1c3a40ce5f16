//! Long runs, each in a process of its own, which must not grow.

use std::ffi::OsString;
use std::{env, fs};

use gst::prelude::*;
use gst::{SeekFlags, State};

use crate::support::{
    EFFECTS, FRAME_TIME, Picture, Rig, Stats, Witness, alone, at_both_depths, wait_until,
};

const MEGABYTE: usize = 1_000_000;

#[derive(Debug)]
struct Usage {
    resident: usize,
    descriptors: usize,
    threads: usize,
}

impl Usage {
    fn now() -> Self {
        // Otherwise GLib keeps a varying number of threads for later.
        glib::ThreadPool::set_max_unused_threads(Some(0));
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let number = |name| {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            line?.split_whitespace().next()?.parse::<usize>().ok()
        };
        Self {
            resident: number("VmRSS:").unwrap() * 1024,
            descriptors: fs::read_dir("/proc/self/fd").unwrap().count(),
            threads: number("Threads:").unwrap(),
        }
    }

    fn assert_flat(&self) {
        // A thread that was told to end takes a moment.
        wait_until(|| Self::now().threads <= self.threads);
        let now = Self::now();
        println!("{self:?} after the warm-up, {now:?} at the end");
        assert!(now.resident < self.resident + 10 * MEGABYTE);
        assert!(now.descriptors <= self.descriptors);
    }
}

/// Otherwise glibc may give a later thread an arena of its own, which is no leak.
fn one_arena() -> Vec<(&'static str, OsString)> {
    vec![("MALLOC_ARENA_MAX", "1".into())]
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// One thing that an application might do next.
fn disturb(video: &Witness, rng: &mut fastrand::Rng) {
    let caps = |name, caps: String| {
        (video.named(name)).set_property("caps", caps.parse::<gst::Caps>().unwrap());
    };
    let seek = |rate, start| {
        let span = [start, start + 1_000_000].map(|number| FRAME_TIME * number);
        video.seek(rate, SeekFlags::ACCURATE, span);
        video.settle();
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
        25..40 => video.go(State::Paused),
        // GStreamer reports new caps that meet a stopping pad as not negotiated.
        40 => {
            video.wait_for_frames(10);
            video.go(rng.choice([State::Ready, State::Null]).unwrap());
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
        // Each list has a format that holds each input's samples as they are.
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

/// `STRESS_FRAMES` and `STRESS_SEED` make it longer, or different.
#[test]
fn every_frame_is_right_under_a_mix_of_seeks_states_caps_and_properties() {
    alone(one_arena(), || {
        let (frames, seed) = (setting("STRESS_FRAMES", 3000), setting("STRESS_SEED", 1));
        let mut rng = fastrand::Rng::with_seed(seed);
        let video = Witness::new(
            "videotestsrc horizontal-speed=3 ! capsfilter name=input caps-change-mode=delayed \
               caps=video/x-raw,format=I420,width=32,height=24,framerate=25/1 \
             ! rustpostfx name=fx ! capsfilter name=output caps-change-mode=delayed ! fakesink",
            "",
        );
        let mut run_until = |frames| {
            video.go(State::Playing);
            while video.frames() < frames {
                disturb(&video, &mut rng);
                video.go(State::Playing);
                video.wait_for_frames(rng.u64(..12));
            }
            video.go(State::Paused);
        };
        run_until((frames / 10).max(2000).min(frames));
        let before = Usage::now();
        run_until(frames);
        println!("{} frames", video.frames());
        before.assert_flat();
    });
}

#[test]
fn a_stopped_element_is_freed() {
    at_both_depths(|depth| {
        let mut rig = Rig::flowing(depth, false);
        (1..4).for_each(|number| rig.send(number).unwrap());
        let element = rig.element.downgrade();
        drop(rig);
        wait_until(|| element.upgrade().is_none());
    });
}

#[test]
fn twenty_thousand_frames_leave_nothing_behind() {
    alone(one_arena(), || {
        at_both_depths(|depth| {
            let picture = Picture::scene("GRAY8", (8, 8), 1);
            let mut rig = Rig::new(&format!("{depth} mode=mean2"), &picture.caps);
            let (reused, first) = (picture.to_buffer(), rig.filter(&picture));
            let mut run = |rounds| {
                for _ in 0..rounds {
                    for input in [
                        reused.clone(),
                        reused.clone(),
                        picture.to_buffer(),
                        reused.clone(),
                    ] {
                        rig.harness.push(input).unwrap();
                    }
                    for _ in 0..4 {
                        let output =
                            Picture::from_buffer(&picture.caps, &rig.harness.pull().unwrap());
                        assert_eq!(output.components, first.components);
                    }
                }
                Usage::now()
            };
            let before = run(100);
            run(4900);
            before.assert_flat();
        });
    });
}

#[test]
fn two_hundred_starts_leave_nothing_behind() {
    alone(one_arena(), || {
        let video = Witness::new(
            "videotestsrc num-buffers=4 ! video/x-raw,format=NV12,width=32,height=24 \
             ! rustpostfx name=fx ! fakesink",
            "",
        );
        let cycle = |number: u32| {
            video.set(&format!("frames-in-flight={}", 1 + number % 2 * 2));
            video.play_to_end();
            assert_eq!(Stats::of(&video.element).frames, 4);
            video.go(State::Null);
        };
        (0..20).for_each(cycle);
        let before = Usage::now();
        (20..200).for_each(cycle);
        before.assert_flat();
    });
}

#[test]
fn the_memory_of_an_earlier_size_is_freed() {
    // Otherwise glibc keeps freed frames for later, once it has seen their size.
    alone(vec![("MALLOC_MMAP_THRESHOLD_", "131072".into())], || {
        at_both_depths(|depth| {
            let small = Picture::scene("RGBA", (64, 48), 1);
            let large = Picture::scene("NV12", (1281, 721), 2);
            let mut rig = Rig::new(depth, &small.caps);
            let mut round = || {
                for picture in [&large, &small] {
                    rig.harness.set_src_caps(picture.caps.clone());
                    let input = picture.to_buffer();
                    (0..3).for_each(|_| _ = rig.harness.push(input.clone()).unwrap());
                    (0..3).for_each(|_| _ = rig.harness.pull().unwrap());
                }
            };
            round();
            let before = Usage::now();
            (0..6).for_each(|_| round());
            before.assert_flat();
        });
    });
}
