//! The `stats` property.

use super::device::{Backend, Device};
use super::properties::nick;

/// How a filtered frame travelled.
#[derive(Clone, Copy)]
pub struct Journey {
    pub zero_copy_in: bool,
    pub zero_copy_out: bool,
}

#[derive(Default)]
pub struct Stats {
    backend: Option<Backend>,
    adapter: Option<String>,
    frames: u64,
    zero_copy_in: u64,
    zero_copy_out: u64,
}

impl Stats {
    pub fn set_device(&mut self, device: &Device) {
        (self.backend, self.adapter) = (Some(device.backend()), Some(device.name()));
    }

    pub fn count(&mut self, journey: Journey) {
        self.frames += 1;
        self.zero_copy_in += u64::from(journey.zero_copy_in);
        self.zero_copy_out += u64::from(journey.zero_copy_out);
    }

    pub fn to_structure(&self) -> gst::Structure {
        gst::Structure::builder("application/x-rustpostfx-stats")
            .field("backend", self.backend.map(nick))
            .field("adapter", self.adapter.as_deref())
            .field("frames", self.frames)
            .field("zero-copy-in", self.zero_copy_in)
            .field("zero-copy-out", self.zero_copy_out)
            .build()
    }
}
