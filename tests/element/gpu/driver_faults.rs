//! A driver that fails gives one error, no wrong frame, and a pipeline that can start again.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, thread};

use faulty_driver::{Fault, driver};
use gst::prelude::*;

use crate::support::{
    CheckedPipeline, Fixture, Frame, Stats, assert_matches, at_both_queue_depths, file_buffer,
    in_subprocess, numbered_frame,
};

/// Runs `body` at both queue depths, in a process whose driver fails on demand. Returns its output.
pub fn with_faulty_driver(body: fn(&str)) -> String {
    let folder = tempfile::tempdir().unwrap();
    let variables = faulty_driver::install(folder.path()).unwrap();
    in_subprocess(variables, || at_both_queue_depths(body))
}

/// Injects `fault` into a playing pipeline, expects one error with `cause`, and restarts it.
fn fail_and_restart(depth: &str, fault: Fault, cause: &str) {
    for transfer in ["zero-copy=true", "zero-copy=false"] {
        let video = CheckedPipeline::new(
            "videotestsrc horizontal-speed=3 ! video/x-raw,format=NV12,width=64,height=48 \
             ! rustpostfx name=fx ! fakesink",
            &format!("{depth} {transfer}"),
        );
        video.set_state(gst::State::Playing);
        video.wait_for_frames(10);
        let errors = video.errors_after(|| driver().fault = fault);
        assert!(
            matches!(&errors[..], [only] if only.contains(cause)),
            "{errors:?}"
        );

        driver().fault = Fault::None;
        video.set_state(gst::State::Playing);
        video.wait_for_frames(10);
    }
}

#[test]
fn a_device_lost_on_submission_is_an_error() {
    with_faulty_driver(|depth| {
        fail_and_restart(depth, Fault::Lost, "The GPU was lost");
        assert!(driver().imports.is_empty());
    });
}

#[test]
fn a_device_lost_during_a_wait_is_an_error() {
    with_faulty_driver(|depth| {
        fail_and_restart(depth, Fault::LostWhileBusy, "The GPU was lost");
        assert!(driver().imports.is_empty());
    });
}

#[test]
fn a_hung_gpu_is_an_error() {
    let log = with_faulty_driver(|depth| fail_and_restart(depth, Fault::Hung, "within 60 seconds"));
    assert!(!log.contains("panicked"), "{log}");
}

#[test]
fn a_fault_reaches_the_bus_though_no_frame_follows() {
    with_faulty_driver(|depth| {
        let mut fixture = Fixture::streaming(depth, false);
        driver().fault = Fault::LostWhileBusy;
        let flow = fixture.send(1);
        fixture.drain();
        assert_eq!(fixture.errors().len(), 1);
        assert_eq!(
            flow.and_then(|()| fixture.send(2)),
            Err(gst::FlowError::Error)
        );
        assert!(fixture.errors().is_empty() && fixture.harness.try_pull().is_none());
        drop(fixture);
        driver().fault = Fault::None;
    });
}

#[test]
fn memory_may_run_out_at_any_allocation() {
    let log = with_faulty_driver(|depth| {
        // The frame's textures and buffers are too large for the GPU allocator's first block.
        let frame = Frame::pattern("GRAY8", (2600, 1400), 1);
        let (input, settings) = (frame.to_buffer(), "mode=mean2 regions=<<9,9,999,999>>");
        for transfer in ["zero-copy=true", "zero-copy=false"] {
            let settings = format!("{depth} {transfer} {settings}");
            let first = Fixture::new(&settings, &frame.caps).push(input.clone());
            assert_matches(&settings, &frame, &Frame::from_buffer(&frame.caps, &first));
            let is_right = |output: gst::Buffer| {
                output.map_readable().unwrap() == first.map_readable().unwrap()
            };
            let suffices = |allocations| {
                let mut fixture = Fixture::new(&settings, &frame.caps);
                driver().fault = Fault::OutOfMemory(allocations);
                let flow = (0..3).try_for_each(|_| fixture.harness.push(input.clone()).map(drop));
                fixture.drain();
                driver().fault = Fault::None;
                assert!(std::iter::from_fn(|| fixture.harness.try_pull()).all(is_right));
                match flow {
                    Ok(()) => assert!(fixture.errors().is_empty()),
                    Err(_) => assert_eq!(fixture.errors(), ["The GPU is out of memory."]),
                }
                fixture.restart();
                assert!(is_right(fixture.push(input.clone())));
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
        let video = CheckedPipeline::new("videotestsrc ! rustpostfx name=fx ! fakesink", depth);
        driver().fault = Fault::OutOfMemory(0);
        let errors = video.errors_after(|| _ = video.bin.set_state(gst::State::Paused));
        assert!(
            matches!(&errors[..], [only] if only.contains("memory")),
            "{errors:?}"
        );
        driver().fault = Fault::None;
        video.set_state(gst::State::Paused);
    });
    assert!(!log.contains("panicked"), "{log}");
}

#[test]
fn the_driver_is_loaded_only_once() {
    with_faulty_driver(|depth| {
        drop(Fixture::streaming(depth, false));
        assert_eq!(driver().instances_made, 1);
    });
}

#[test]
fn frames_are_staged_if_the_driver_refuses_to_import_them() {
    with_faulty_driver(|depth| {
        driver().fault = Fault::NoImports;
        let video = CheckedPipeline::new(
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

/// Frame memory that counts when it is freed, and whether it was still imported then. It must be
/// long enough that no other allocation shares its middle page.
struct TrackedMemory(Vec<u8>);

impl TrackedMemory {
    fn buffer(frame: &Frame) -> gst::Buffer {
        gst::Buffer::from_slice(Self(frame.to_buffer().map_readable().unwrap().to_vec()))
    }
}

impl AsRef<[u8]> for TrackedMemory {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for TrackedMemory {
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
fn an_import_is_released_before_any_thread_frees_its_memory() {
    with_faulty_driver(|depth| {
        let frame = Frame::pattern("RGBA", (64, 64), 1);
        let mut fixture = Fixture::new(depth, &frame.caps);
        let (mut rng, mut kept) = (fastrand::Rng::with_seed(1), Vec::new());
        let mut input = TrackedMemory::buffer(&frame);
        let mut made = 1;
        for _ in 0..300 {
            fixture.harness.push(input.clone()).unwrap();
            let mut replace = || {
                made += 1;
                mem::replace(&mut input, TrackedMemory::buffer(&frame))
            };
            match rng.u8(..12) {
                0 => drop(replace()),
                1 => {
                    let old = replace();
                    kept.push(thread::spawn(move || drop(old)));
                }
                2 => fixture.flush(),
                3 => fixture
                    .harness
                    .set_sink_caps_str(["video/x-raw", "video/x-raw,format=BGRA"][rng.usize(..2)]),
                _ => {}
            }
        }
        fixture.drain();
        assert!(Stats::of(&fixture.element).zero_copy_in > 100);
        let outputs = Vec::from_iter(std::iter::from_fn(|| fixture.harness.try_pull()));
        drop(fixture);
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
fn the_import_of_a_live_output_is_released_when_downstream_frees_it() {
    with_faulty_driver(|depth| {
        let mut fixture = Fixture::streaming(depth, true);
        for number in 1..6 {
            fixture.send(number).unwrap();
            fixture.drain();
            let mut output = fixture.expect_frame(number);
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
fn memory_is_kept_while_a_failed_gpu_may_still_access_it() {
    with_faulty_driver(|depth| {
        for (fault, freed_at_last) in [(Fault::LostWhileBusy, 1), (Fault::Hung, 0)] {
            let frame = Frame::pattern("RGBA", (64, 64), 1);
            let (mut fixture, input) = (
                Fixture::new(depth, &frame.caps),
                TrackedMemory::buffer(&frame),
            );
            fixture.push(input.clone());
            driver().fault = fault;
            let _ = fixture.harness.push(input);
            fixture.drain();
            assert_eq!((fixture.errors().len(), FREED.load(Relaxed)), (1, 0));
            drop(fixture);
            assert_eq!(FREED.swap(0, Relaxed), freed_at_last);
            assert_eq!(FREED_WHILE_IMPORTED.load(Relaxed), 0);
            driver().fault = Fault::None;
        }
    });
}

#[test]
fn fd_memory_is_copied_and_released_at_once() {
    let mut fixture = Fixture::streaming("frames-in-flight=3", false);
    let (frame, pixels) = numbered_frame(1);
    let mut file = tempfile::tempfile().unwrap();
    std::io::Write::write_all(&mut file, &pixels.map_readable().unwrap()).unwrap();
    let (input, block) = (file_buffer(file, pixels.size()), fixture.block_src_pad());
    for _ in 0..2 {
        fixture.harness.push(input.clone()).unwrap();
        assert!(input.is_writable());
    }
    drop(block);
    for _ in 0..2 {
        let output = fixture.harness.pull().unwrap();
        assert_matches("", &frame, &Frame::from_buffer(&frame.caps, &output));
    }
}

#[test]
fn intels_driver_gets_no_read_only_memory() {
    with_faulty_driver(|depth| {
        driver().vendor = Some(0x8086);
        let frame = Frame::pattern("RGBA", (64, 64), 1);
        let read_only = TrackedMemory::buffer(&frame);
        let part = gst::Buffer::from_iter([read_only.peek_memory(0).share(..)]);
        for (input, imported) in [(read_only, 0), (part, 0), (frame.to_buffer(), 2)] {
            let mut fixture = Fixture::new(depth, &frame.caps);
            for _ in 0..3 {
                let output = fixture.push(input.clone());
                assert_matches("", &frame, &Frame::from_buffer(&frame.caps, &output));
            }
            let stats = Stats::of(&fixture.element);
            assert_eq!((stats.zero_copy_in, stats.zero_copy_out), (imported, 3));
        }
    });
}

#[test]
fn the_number_of_imports_is_bounded() {
    with_faulty_driver(|depth| {
        let frame = Frame::pattern("GRAY8", (16, 16), 1);
        let mut fixture = Fixture::new(depth, &frame.caps);
        let inputs = Vec::from_iter((0..60).map(|_| frame.to_buffer()));
        let outputs =
            Vec::from_iter((inputs.iter().cycle().take(180)).map(|b| fixture.push(b.clone())));
        assert_eq!(driver().imports.len(), 2 * 24);
        assert_eq!(Stats::of(&fixture.element).zero_copy_in, 2 * 24);
        for output in &outputs {
            assert_matches("", &frame, &Frame::from_buffer(&frame.caps, output));
        }

        // Imports of buffers that are no longer pushed are evicted for one that is.
        for _ in 0..300 {
            fixture.push(inputs[59].clone());
        }
        assert!(driver().imports.len() <= 3, "{:?}", driver().imports.len());
        assert!(Stats::of(&fixture.element).zero_copy_in > 2 * 24);
    });
}
