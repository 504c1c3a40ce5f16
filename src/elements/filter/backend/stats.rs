//! The `stats` property.

use super::Device;
use crate::effects::nick;
use crate::elements::filter::properties::BackendType;

/// Whether a filtered frame was read and written with no copy by the CPU.
#[derive(Clone, Copy, Debug)]
pub struct TransferStats {
    pub zero_copy_in: bool,
    pub zero_copy_out: bool,
    pub is_gl: bool,
}

impl TransferStats {
    pub fn in_gl_memory(is_shared: bool) -> Self {
        Self {
            zero_copy_in: is_shared,
            zero_copy_out: is_shared,
            is_gl: true,
        }
    }

    pub fn is_gl_shared(self) -> bool {
        self.is_gl && self.zero_copy_out
    }
}

#[derive(Default)]
pub struct Stats {
    backend: Option<BackendType>,
    adapter: Option<String>,
    frames: u64,
    zero_copy_in: u64,
    zero_copy_out: u64,
    gl_shared: u64,
    gl_mapped: u64,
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
        self.gl_shared += u64::from(transfer.is_gl_shared());
        self.gl_mapped += u64::from(transfer.is_gl && !transfer.zero_copy_out);
    }

    pub fn to_structure(&self) -> gst::Structure {
        gst::Structure::builder("application/x-rustpostfx-stats")
            .field("backend", self.backend.map(nick))
            .field("adapter", self.adapter.as_deref())
            .field("frames", self.frames)
            .field("zero-copy-in", self.zero_copy_in)
            .field("zero-copy-out", self.zero_copy_out)
            .field("gl-shared", self.gl_shared)
            .field("gl-mapped", self.gl_mapped)
            .build()
    }
}
