//! A driver that fails gives one error, no wrong frame, and a pipeline that can start again.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{mem, thread};

use faulty_driver::{Fault, driver};
use gst::prelude::*;

use crate::support::{
    Picture, Rig, Stats, Witness, alone, assert_matches, at_both_depths, file_buffer, numbered,
};

/// Runs `body` at both depths, in a process whose driver fails on demand. Returns what it printed.
pub fn with_faulty_driver(body: fn(&str)) -> String {
    let folder = tempfile::tempdir().unwrap();
    let variables = faulty_driver::install(folder.path()).unwrap();
    alone(variables, || at_both_depths(body))
}

/// Strikes a playing pipeline, and restarts it.
fn strike(depth: &str, fault: Fault, cause: &str) {
    for way in ["zero-copy=true", "zero-copy=false"] {
        let video = Witness::new(
            "videotestsrc horizontal-speed=3 ! video/x-raw,format=NV12,width=64,height=48 \
             ! rustpostfx name=fx ! fakesink",
            &format!("{depth} {way}"),
        );
        video.go(gst::State::Playing);
        video.wait_for_frames(10);
        let errors = video.errors_after(|| driver().fault = fault);
        assert!(
            matches!(&errors[..], [only] if only.contains(cause)),
            "{errors:?}"
        );

        driver().fault = Fault::None;
        video.go(gst::State::Playing);
        video.wait_for_frames(10);
    }
}

#[test]
fn a_device_that_is_lost_before_its_work_is_an_error() {
    with_faulty_driver(|depth| {
        strike(depth, Fault::Lost, "The GPU was lost");
        assert!(driver().imports.is_empty());
    });
}

#[test]
fn a_device_that_is_lost_during_its_work_is_an_error() {
    with_faulty_driver(|depth| {
        strike(depth, Fault::LostWhileBusy, "The GPU was lost");
        assert!(driver().imports.is_empty());
    });
}

#[test]
fn a_gpu_that_does_not_answer_is_an_error() {
    let log = with_faulty_driver(|depth| strike(depth, Fault::Hung, "within 60 seconds"));
    assert!(!log.contains("panicked"), "{log}");
}

#[test]
fn a_fault_reaches_the_bus_though_no_frame_follows() {
    with_faulty_driver(|depth| {
        let mut rig = Rig::flowing(depth, false);
        driver().fault = Fault::LostWhileBusy;
        let flow = rig.send(1);
        rig.drain();
        assert_eq!(rig.errors().len(), 1);
        assert_eq!(flow.and_then(|()| rig.send(2)), Err(gst::FlowError::Error));
        assert!(rig.errors().is_empty() && rig.harness.try_pull().is_none());
        drop(rig);
        driver().fault = Fault::None;
    });
}

#[test]
fn memory_may_run_out_at_any_allocation() {
    let log = with_faulty_driver(|depth| {
        // So large that its textures and buffers do not fit in the allocator's first block.
        let picture = Picture::scene("GRAY8", (2600, 1400), 1);
        let (input, settings) = (picture.to_buffer(), "mode=mean2 regions=<<9,9,999,999>>");
        for way in ["zero-copy=true", "zero-copy=false"] {
            let settings = format!("{depth} {way} {settings}");
            let first = Rig::new(&settings, &picture.caps).push(input.clone());
            let is_right = |output: gst::Buffer| {
                output.map_readable().unwrap() == first.map_readable().unwrap()
            };
            let suffices = |allocations| {
                let mut rig = Rig::new(&settings, &picture.caps);
                driver().fault = Fault::OutOfMemory(allocations);
                let flow = (0..3).try_for_each(|_| rig.harness.push(input.clone()).map(drop));
                rig.drain();
                driver().fault = Fault::None;
                assert!(std::iter::from_fn(|| rig.harness.try_pull()).all(is_right));
                match flow {
                    Ok(()) => assert!(rig.errors().is_empty()),
                    Err(_) => assert_eq!(rig.errors(), ["The GPU is out of memory."]),
                }
                rig.restart();
                assert!(is_right(rig.push(input.clone())));
                flow.is_ok()
            };
            assert!((0..40).position(suffices).unwrap() > 1);
        }
    });
    assert!(!log.contains("panicked"), "{log}");
}

#[test]
fn starting_without_memory_is_an_error() {
    let log = with_faulty_driver(|depth| {
        let video = Witness::new("videotestsrc ! rustpostfx name=fx ! fakesink", depth);
        driver().fault = Fault::OutOfMemory(0);
        let errors = video.errors_after(|| _ = video.pipeline.set_state(gst::State::Paused));
        assert!(
            matches!(&errors[..], [only] if only.contains("memory")),
            "{errors:?}"
        );
        driver().fault = Fault::None;
        video.go(gst::State::Paused);
    });
    assert!(!log.contains("panicked"), "{log}");
}

#[test]
fn the_driver_is_loaded_only_once() {
    with_faulty_driver(|depth| {
        drop(Rig::flowing(depth, false));
        assert_eq!(driver().instances_made, 1);
    });
}

#[test]
fn frames_are_staged_if_the_driver_refuses_to_import_them() {
    with_faulty_driver(|depth| {
        driver().fault = Fault::NoImports;
        let video = Witness::new(
            "videotestsrc num-buffers=9 ! video/x-raw,format=NV12,width=64,height=48 \
             ! rustpostfx name=fx ! fakesink",
            depth,
        );
        video.play_to_end();
        let stats = Stats::of(&video.element);
        assert_eq!(
            (stats.frames, stats.zero_copy_in + stats.zero_copy_out),
            (9, 0)
        );
    });
}

static FREED: AtomicU32 = AtomicU32::new(0);
static FREED_WHILE_IMPORTED: AtomicU32 = AtomicU32::new(0);

/// A frame that is long enough for its middle page to be its own.
struct Watched(Vec<u8>);

impl Watched {
    fn buffer(picture: &Picture) -> gst::Buffer {
        gst::Buffer::from_slice(Self(picture.to_buffer().map_readable().unwrap().to_vec()))
    }
}

impl AsRef<[u8]> for Watched {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let middle = self.0.as_ptr().addr() + self.0.len() / 2;
        let is_imported = driver()
            .imports
            .values()
            .any(|pages| pages.contains(&middle));
        FREED_WHILE_IMPORTED.fetch_add(is_imported.into(), Relaxed);
        FREED.fetch_add(1, Relaxed);
    }
}

#[test]
fn an_import_ends_before_its_memory_is_freed_by_anyone() {
    with_faulty_driver(|depth| {
        let picture = Picture::scene("RGBA", (64, 64), 1);
        let mut rig = Rig::new(depth, &picture.caps);
        let (mut rng, mut kept) = (fastrand::Rng::with_seed(1), Vec::new());
        let mut input = Watched::buffer(&picture);
        let mut made = 1;
        for _ in 0..300 {
            rig.harness.push(input.clone()).unwrap();
            let mut replace = || {
                made += 1;
                mem::replace(&mut input, Watched::buffer(&picture))
            };
            match rng.u8(..12) {
                0 => drop(replace()),
                1 => {
                    let old = replace();
                    kept.push(thread::spawn(move || drop(old)));
                }
                2 => rig.flush(),
                3 => rig
                    .harness
                    .set_sink_caps_str(["video/x-raw", "video/x-raw,format=BGRA"][rng.usize(..2)]),
                _ => {}
            }
        }
        rig.drain();
        assert!(Stats::of(&rig.element).zero_copy_in > 100);
        let outputs = Vec::from_iter(std::iter::from_fn(|| rig.harness.try_pull()));
        drop(rig);
        assert!(driver().imports.is_empty() && !outputs.is_empty());

        drop(input);
        kept.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(
            (FREED.swap(0, Relaxed), FREED_WHILE_IMPORTED.load(Relaxed)),
            (made, 0)
        );
    });
}

#[test]
fn the_import_of_a_live_output_ends_when_downstream_frees_it() {
    with_faulty_driver(|depth| {
        let mut rig = Rig::flowing(depth, true);
        for number in 1..6 {
            rig.send(number).unwrap();
            rig.drain();
            let mut output = rig.expect_frame(number);
            let address = output.map_readable().unwrap().as_ptr().addr();
            let is_imported = || {
                driver()
                    .imports
                    .values()
                    .any(|pages| pages.start == address)
            };
            assert!(is_imported());
            output.get_mut().unwrap().remove_all_memory();
            assert!(!is_imported());
        }
    });
}

#[test]
fn memory_is_kept_while_a_failed_gpu_may_still_reach_it() {
    with_faulty_driver(|depth| {
        for (fault, freed_at_last) in [(Fault::LostWhileBusy, 1), (Fault::Hung, 0)] {
            let picture = Picture::scene("RGBA", (64, 64), 1);
            let (mut rig, input) = (Rig::new(depth, &picture.caps), Watched::buffer(&picture));
            rig.push(input.clone());
            driver().fault = fault;
            let _ = rig.harness.push(input);
            rig.drain();
            assert_eq!((rig.errors().len(), FREED.load(Relaxed)), (1, 0));
            drop(rig);
            assert_eq!(FREED.swap(0, Relaxed), freed_at_last);
            assert_eq!(FREED_WHILE_IMPORTED.load(Relaxed), 0);
            driver().fault = Fault::None;
        }
    });
}

#[test]
fn memory_that_may_move_is_copied_and_given_back_at_once() {
    let mut rig = Rig::flowing("frames-in-flight=3", false);
    let (picture, pixels) = numbered(1);
    let mut file = tempfile::tempfile().unwrap();
    std::io::Write::write_all(&mut file, &pixels.map_readable().unwrap()).unwrap();
    let (input, dam) = (file_buffer(file, pixels.size()), rig.dam());
    for _ in 0..2 {
        rig.harness.push(input.clone()).unwrap();
        assert!(input.is_writable());
    }
    drop(dam);
    for _ in 0..2 {
        let output = rig.harness.pull().unwrap();
        assert_matches("", &picture, &Picture::from_buffer(&picture.caps, &output));
    }
}

#[test]
fn intels_driver_gets_no_read_only_memory() {
    with_faulty_driver(|depth| {
        driver().vendor = Some(0x8086);
        let picture = Picture::scene("RGBA", (64, 64), 1);
        let read_only = Watched::buffer(&picture);
        let part = gst::Buffer::from_iter([read_only.peek_memory(0).share(..)]);
        for (input, imported) in [(read_only, 0), (part, 0), (picture.to_buffer(), 2)] {
            let mut rig = Rig::new(depth, &picture.caps);
            for _ in 0..3 {
                let output = rig.push(input.clone());
                assert_matches("", &picture, &Picture::from_buffer(&picture.caps, &output));
            }
            let stats = Stats::of(&rig.element);
            assert_eq!((stats.zero_copy_in, stats.zero_copy_out), (imported, 3));
        }
    });
}

#[test]
fn few_imports_are_live_however_many_buffers_are() {
    with_faulty_driver(|depth| {
        let picture = Picture::scene("GRAY8", (16, 16), 1);
        let mut rig = Rig::new(depth, &picture.caps);
        let inputs = Vec::from_iter((0..60).map(|_| picture.to_buffer()));
        let outputs =
            Vec::from_iter((inputs.iter().cycle().take(180)).map(|b| rig.push(b.clone())));
        assert_eq!(driver().imports.len(), 2 * 24);
        assert_eq!(Stats::of(&rig.element).zero_copy_in, 2 * 24);
        for output in &outputs {
            assert_matches("", &picture, &Picture::from_buffer(&picture.caps, output));
        }

        // Those that no longer come make room for one that does.
        for _ in 0..300 {
            rig.push(inputs[59].clone());
        }
        assert!(driver().imports.len() <= 3, "{:?}", driver().imports.len());
        assert!(Stats::of(&rig.element).zero_copy_in > 2 * 24);
    });
}
