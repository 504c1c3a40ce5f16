//! How frames reach the shaders and come back: straight from and to their own memory where the
//! driver can import it, and through staging buffers otherwise.

mod binding;
mod copier;
mod device_input;
#[cfg_attr(any(target_os = "linux", windows), path = "vulkan/mod.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "portable.rs")]
mod driver;
mod import;
mod param_buffer;
mod queued;
mod staging;

pub use binding::{FrameBinding, Frames};
pub use copier::Copier;
pub use device_input::{CopySource, DeviceInputBuffer};
pub use driver::{CopyCommands, CopyQueues, Importer, SharedBuffer, open_device};
pub use import::{Import, ImportedOutput};
pub use param_buffer::ParamBuffer;
pub use queued::QueuedTransfer;
pub use staging::{DownloadBuffer, UploadBuffer};

use std::ops::Range;

use wgpu::BufferUsages;

use super::Gpu;
use crate::frame::Layout;

/// A device, and what its driver offers beyond wgpu.
pub struct OpenedDevice {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub importer: Option<Importer>,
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
            copy_queues: None,
        })
    }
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

/// A device buffer for a result that has yet to be converted.
pub fn unconverted(gpu: &Gpu, layout: &Layout) -> FrameBinding {
    let buffer = buffer(gpu, "unconverted", layout.bytes, BufferUsages::STORAGE);
    binding::BoundBuffer::new(gpu, buffer, binding::UNCONVERTED).frame(0, &layout.planes)
}

pub fn buffer(gpu: &Gpu, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: bytes as u64,
        usage,
        mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
    })
}
