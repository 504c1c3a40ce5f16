//! Frames as `frame.wgsl` sees them.

use frame::Plane;

use crate::gpu::Gpu;
use crate::gpu::shaders::Group;

/// A buffer with its bind groups as the input and as the output.
#[derive(Clone)]
pub struct BoundBuffer {
    pub buffer: wgpu::Buffer,
    groups: [wgpu::BindGroup; 2],
}

impl BoundBuffer {
    pub fn new(gpu: &Gpu, buffer: wgpu::Buffer) -> Self {
        let groups = [Group::Input, Group::Output]
            .map(|group| gpu.bind(group, [buffer.as_entire_binding()]));
        Self { buffer, groups }
    }

    /// The frame whose first byte would lie at `start` in the buffer.
    pub fn frame(&self, start: isize, planes: &[Plane]) -> FrameBinding {
        let (mut offsets, mut strides) = ([0; 4], [0; 4]);
        for (index, plane) in planes.iter().enumerate() {
            offsets[index] = plane.offset.wrapping_add_signed(start) as u32;
            strides[index] = plane.stride as u32;
        }
        FrameBinding {
            groups: self.groups.clone(),
            placement: [offsets, strides],
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct FrameBinding {
    groups: [wgpu::BindGroup; 2],
    placement: [[u32; 4]; 2],
}

impl FrameBinding {
    /// Whether every row starts at a whole word.
    pub fn is_aligned(&self) -> bool {
        self.placement
            .as_flattened()
            .iter()
            .all(|bytes| bytes % 4 == 0)
    }

    pub fn set(pass: &mut wgpu::ComputePass, frames @ [input, output]: [&Self; 2]) {
        pass.set_bind_group(Group::Input as u32, &input.groups[0], &[]);
        pass.set_bind_group(Group::Output as u32, &output.groups[1], &[]);
        pass.set_immediates(0, bytemuck::bytes_of(&frames.map(|frame| frame.placement)));
    }
}
