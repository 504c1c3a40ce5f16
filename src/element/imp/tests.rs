//! What cannot be shown from outside, where the device is out of reach.

use gst::prelude::*;
use gst::subclass::prelude::*;

use crate::element::RustPostFx;
use crate::element::device::{Backend, Device};
use crate::gpu::Gpu;

#[test]
fn a_destroyed_device_is_one_error_and_a_new_start_opens_another() {
    gst::init().unwrap();
    for depth in [1u32, 3] {
        let element: RustPostFx = (glib::Object::builder().property("frames-in-flight", depth))
            .property("backend", Backend::Gpu)
            .build();
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        let mut harness = gst_check::Harness::with_element(&element, Some("sink"), Some("src"));
        harness.play();
        let gpu = Gpu::unshared();
        element.imp().state.lock().as_mut().unwrap().device = Device::Gpu(gpu.clone());

        let caps = "video/x-raw,format=GRAY8,width=16,height=8,framerate=25/1";
        let frame = gst::Buffer::from_slice([77; 128]);
        harness.set_src_caps_str(caps);
        (0..5).for_each(|_| _ = harness.push(frame.clone()).unwrap());
        gpu.destroy();
        assert_eq!(harness.push(frame.clone()), Err(gst::FlowError::Error));

        let errors = Vec::from_iter(bus.iter().filter_map(|message| match message.view() {
            gst::MessageView::Error(error) => Some(error.error().to_string()),
            _ => None,
        }));
        let is_named = matches!(&errors[..], [only] if only.starts_with("The GPU was lost"));
        assert!(is_named && gpu.is_condemned(), "{errors:?}");
        assert!((3..=5).contains(&harness.buffers_in_queue()));

        element.set_state(gst::State::Null).unwrap();
        element.set_state(gst::State::Playing).unwrap();
        harness.push_event(gst::event::StreamStart::new("again"));
        harness.set_src_caps_str(caps);
        harness.push(frame).unwrap();
        while let Some(output) = harness.try_pull() {
            assert_eq!(*output.map_readable().unwrap(), [77; 128]);
        }
    }
}
