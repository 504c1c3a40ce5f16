//! Frames in GL memory when GL and Vulkan cannot share it, or the GPU fails.

use std::ffi::OsString;

use faulty_driver::{Fault, driver};
use gst::prelude::*;

use crate::support::gl::{gl_counts, gl_variables};
use crate::support::{CheckedPipeline, at_both_queue_depths, in_subprocess, wait_until};

fn with_faulty_driver_and_gl(more: Vec<(&str, OsString)>, body: fn(&str)) {
    let folder = tempfile::tempdir().unwrap();
    let variables = [
        faulty_driver::install(folder.path()).unwrap(),
        gl_variables(),
        more,
    ]
    .concat();
    in_subprocess(variables, || at_both_queue_depths(body));
}

fn play(settings: &str, is_live: bool) -> CheckedPipeline {
    let video = CheckedPipeline::new(
        &format!(
            "videotestsrc horizontal-speed=3 is-live={is_live} ! video/x-raw,format=RGBA,width=64,height=48 \
             ! glupload ! gleffects_identity ! rustpostfx name=fx ! fakesink"
        ),
        settings,
    );
    video.bin.set_state(gst::State::Playing).unwrap();
    video.wait_for_frames(10);
    video
}

fn check_that_frames_are_mapped(depth: &str) {
    let [shared, mapped] = gl_counts(&play(depth, false).element);
    assert!(shared == 0 && mapped > 0, "{shared}, {mapped}");
}

#[test]
fn frames_are_mapped_if_gl_lacks_the_extension() {
    let without = vec![("MESA_EXTENSION_OVERRIDE", "-GL_EXT_memory_object_fd".into())];
    with_faulty_driver_and_gl(without, check_that_frames_are_mapped);
}

#[test]
fn frames_are_mapped_if_vulkan_is_on_another_device() {
    with_faulty_driver_and_gl(vec![], |depth| {
        driver().device_uuid = Some([7; 16]);
        check_that_frames_are_mapped(depth);
    });
}

#[test]
fn frames_are_mapped_if_memory_cannot_be_exported() {
    with_faulty_driver_and_gl(vec![], |depth| {
        driver().fault = Fault::NoExports;
        check_that_frames_are_mapped(depth);
    });
}

#[test]
fn a_lost_device_is_an_error() {
    with_faulty_driver_and_gl(vec![], |depth| {
        for fault in [Fault::Lost, Fault::LostWhileBusy] {
            let video = play(depth, false);
            let errors = video.errors_after(|| driver().fault = fault);
            assert!(
                matches!(&errors[..], [only] if only.contains("The GPU was lost")),
                "{errors:?}"
            );
            driver().fault = Fault::None;
            video.set_state(gst::State::Playing);
            video.wait_for_frames(10);
            assert_eq!(gl_counts(&video.element)[1], 0);
        }
    });
}

#[test]
fn with_auto_the_cpu_takes_over_from_a_lost_device_and_loses_no_frame() {
    with_faulty_driver_and_gl(vec![], |depth| {
        for (is_live, fault) in [
            (false, Fault::Lost),
            (false, Fault::LostWhileBusy),
            (true, Fault::Lost),
        ] {
            (driver().is_hardware, driver().fault) = (Some(true), Fault::None);
            let video = play(&format!("{depth} backend=auto"), is_live);
            // A live stream starts on the CPU.
            wait_until(|| gl_counts(&video.element)[0] > 0);
            let [_, mapped] = gl_counts(&video.element);
            driver().fault = fault;
            video.wait_for_frames(20);
            assert!(gl_counts(&video.element)[1] > mapped);
        }
    });
}
