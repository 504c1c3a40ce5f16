//! The element in a `GstHarness`, with a bus for its messages.

use std::cell::RefCell;
use std::collections::HashMap;

use gst::prelude::*;

use super::{Frame, pairs};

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

pub struct Fixture {
    pub harness: gst_check::Harness,
    pub element: gst::Element,
    bus: gst::Bus,
}

impl Drop for Fixture {
    fn drop(&mut self) {
        // Unread messages would keep the element alive.
        self.bus.set_flushing(true);
    }
}

impl Fixture {
    pub fn new(settings: &str, caps: &gst::Caps) -> Self {
        Self::with_output_caps(settings, caps, "video/x-raw")
    }

    /// Like `new`, but downstream accepts only the caps `accepted`.
    pub fn with_output_caps(settings: &str, caps: &gst::Caps, accepted: &str) -> Self {
        let element = super::new_element();
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        set(&element, settings);
        let harness = gst_check::Harness::with_element(&element, Some("sink"), Some("src"));
        let mut fixture = Self {
            harness,
            element,
            bus,
        };
        fixture.harness.set_sink_caps_str(accepted);
        fixture.harness.set_src_caps(caps.clone());
        fixture
    }

    pub fn set(&self, settings: &str) {
        set(&self.element, settings);
    }

    /// Pushes `buffer` and returns the output. The harness's pull times out after a minute.
    pub fn push(&mut self, buffer: gst::Buffer) -> gst::Buffer {
        if let Err(flow) = self.harness.push(buffer) {
            panic!("{flow:?}: {:?}", self.errors());
        }
        self.harness.pull().unwrap()
    }

    pub fn filter(&mut self, frame: &Frame) -> Frame {
        let output = self.push(frame.to_buffer());
        Frame::from_buffer(&self.output_caps(), &output)
    }

    /// Pushes `buffer`, checks that it gives one error and no output, and returns the error's text.
    pub fn expect_error(&mut self, buffer: gst::Buffer) -> String {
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

/// Filters `buffer`. On the GPU, the first frame of each layout in a test takes both transfer paths,
/// and later ones take them in turn.
pub fn filter(settings: &str, caps: &gst::Caps, buffer: gst::Buffer) -> Frame {
    let mut fixture = Fixture::new(settings, caps);
    thread_local!(static FRAMES_OF_LAYOUT: RefCell<HashMap<String, u32>> = RefCell::default());
    let output = if super::ON_GPU {
        let count = FRAMES_OF_LAYOUT.with_borrow_mut(|counts| {
            *counts
                .entry(format!("{caps} {}", buffer.size()))
                .and_modify(|count| *count += 1)
                .or_insert(0)
        });
        if count == 0 {
            push_staged_and_imported(&mut fixture, settings, buffer)
        } else if count.is_multiple_of(2) {
            fixture.push(from_a_pool(&buffer))
        } else {
            fixture.set("zero-copy=false");
            fixture.push(buffer)
        }
    } else {
        let output = fixture.push(buffer);
        // The CPU never copies, and the GPU would have copied new memory. So this also shows
        // which was in use.
        let stats = Stats::of(&fixture.element);
        assert_eq!(stats.zero_copy_in, stats.frames, "{caps}");
        assert_eq!(stats.zero_copy_out, stats.frames, "{caps}");
        output
    };
    Frame::from_buffer(caps, &output)
}

/// Checks that both paths give the same bytes.
fn push_staged_and_imported(
    fixture: &mut Fixture,
    settings: &str,
    buffer: gst::Buffer,
) -> gst::Buffer {
    fixture.set("zero-copy=false");
    let staged = fixture.push(buffer.clone());
    fixture.set("zero-copy=true");
    let imported = fixture.push(from_a_pool(&buffer));

    let stats = Stats::of(&fixture.element);
    // In passthrough, no frame is transferred or counted.
    if stats.frames > 0 {
        let caps = fixture.output_caps();
        assert_eq!((stats.zero_copy_in, stats.zero_copy_out), (1, 1), "{caps}");
        assert!(
            *staged.map_readable().unwrap() == *imported.map_readable().unwrap(),
            "the transfer paths differ for {settings} on {caps}"
        );
    }
    imported
}

/// The same memory and metas in a pool's buffer, which the GPU imports at its first use.
fn from_a_pool(buffer: &gst::Buffer) -> gst::Buffer {
    let pool = gst::BufferPool::new();
    let mut config = pool.config();
    config.set_params(None, 1, 0, 0);
    pool.set_config(config).unwrap();
    pool.set_active(true).unwrap();
    let mut pooled = pool.acquire_buffer(None).unwrap();
    let contents = pooled.get_mut().unwrap();
    contents.remove_all_memory();
    buffer
        .copy_into(contents, gst::BUFFER_COPY_ALL, ..)
        .unwrap();
    pooled
}
