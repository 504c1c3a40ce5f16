//! One element between test pads.

use gst::prelude::*;

use super::{Picture, pairs};

#[derive(Debug, PartialEq)]
pub struct Stats {
    pub frames: u64,
    pub zero_copy_in: u64,
    pub zero_copy_out: u64,
}

impl Stats {
    pub fn of(element: &gst::Element) -> Self {
        let stats: gst::Structure = element.property("stats");
        Self {
            frames: stats.get("frames").unwrap(),
            zero_copy_in: stats.get("zero-copy-in").unwrap(),
            zero_copy_out: stats.get("zero-copy-out").unwrap(),
        }
    }
}

pub struct Rig {
    pub harness: gst_check::Harness,
    pub element: gst::Element,
    bus: gst::Bus,
}

impl Drop for Rig {
    fn drop(&mut self) {
        // Unread messages would keep the element alive.
        self.bus.set_flushing(true);
    }
}

impl Rig {
    pub fn new(settings: &str, caps: &gst::Caps) -> Self {
        Self::into_caps(settings, caps, "video/x-raw")
    }

    /// With a downstream that takes only `accepted`.
    pub fn into_caps(settings: &str, caps: &gst::Caps, accepted: &str) -> Self {
        let element = super::new_element();
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        set(&element, settings);
        let harness = gst_check::Harness::with_element(&element, Some("sink"), Some("src"));
        let mut rig = Self {
            harness,
            element,
            bus,
        };
        rig.harness.set_sink_caps_str(accepted);
        rig.harness.set_src_caps(caps.clone());
        rig
    }

    pub fn set(&self, settings: &str) {
        set(&self.element, settings);
    }

    /// The harness gives up on a pull after a minute.
    pub fn push(&mut self, buffer: gst::Buffer) -> gst::Buffer {
        if let Err(flow) = self.harness.push(buffer) {
            panic!("{flow:?}: {:?}", self.errors());
        }
        self.harness.pull().unwrap()
    }

    pub fn filter(&mut self, picture: &Picture) -> Picture {
        let output = self.push(picture.to_buffer());
        Picture::from_buffer(&self.output_caps(), &output)
    }

    /// The one error that `buffer` causes, having checked that nothing went downstream.
    pub fn refusal(&mut self, buffer: gst::Buffer) -> String {
        assert!(self.harness.push(buffer).is_err());
        assert!(self.harness.try_pull().is_none());
        let mut errors = self.errors();
        assert_eq!(errors.len(), 1, "{errors:?}");
        errors.remove(0)
    }

    pub fn output_caps(&self) -> gst::Caps {
        self.harness.sinkpad().unwrap().current_caps().unwrap()
    }

    pub fn warnings(&self) -> Vec<String> {
        let text = |message: gst::Message| match message.view() {
            gst::MessageView::Warning(warning) => Some(warning.error().to_string()),
            _ => None,
        };
        self.bus.iter().filter_map(text).collect()
    }

    pub fn messages(&self, kind: gst::MessageType) -> Vec<gst::Message> {
        self.bus.iter_filtered(&[kind]).collect()
    }

    pub fn errors(&self) -> Vec<String> {
        let text = |message: gst::Message| match message.view() {
            gst::MessageView::Error(error) => Some(error.error().to_string()),
            _ => None,
        };
        self.bus.iter().filter_map(text).collect()
    }
}

fn set(element: &gst::Element, settings: &str) {
    for (name, value) in pairs(settings) {
        element.set_property_from_str(name, value);
    }
}

/// Filters `buffer` once staged and once imported, and checks that the bytes are the same.
pub fn filter(settings: &str, caps: &gst::Caps, buffer: gst::Buffer) -> Picture {
    let mut rig = Rig::new(settings, caps);
    rig.set("zero-copy=false");
    let staged = rig.push(buffer.clone());
    rig.set("zero-copy=true");
    // Memory from outside a pool is imported when it comes a second time.
    rig.push(buffer.clone());
    let imported = rig.push(buffer.clone());

    let stats = Stats::of(&rig.element);
    // Settings that change nothing take neither path.
    if stats.frames > 0 {
        // The CPU has only one, which also shows that it is the CPU.
        let expected = if crate::BACKEND == "cpu" {
            (3, 3)
        } else {
            (1, 2)
        };
        assert_eq!(
            (stats.zero_copy_in, stats.zero_copy_out),
            expected,
            "{caps}"
        );
        assert!(
            *staged.map_readable().unwrap() == *imported.map_readable().unwrap(),
            "the transfer paths differ for {settings} on {caps}"
        );
    }
    Picture::from_buffer(caps, &imported)
}
