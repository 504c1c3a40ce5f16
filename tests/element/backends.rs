//! Which back end runs, and how the CPU takes over from a GPU that fails.

use faulty_driver::{Fault, driver};
use gst::prelude::*;

use crate::driver::with_faulty_driver;
use crate::support::{
    Picture, Rig, Stats, Witness, assert_matches, finish, numbered, run, tool, without_driver,
};

/// The `backend` and `adapter` of `stats`.
fn in_use(element: &gst::Element) -> [String; 2] {
    let stats: gst::Structure = element.property("stats");
    ["backend", "adapter"].map(|field| stats.get(field).unwrap())
}

fn backend_with(settings: &str) -> String {
    let rig = Rig::flowing(settings, false);
    assert!(rig.warnings().is_empty());
    in_use(&rig.element)[0].clone()
}

fn adapter_in_use(backend: &str, wanted: Option<&str>) -> String {
    let element = crate::support::new_element();
    element.set_property_from_str("backend", backend);
    element.set_property("adapter", wanted);
    element.set_state(gst::State::Paused).unwrap();
    let [_, adapter] = in_use(&element);
    element.set_state(gst::State::Null).unwrap();
    adapter
}

#[test]
fn auto_takes_hardware_and_leaves_software_to_those_who_ask() {
    with_faulty_driver(|depth| {
        for (is_hardware, automatic) in [(true, "gpu"), (false, "cpu")] {
            driver().is_hardware = Some(is_hardware);
            for (asked, given) in [("auto", automatic), ("gpu", "gpu"), ("cpu", "cpu")] {
                assert_eq!(backend_with(&format!("{depth} backend={asked}")), given);
            }
        }
        assert!(adapter_in_use("auto", Some(" ")).starts_with("CPU, "));
        let software = adapter_in_use("gpu", None);
        assert_eq!(adapter_in_use("auto", Some(&software)), software);
    });
}

#[test]
fn an_adapter_is_found_by_part_of_its_name_however_it_is_typed() {
    let best = adapter_in_use("gpu", None);
    let part = &best[1..5];
    for typed in [part, &part.to_uppercase(), &format!(" {part} "), &best, ""] {
        assert_eq!(adapter_in_use("gpu", Some(typed)), best);
    }
}

#[test]
fn an_unknown_adapter_is_an_error_that_lists_the_known_ones() {
    let outcome = run("videotestsrc ! rustpostfx name=fx backend=auto adapter=Voodoo ! fakesink");
    let error = outcome.err().unwrap();
    assert!(error.contains("\"Voodoo\""), "{error}");
    assert!(error.contains(&adapter_in_use("gpu", None)), "{error}");
}

#[test]
fn the_cpu_warns_that_it_has_no_use_for_an_adapter() {
    let rig = Rig::flowing("backend=cpu adapter=Voodoo n-threads=3", false);
    assert_eq!(rig.warnings(), ["backend=cpu ignores adapter."]);
    assert_eq!(in_use(&rig.element), ["cpu", "CPU, 3 threads"]);
}

#[test]
fn gst_inspect_needs_no_driver() {
    let (code, log) = finish(without_driver(tool("gst-inspect-1.0", "rustpostfx")));
    assert_eq!(code, Some(0), "{log}");
    assert!(log.contains("sobel") && log.contains("zero-copy"), "{log}");
}

#[test]
fn without_a_driver_auto_runs_on_the_cpu_and_gpu_says_what_to_install() {
    let launch = |backend| {
        let pipeline = format!("videotestsrc num-buffers=5 ! rustpostfx {backend} ! fakesink");
        let mut command = without_driver(tool("gst-launch-1.0", &pipeline));
        command.env("GST_DEBUG", "rustpostfx:4");
        finish(command)
    };
    let (code, log) = launch("backend=auto");
    assert!(code == Some(0) && !log.contains("WARN"), "{log}");
    assert!(
        log.contains("Running on CPU") && log.contains("frames=(guint64)5,"),
        "{log}"
    );

    let (code, log) = launch("backend=gpu");
    assert!(code.is_some_and(|code| code != 0), "{log}");
    assert!(log.contains("mesa-vulkan-drivers"), "{log}");
}

#[track_caller]
fn assert_fell_back(rig: &Rig, cause: &str) {
    let warnings = rig.warnings();
    let says_why = |text: &str| text.starts_with("The CPU takes over.") && text.contains(cause);
    assert!(
        matches!(&warnings[..], [only] if says_why(only)),
        "{warnings:?}"
    );
    assert_eq!(in_use(&rig.element)[0], "cpu");
}

#[test]
fn the_cpu_takes_over_every_frame_that_a_failing_gpu_had() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let faults = [
            (Fault::Lost, "was lost"),
            (Fault::LostWhileBusy, "was lost"),
            (Fault::Hung, "did not answer"),
        ];
        for (fault, cause) in faults {
            for way in ["zero-copy=true", "zero-copy=false"] {
                let mut rig = Rig::flowing(&format!("backend=auto {depth} {way}"), false);
                assert_eq!(in_use(&rig.element)[0], "gpu");
                driver().fault = fault;
                (1..8).for_each(|number| rig.send(number).unwrap());
                for number in 1..8 {
                    assert_eq!(rig.expect_frame(number).pts(), numbered(number).1.pts());
                }
                assert_fell_back(&rig, cause);
                assert_eq!(Stats::of(&rig.element).frames, 8);

                driver().fault = Fault::None;
                rig.restart();
                rig.send(8).unwrap();
                rig.expect_frame(8);
                assert_eq!(in_use(&rig.element)[0], "gpu");
            }
        }
    });
}

#[test]
fn a_frame_that_is_filtered_again_keeps_its_own_settings_boxes_and_format() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let (picture, _) = numbered(0);
        let settings = format!("backend=auto {depth} roi-type=face roi-margin=0 roi-hold=0");
        let mut rig = Rig::into_caps(&settings, &picture.caps, "video/x-raw,format=I420");
        rig.harness.set_live(false);
        rig.push(numbered(0).1);
        driver().fault = Fault::LostWhileBusy;
        for number in 1..6 {
            let (mut input, rect) = (numbered(number).1, (4 * number as u32, 6, 20, 16));
            gst_video::VideoRegionOfInterestMeta::add(input.make_mut(), "face", rect);
            rig.set(&format!("sigma={number}"));
            rig.harness.push(input).unwrap();
        }
        for number in 1..6 {
            let output = rig.harness.pull().unwrap();
            assert!(
                output
                    .meta::<gst_video::VideoRegionOfInterestMeta>()
                    .is_some()
            );
            let settings = format!("sigma={number} regions=<<{},6,20,16>>", 4 * number);
            let result = Picture::from_buffer(&rig.output_caps(), &output);
            assert_matches(&settings, &numbered(number).0, &result);
        }
        assert_fell_back(&rig, "was lost");
        drop(rig);
        driver().fault = Fault::None;
    });
}

#[test]
fn the_cpu_takes_over_the_conversion_too() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let (picture, input) = numbered(1);
        let rig =
            |settings: &str| Rig::into_caps(settings, &picture.caps, "video/x-raw,format=BGRx");
        for effect in ["sigma=2", "mode=none", "roi-type=face"] {
            let on_cpu = rig(&format!("backend=cpu {effect}")).filter(&picture);
            let mut rig = rig(&format!("backend=auto {depth} {effect}"));
            rig.harness.set_live(false);
            rig.push(input.clone());
            driver().fault = Fault::LostWhileBusy;
            for _ in 0..5 {
                rig.harness.push(input.clone()).unwrap();
            }
            for _ in 0..5 {
                let result = Picture::from_buffer(&on_cpu.caps, &rig.harness.pull().unwrap());
                assert!(result.components == on_cpu.components, "{effect}");
            }
            assert_fell_back(&rig, "was lost");
            drop(rig);
            driver().fault = Fault::None;
        }
    });
}

#[test]
fn a_playing_pipeline_loses_no_frame_to_a_lost_device() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let video = Witness::new(
            "videotestsrc horizontal-speed=3 ! video/x-raw,format=YUY2,width=64,height=48 \
             ! rustpostfx name=fx backend=auto ! fakesink",
            depth,
        );
        video.go(gst::State::Playing);
        video.wait_for_frames(10);
        driver().fault = Fault::LostWhileBusy;
        video.wait_for_frames(20);
        assert_eq!(in_use(&video.element)[0], "cpu");
        assert!(driver().imports.is_empty());
        driver().fault = Fault::None;
    });
}

#[test]
fn the_cpu_takes_over_from_a_gpu_that_has_no_memory() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let settings = format!("backend=auto {depth} mode=mean2");
        // So large that it does not fit in the allocator's first block.
        let picture = Picture::scene("GRAY8", (2600, 1400), 1);
        for is_from_the_start in [true, false] {
            let exhausted = Fault::OutOfMemory(0);
            driver().fault = if is_from_the_start {
                exhausted
            } else {
                Fault::None
            };
            let mut rig = Rig::new(&settings, &picture.caps);
            driver().fault = exhausted;
            assert_matches("mode=mean2", &picture, &rig.filter(&picture));
            assert_fell_back(&rig, "memory");
        }
    });
}

#[test]
fn the_cpu_takes_frames_that_are_too_large_for_the_adapter() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        driver().longest_side = Some(2048);
        let picture = Picture::scene("NV12", (2050, 4), 1);
        let mut rig = Rig::new(&format!("backend=auto {depth}"), &picture.caps);
        assert_matches("", &picture, &rig.filter(&picture));
        assert_fell_back(&rig, "2048 pixels a side on this adapter");
    });
}

#[test]
fn a_hung_gpu_does_not_starve_upstreams_pool() {
    with_faulty_driver(|depth| {
        (driver().is_hardware, driver().fault) = (Some(true), Fault::None);
        let mut rig = Rig::flowing(&format!("backend=auto {depth}"), false);
        let (pool, size) = (gst::BufferPool::new(), numbered(0).1.size());
        let mut config = pool.config();
        config.set_params(None, size as u32, 1, 1);
        pool.set_config(config).unwrap();
        pool.set_active(true).unwrap();
        for number in 1..6 {
            let (mut input, frame) = (pool.acquire_buffer(None).unwrap(), numbered(number).1);
            input.make_mut().set_offset(number);
            (input
                .make_mut()
                .copy_from_slice(0, &frame.map_readable().unwrap()))
            .unwrap();
            rig.harness.push(input).unwrap();
            rig.expect_frame(number);
            driver().fault = Fault::Hung;
        }
        assert_fell_back(&rig, "did not answer");
        pool.set_active(false).unwrap();
    });
}
