//! How frames reach the shaders and come back: straight from and to their own memory where the
//! driver can import it, and through staging buffers otherwise.

#[cfg_attr(any(target_os = "linux", windows), path = "vulkan.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "portable.rs")]
mod driver;
mod import;
mod landing;
mod staging;

pub use driver::{Importer, open_device};
pub use import::Import;
pub use landing::Landing;
pub use staging::{Download, Upload};

use wgpu::BufferUsages;

use super::Gpu;
use super::shaders::Shader;
use crate::frame::Plane;

const FRAME_GROUP: u32 = 1;

/// A frame as `frame.wgsl` sees it.
pub struct FrameBinding {
    bind_group: wgpu::BindGroup,
    /// The offset of each plane, then the stride of each.
    placement: [[u32; 4]; 2],
}

impl FrameBinding {
    /// For a frame whose first byte would lie at `start` in the bound buffer.
    fn new(bind_group: &wgpu::BindGroup, start: isize, planes: &[Plane]) -> Self {
        let (mut offsets, mut strides) = ([0; 4], [0; 4]);
        for (index, plane) in planes.iter().enumerate() {
            offsets[index] = plane.offset.wrapping_add_signed(start) as u32;
            strides[index] = plane.stride as u32;
        }
        Self {
            bind_group: bind_group.clone(),
            placement: [offsets, strides],
        }
    }

    pub fn set(&self, pass: &mut wgpu::ComputePass) {
        pass.set_bind_group(FRAME_GROUP, &self.bind_group, &[]);
        pass.set_immediates(0, bytemuck::bytes_of(&self.placement));
    }
}

fn buffer(gpu: &Gpu, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: bytes as u64,
        usage,
        mapped_at_creation: usage.contains(BufferUsages::MAP_WRITE),
    })
}

fn bind_frame(gpu: &Gpu, shader: Shader, frame: &wgpu::Buffer) -> wgpu::BindGroup {
    (gpu.pipelines).bind(
        &gpu.device,
        shader,
        FRAME_GROUP,
        [frame.as_entire_binding()],
    )
}
