//! The `stats` property.

use super::Device;
use crate::elements::filter::properties::{BackendType, nick};

/// Whether a filtered frame was read and written in place.
#[derive(Clone, Copy, Debug)]
pub struct TransferStats {
    pub zero_copy_in: bool,
    pub zero_copy_out: bool,
}

#[derive(Default)]
pub struct Stats {
    backend: Option<BackendType>,
    adapter: Option<String>,
    frames: u64,
    zero_copy_in: u64,
    zero_copy_out: u64,
}

impl Stats {
    pub fn set_device(&mut self, device: &Device) {
        self.adapter = Some(device.name());
        self.backend = Some(match device {
            Device::Gpu(_) => BackendType::Gpu,
            Device::Cpu(_) => BackendType::Cpu,
        });
    }

    pub fn count(&mut self, transfer: TransferStats) {
        self.frames += 1;
        self.zero_copy_in += u64::from(transfer.zero_copy_in);
        self.zero_copy_out += u64::from(transfer.zero_copy_out);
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
