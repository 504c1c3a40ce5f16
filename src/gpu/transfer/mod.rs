//! How frames reach the shaders and come back: straight from and to their own memory where the
//! driver can import it or it is the GPU's, and through staging buffers otherwise.

mod binding;
mod copier;
mod copy_queue;
mod device_frame;
mod device_input;
mod import;
mod param_buffer;
mod staging;

pub use binding::FrameBinding;
pub use copier::Copier;
pub use copy_queue::CopyQueueTransfer;
pub use device_frame::DeviceFrame;
pub use device_input::{CopySource, DeviceInputBuffer};
use frame::Plane;
pub use import::{Import, ImportedOutput};
pub use param_buffer::ParamBuffer;
pub use staging::{DownloadBuffer, UploadBuffer};
use wgpu::BufferUsages;

use super::Gpu;

/// A device buffer that passes can write in place of the output, and read in place of the input.
pub fn intermediate(gpu: &Gpu, label: &str, bytes: usize, planes: &[Plane]) -> FrameBinding {
    let buffer = buffer(gpu, label, bytes, BufferUsages::STORAGE);
    binding::BoundBuffer::new(gpu, buffer).frame(0, planes)
}

pub fn buffer(gpu: &Gpu, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: bytes as u64,
        usage,
        mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
    })
}
