//! Which back end runs, and how the CPU takes over from a GPU that fails.

use faulty_driver::{Fault, driver};
use gst::prelude::*;

use crate::gpu::driver_faults::with_faulty_driver;
use crate::support::{
    CheckedPipeline, Fixture, Frame, Stats, assert_matches, gst_tool, numbered_frame, run,
    run_command, wait_until, without_driver,
};

/// The `backend` and `adapter` fields of the `stats` property.
fn in_use(element: &gst::Element) -> [String; 2] {
    let stats: gst::Structure = element.property("stats");
    ["backend", "adapter"].map(|field| stats.get(field).unwrap())
}

fn backend_with(settings: &str) -> String {
    let fixture = Fixture::streaming(settings, false);
    assert!(fixture.warnings().is_empty());
    in_use(&fixture.element)[0].clone()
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
fn auto_picks_a_hardware_adapter_and_a_software_one_only_by_name() {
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
fn a_raspberry_pis_gpu_is_used_only_on_request() {
    with_faulty_driver(|_| {
        (driver().is_hardware, driver().vendor) = (Some(true), Some(0x14e4));
        assert_eq!(backend_with("backend=auto"), "cpu");
        assert_eq!(backend_with("backend=gpu"), "gpu");
    });
}

#[test]
fn a_live_stream_runs_on_the_cpu_until_the_gpu_has_opened_and_compiled_its_shaders() {
    with_faulty_driver(|_| {
        (driver().is_hardware, driver().fault) = (Some(true), Fault::Starting);
        let mut fixture = Fixture::streaming("backend=auto", true);
        let mut numbers = 1..;
        let mut next_backend = || {
            let number = numbers.next().unwrap();
            fixture.send(number).unwrap();
            fixture.expect_frame(number);
            in_use(&fixture.element)[0].clone()
        };
        assert!((0..5).all(|_| next_backend() == "cpu"));
        driver().fault = Fault::None;
        wait_until(|| next_backend() == "gpu");
        assert!(fixture.warnings().is_empty());

        // Another mode needs other shaders.
        fixture.set("mode=sobel");
        let mut next_backend = || {
            let frame = numbered_frame(0).0;
            assert_matches("mode=sobel", &frame, &fixture.filter(&frame));
            in_use(&fixture.element)[0].clone()
        };
        assert_eq!(next_backend(), "cpu");
        wait_until(|| next_backend() == "gpu");
    });
}

#[test]
fn only_a_live_stream_leaves_a_gpu_that_cannot_keep_up() {
    with_faulty_driver(|_| {
        for (is_live, expected) in [(true, "cpu"), (false, "gpu")] {
            (driver().is_hardware, driver().fault) = (Some(true), Fault::None);
            let mut fixture = Fixture::new("backend=auto", &numbered_frame(0).0.caps);
            fixture.harness.set_live(is_live);
            wait_until(|| {
                fixture.push(numbered_frame(0).1);
                in_use(&fixture.element)[0] == "gpu"
            });
            driver().fault = Fault::Slow;
            for number in 0..12 {
                fixture.send(number).unwrap();
                fixture.expect_frame(number);
            }
            assert_eq!(in_use(&fixture.element)[0], expected);
        }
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
fn the_cpu_back_end_warns_that_it_ignores_adapter() {
    let fixture = Fixture::streaming("backend=cpu adapter=Voodoo n-threads=3", false);
    assert_eq!(fixture.warnings(), ["backend=cpu ignores adapter."]);
    assert_eq!(in_use(&fixture.element), ["cpu", "CPU, 3 threads"]);
}

#[test]
fn gst_inspect_needs_no_driver() {
    let (code, log) = run_command(without_driver(gst_tool("gst-inspect-1.0", "rustpostfx")));
    assert_eq!(code, Some(0), "{log}");
    assert!(log.contains("sobel") && log.contains("zero-copy"), "{log}");
}

#[test]
fn without_a_driver_auto_runs_on_the_cpu_and_gpu_says_what_to_install() {
    let launch = |backend| {
        let pipeline = format!("videotestsrc num-buffers=5 ! rustpostfx {backend} ! fakesink");
        let mut command = without_driver(gst_tool("gst-launch-1.0", &pipeline));
        command.env("GST_DEBUG", "rustpostfx:4");
        run_command(command)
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
fn assert_fell_back(fixture: &Fixture, cause: &str) {
    let warnings = fixture.warnings();
    let says_why = |text: &str| text.starts_with("The CPU takes over.") && text.contains(cause);
    assert!(
        matches!(&warnings[..], [only] if says_why(only)),
        "{warnings:?}"
    );
    assert_eq!(in_use(&fixture.element)[0], "cpu");
}

#[test]
fn the_cpu_takes_over_every_frame_in_flight_on_a_failing_gpu() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let faults = [
            (Fault::Lost, "was lost"),
            (Fault::LostWhileBusy, "was lost"),
            (Fault::Hung, "did not answer"),
        ];
        for (fault, cause) in faults {
            for transfer in ["zero-copy=true", "zero-copy=false"] {
                let mut fixture =
                    Fixture::streaming(&format!("backend=auto {depth} {transfer}"), false);
                assert_eq!(in_use(&fixture.element)[0], "gpu");
                driver().fault = fault;
                (1..8).for_each(|number| fixture.send(number).unwrap());
                for number in 1..8 {
                    assert_eq!(
                        fixture.expect_frame(number).pts(),
                        numbered_frame(number).1.pts()
                    );
                }
                assert_fell_back(&fixture, cause);
                assert_eq!(Stats::of(&fixture.element).frames, 8);

                driver().fault = Fault::None;
                fixture.restart();
                fixture.send(8).unwrap();
                fixture.expect_frame(8);
                assert_eq!(in_use(&fixture.element)[0], "gpu");
            }
        }
    });
}

#[test]
fn a_frame_that_is_filtered_again_keeps_its_own_settings_boxes_and_format() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let (frame, _) = numbered_frame(0);
        let settings = format!("backend=auto {depth} roi-type=plate roi-margin=0 roi-hold=0");
        let mut fixture =
            Fixture::with_output_caps(&settings, &frame.caps, "video/x-raw,format=I420");
        fixture.harness.set_live(false);
        fixture.push(numbered_frame(0).1);
        driver().fault = Fault::LostWhileBusy;
        for number in 1..6 {
            let (mut input, rect) = (numbered_frame(number).1, (4 * number as u32, 6, 20, 16));
            gst_video::VideoRegionOfInterestMeta::add(input.make_mut(), "plate", rect);
            fixture.set(&format!("sigma={number}"));
            fixture.harness.push(input).unwrap();
        }
        for number in 1..6 {
            let output = fixture.harness.pull().unwrap();
            assert!(
                output
                    .meta::<gst_video::VideoRegionOfInterestMeta>()
                    .is_some()
            );
            let settings = format!("sigma={number} regions=<<{},6,20,16>>", 4 * number);
            let result = Frame::from_buffer(&fixture.output_caps(), &output);
            assert_matches(&settings, &numbered_frame(number).0, &result);
        }
        assert_fell_back(&fixture, "was lost");
        drop(fixture);
        driver().fault = Fault::None;
    });
}

#[test]
fn the_cpu_takes_over_the_conversion_too() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let (frame, input) = numbered_frame(1);
        let converting = |settings: &str| {
            Fixture::with_output_caps(settings, &frame.caps, "video/x-raw,format=BGRx")
        };
        for effect in ["sigma=2", "mode=none", "roi-type=face"] {
            let on_cpu = converting(&format!("backend=cpu {effect}")).filter(&frame);
            let mut fixture = converting(&format!("backend=auto {depth} {effect}"));
            fixture.harness.set_live(false);
            fixture.push(input.clone());
            driver().fault = Fault::LostWhileBusy;
            for _ in 0..5 {
                fixture.harness.push(input.clone()).unwrap();
            }
            for _ in 0..5 {
                let result = Frame::from_buffer(&on_cpu.caps, &fixture.harness.pull().unwrap());
                assert!(result.components == on_cpu.components, "{effect}");
            }
            assert_fell_back(&fixture, "was lost");
            drop(fixture);
            driver().fault = Fault::None;
        }
    });
}

#[test]
fn a_playing_pipeline_loses_no_frame_to_a_lost_device() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        let video = CheckedPipeline::new(
            "videotestsrc horizontal-speed=3 ! video/x-raw,format=YUY2,width=64,height=48 \
             ! rustpostfx name=fx backend=auto ! fakesink",
            depth,
        );
        video.set_state(gst::State::Playing);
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
        // The frame is too large for the GPU allocator's first block, so it needs an allocation.
        let frame = Frame::pattern("GRAY8", (2600, 1400), 1);
        for is_from_the_start in [true, false] {
            let exhausted = Fault::OutOfMemory(0);
            driver().fault = if is_from_the_start {
                exhausted
            } else {
                Fault::None
            };
            let mut fixture = Fixture::new(&settings, &frame.caps);
            fixture.harness.set_live(false);
            // This waits until the GPU is open.
            in_use(&fixture.element);
            driver().fault = exhausted;
            assert_matches("mode=mean2", &frame, &fixture.filter(&frame));
            assert_fell_back(&fixture, "memory");
        }
    });
}

#[test]
fn the_cpu_takes_frames_that_are_too_large_for_the_adapter() {
    with_faulty_driver(|depth| {
        driver().is_hardware = Some(true);
        driver().longest_side = Some(2048);
        let frame = Frame::pattern("NV12", (2050, 4), 1);
        let mut fixture = Fixture::new(&format!("backend=auto {depth}"), &frame.caps);
        fixture.harness.set_live(false);
        assert_matches("", &frame, &fixture.filter(&frame));
        assert_fell_back(&fixture, "2048 pixels a side on this adapter");
    });
}

#[test]
fn a_hung_gpu_does_not_starve_upstreams_pool() {
    with_faulty_driver(|depth| {
        (driver().is_hardware, driver().fault) = (Some(true), Fault::None);
        let mut fixture = Fixture::streaming(&format!("backend=auto {depth}"), false);
        let (pool, size) = (gst::BufferPool::new(), numbered_frame(0).1.size());
        let mut config = pool.config();
        config.set_params(None, size as u32, 1, 1);
        pool.set_config(config).unwrap();
        pool.set_active(true).unwrap();
        for number in 1..6 {
            let (mut input, pixels) =
                (pool.acquire_buffer(None).unwrap(), numbered_frame(number).1);
            input.make_mut().set_offset(number);
            (input
                .make_mut()
                .copy_from_slice(0, &pixels.map_readable().unwrap()))
            .unwrap();
            fixture.harness.push(input).unwrap();
            fixture.expect_frame(number);
            driver().fault = Fault::Hung;
        }
        assert_fell_back(&fixture, "did not answer");
        pool.set_active(false).unwrap();
    });
}
