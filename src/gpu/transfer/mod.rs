//! How frames reach the shaders and come back: straight from and to their own memory where the
//! driver can import it, and through staging buffers otherwise.

#[cfg_attr(any(target_os = "linux", windows), path = "vulkan.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "portable.rs")]
mod driver;
mod import;
mod landing;
mod staging;
mod table;

pub use driver::{Importer, open_device};
pub use import::Import;
pub use landing::Landing;
pub use staging::{Download, Upload};
pub use table::Table;

use wgpu::BufferUsages;

use super::Gpu;
use super::shaders::Shader;
use crate::frame::Plane;

const INPUT_GROUP: u32 = 1;
const OUTPUT_GROUP: u32 = 2;

/// The offset of each plane of a frame, then the stride of each.
#[derive(Clone, Copy)]
struct Placement([[u32; 4]; 2]);

impl Placement {
    /// For a frame whose first byte would lie at `start` in the bound buffer.
    fn new(start: isize, planes: &[Plane]) -> Self {
        let (mut offsets, mut strides) = ([0; 4], [0; 4]);
        for (index, plane) in planes.iter().enumerate() {
            offsets[index] = plane.offset.wrapping_add_signed(start) as u32;
            strides[index] = plane.stride as u32;
        }
        Self([offsets, strides])
    }
}

pub struct InputBinding {
    /// A bind group suits only the shader that it was made for.
    for_read: wgpu::BindGroup,
    for_write: wgpu::BindGroup,
    placement: Placement,
}

pub struct OutputBinding {
    bind_group: wgpu::BindGroup,
    placement: Placement,
}

/// Both frames as `frame.wgsl` sees them.
pub struct Frames {
    pub input: InputBinding,
    pub output: OutputBinding,
}

impl Frames {
    pub fn set_for_read(&self, pass: &mut wgpu::ComputePass) {
        pass.set_bind_group(INPUT_GROUP, &self.input.for_read, &[]);
        self.set_placements(pass);
    }

    pub fn set_for_write(&self, pass: &mut wgpu::ComputePass) {
        pass.set_bind_group(INPUT_GROUP, &self.input.for_write, &[]);
        pass.set_bind_group(OUTPUT_GROUP, &self.output.bind_group, &[]);
        self.set_placements(pass);
    }

    fn set_placements(&self, pass: &mut wgpu::ComputePass) {
        let placements = [self.input.placement.0, self.output.placement.0];
        pass.set_immediates(0, bytemuck::bytes_of(&placements));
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

fn bind_output(gpu: &Gpu, frame: &wgpu::Buffer) -> wgpu::BindGroup {
    gpu.bind(Shader::Write, OUTPUT_GROUP, [frame.as_entire_binding()])
}
