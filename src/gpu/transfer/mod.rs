//! How frames reach the shaders and come back: straight from and to their own memory where the
//! driver can import it, and through staging buffers otherwise.

mod binding;
mod copier;
mod crossing;
#[cfg_attr(any(target_os = "linux", windows), path = "vulkan/mod.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "portable.rs")]
mod driver;
mod import;
mod landing;
mod staging;
mod table;

pub use binding::{Binding, Frames};
pub use copier::Copier;
pub use crossing::Crossing;
pub use driver::{CopyQueues, Importer, Relay, SharedBuffer, open_device};
pub use import::{Import, Target};
pub use landing::{Landing, Source};
pub use staging::{Download, Upload};
pub use table::Table;

use std::ops::Range;

use wgpu::BufferUsages;

use super::Gpu;
use crate::frame::Layout;

/// A device, and what its driver offers beyond wgpu.
pub struct Opened {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub importer: Option<Importer>,
    pub copy_queues: Option<CopyQueues>,
}

impl Opened {
    fn plain(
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

/// Whole words of a buffer.
#[derive(Clone)]
pub struct Span {
    pub buffer: wgpu::Buffer,
    pub bytes: Range<u64>,
}

impl Span {
    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

/// The input's import and its place in that, and the same for the output.
pub type Ends<'a> = [(&'a SharedBuffer, &'a Span); 2];

/// Room in the GPU's memory for a result that has yet to be converted.
pub fn unconverted(gpu: &Gpu, layout: &Layout) -> Binding {
    let buffer = buffer(gpu, "unconverted", layout.bytes, BufferUsages::STORAGE);
    binding::Bound::new(gpu, buffer, binding::UNCONVERTED).frame(0, &layout.planes)
}

pub fn buffer(gpu: &Gpu, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: bytes as u64,
        usage,
        mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
    })
}
