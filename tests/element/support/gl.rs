//! Frames in GL memory, on a GL driver that needs no display.

use std::ffi::OsString;

use gst::prelude::*;
use gst_video::VideoMeta;

use super::{Fixture, Frame, add_video_meta, in_subprocess};

pub const GL_CAPS: &str = "video/x-raw(memory:GLMemory)";
pub const GL_FORMATS: [&str; 3] = ["RGBA", "NV12", "I420"];

pub fn gl_variables() -> Vec<(&'static str, OsString)> {
    vec![
        ("GST_GL_WINDOW", "egl-device".into()),
        ("GST_GL_PLATFORM", "egl".into()),
    ]
}

pub fn with_gl(body: impl FnOnce()) {
    in_subprocess(gl_variables(), body);
}

/// How many frames went through shared memory, and how many through a map.
pub fn gl_counts(element: &gst::Element) -> [u64; 2] {
    let stats: gst::Structure = element.property("stats");
    ["gl-shared", "gl-mapped"].map(|field| stats.get(field).unwrap())
}

/// The counts after `frames` that can be shared. Only a GPU shares them.
pub fn all_shared(frames: u64) -> [u64; 2] {
    if super::ON_GPU {
        [frames, 0]
    } else {
        [0, frames]
    }
}

/// A `glupload` with a display and a context of its own.
pub struct Uploader(gst_check::Harness);

impl Uploader {
    pub fn new() -> Self {
        super::init();
        let mut harness = gst_check::Harness::new("glupload");
        harness.set_sink_caps_str(GL_CAPS);
        Self(harness)
    }

    pub fn upload(&mut self, frame: &Frame, mut buffer: gst::Buffer) -> gst::Buffer {
        // Without the meta, GStreamer 1.22 uploads the wrong chroma rows at odd heights.
        if buffer.meta::<VideoMeta>().is_none() {
            let info = &frame.info;
            add_video_meta(
                &mut buffer,
                info,
                info.height(),
                info.offset(),
                info.stride(),
            );
        }
        self.0.set_src_caps(frame.caps.clone());
        self.0.push_and_pull(buffer).unwrap()
    }
}

impl Frame {
    pub fn gl_caps(&self) -> gst::Caps {
        let mut caps = self.caps.clone();
        caps.make_mut()
            .set_features_simple(Some(gst::CapsFeatures::new(["memory:GLMemory"])));
        caps.make_mut().set("texture-target", "2D");
        caps
    }
}

impl Fixture {
    pub fn in_gl_memory(settings: &str, frame: &Frame) -> Self {
        Self::with_output_caps(settings, &frame.gl_caps(), GL_CAPS)
    }
}
