//! Tests that need access to the element's GPU device.

use std::sync::Arc;

use gst::prelude::*;
use gst::subclass::prelude::*;

use super::RustPostFx;
use super::backend::Device;
use super::properties::BackendType;
use crate::effects::{Mode, strengths};
use crate::elements::metas::{self, FrameMeta, MaskMeta};
use crate::gpu::Gpu;
use crate::plan::MaskImage;

const CAPS: &str = "video/x-raw,format=GRAY8,width=16,height=8,framerate=25/1";

/// A running element on a device that no other test uses.
fn start(frames_in_flight: u32) -> (RustPostFx, gst_check::Harness, Arc<Gpu>) {
    gst::init().unwrap();
    let element: RustPostFx = (glib::Object::builder().property("backend", BackendType::Gpu))
        .property("frames-in-flight", frames_in_flight)
        .build();
    let mut harness = gst_check::Harness::with_element(&element, Some("sink"), Some("src"));
    harness.play();
    let gpu = Gpu::unshared("");
    element.imp().backend.lock().as_mut().unwrap().device = Device::Gpu(gpu.clone());
    (element, harness, gpu)
}

fn bytes(buffer: &gst::Buffer) -> Vec<u8> {
    buffer.map_readable().unwrap().to_vec()
}

#[test]
fn a_destroyed_device_is_one_error_and_a_new_start_opens_another() {
    for depth in [1, 3] {
        let (element, mut harness, gpu) = start(depth);
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        let frame = gst::Buffer::from_slice([0, 200].repeat(64));
        harness.set_src_caps_str(CAPS);
        let blurred = bytes(&harness.push_and_pull(frame.clone()).unwrap());
        assert_ne!(blurred, bytes(&frame));
        for _ in 0..5 {
            harness.push(frame.clone()).unwrap();
        }
        gpu.destroy();
        assert_eq!(harness.push(frame.clone()), Err(gst::FlowError::Error));

        let errors = Vec::from_iter(bus.iter().filter_map(|message| match message.view() {
            gst::MessageView::Error(error) => Some(error.error().to_string()),
            _ => None,
        }));
        let is_named = matches!(&errors[..], [only] if only.starts_with("The GPU was lost"));
        assert!(is_named, "{errors:?}");
        let delivered = harness.buffers_in_queue();
        assert!((3..=5).contains(&delivered), "{delivered}");
        for _ in 0..delivered {
            assert_eq!(bytes(&harness.pull().unwrap()), blurred);
        }

        element.set_state(gst::State::Null).unwrap();
        element.set_state(gst::State::Playing).unwrap();
        harness.push_event(gst::event::StreamStart::new("again"));
        harness.set_src_caps_str(CAPS);
        assert_eq!(bytes(&harness.push_and_pull(frame).unwrap()), blurred);
    }
}

#[test]
fn settings_that_were_used_before_compile_and_allocate_nothing() {
    let (element, mut harness, gpu) = start(1);
    element.set_property("zero-copy", false);
    harness.set_src_caps_str("video/x-raw,format=NV12,width=64,height=64,framerate=25/1");
    let modes = glib::EnumClass::new::<Mode>();
    let mut sweep = || {
        for mode in modes.values() {
            element.set_property_from_str("mode", mode.nick());
            // From weak to strong, which takes each mode through all its methods.
            for strength in [0.5_f64, 3.0, 9.0, 50.0, 256.0] {
                for name in ["sigma", "radius", "spacing"] {
                    let limit = strengths().get(mode.nick()).and_then(|own| own.limit);
                    element.set_property(name, strength.min(limit.unwrap_or(strength)));
                }
                element.set_property("pre-blur", strength / 4.0);
                element.set_property("block-size", 2 + strength as u32);
                let region = gst::Array::new([strength as i32 / 8, 0, 9, 9]);
                element.set_property("regions", gst::Array::new(vec![region; strength as usize]));
                harness
                    .push_and_pull(gst::Buffer::from_slice([0; 64 * 96]))
                    .unwrap();
            }
        }
        let counters = gpu.counters();
        [
            counters.compute_pipelines,
            counters.textures,
            counters.buffers,
        ]
        .map(|counter| counter.read())
    };
    let first = sweep();
    assert!(!first.contains(&0), "wgpu does not count: {first:?}");
    assert_eq!(sweep(), first);
}

#[test]
fn a_mask_that_changes_on_every_frame_adds_no_gpu_object() {
    let (element, mut harness, gpu) = start(1);
    metas::register();
    element.set_properties(&[("zero-copy", &false), ("isolate", &true)]);
    harness.set_src_caps_str(CAPS);
    let mut objects_after = |code: u8| {
        let (size, codes) = ([256, 144], vec![code; 256 * 144]);
        let mut frame = gst::Buffer::from_slice([77; 128]);
        let (image, frame_size) = (Some(Arc::new(MaskImage { size, codes })), Some([16, 8]));
        MaskMeta { image, frame_size }.attach(frame.make_mut());
        harness.push_and_pull(frame).unwrap();
        let counters = gpu.counters();
        [counters.textures, counters.buffers, counters.bind_groups].map(|counter| counter.read())
    };
    let first = objects_after(0);
    assert!(!first.contains(&0), "wgpu does not count: {first:?}");
    assert!((1..20).all(|code| objects_after(code) == first));
}
