//! What a driver may offer beyond wgpu: imports of host memory, exports of device memory, and copy queues.

#[cfg_attr(any(target_os = "linux", windows), path = "vulkan/mod.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "portable.rs")]
mod platform;

use std::ops::Range;

pub use platform::{
    CopyCommands, CopyQueues, ExportedBuffer, Exporter, Importer, SharedBuffer, open_device,
};

/// A device, and what its driver offers beyond wgpu.
pub struct OpenedDevice {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub importer: Option<Importer>,
    pub exporter: Option<Exporter>,
    pub copy_queues: Option<CopyQueues>,
}

impl OpenedDevice {
    fn without_extensions(
        adapter: &wgpu::Adapter,
        descriptor: &wgpu::DeviceDescriptor,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let (device, queue) = pollster::block_on(adapter.request_device(descriptor))?;
        Ok(Self {
            device,
            queue,
            importer: None,
            exporter: None,
            copy_queues: None,
        })
    }
}

/// Two APIs can share memory only if they report the same.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Uuids {
    pub device: [u8; 16],
    pub driver: [u8; 16],
}

/// The direction in which an exported buffer changes hands, as Vulkan sees it.
#[derive(Clone, Copy)]
pub enum Ownership {
    Acquire,
    Release,
}

/// A range of whole 32-bit words in a buffer.
#[derive(Clone)]
pub struct BufferRange {
    pub buffer: wgpu::Buffer,
    pub bytes: Range<u64>,
}

impl BufferRange {
    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

/// For the input and the output, the imported buffer and the frame's range in it.
pub type HostRanges<'a> = [(&'a SharedBuffer, &'a BufferRange); 2];
