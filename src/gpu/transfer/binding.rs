//! Frames as `frame.wgsl` sees them.

use std::sync::Arc;

use crate::frame::Plane;
use crate::gpu::Gpu;
use crate::gpu::shaders::Shader;

/// The shaders that use a buffer, each with the number of its bind group.
pub type Users = [(Shader, u32); 2];

pub const INPUT: Users = [(Shader::Read, 1), (Shader::Write, 1)];
pub const OUTPUT: Users = [(Shader::Write, 2), (Shader::Convert, 2)];
pub const UNCONVERTED: Users = [(Shader::Write, 2), (Shader::Convert, 1)];

/// A buffer with a bind group for each shader that uses it, since their layouts differ.
#[derive(Clone)]
pub struct BoundBuffer {
    pub buffer: wgpu::Buffer,
    groups: Arc<[(Shader, u32, wgpu::BindGroup)]>,
}

impl BoundBuffer {
    pub fn new(gpu: &Gpu, buffer: wgpu::Buffer, users: Users) -> Self {
        let bind = |(shader, number)| {
            let group = gpu.bind(shader, number, [buffer.as_entire_binding()]);
            (shader, number, group)
        };
        Self {
            groups: users.map(bind).into(),
            buffer,
        }
    }

    /// The frame whose first byte would lie at `start` in the buffer.
    pub fn frame(&self, start: isize, planes: &[Plane]) -> FrameBinding {
        let (mut offsets, mut strides) = ([0; 4], [0; 4]);
        for (index, plane) in planes.iter().enumerate() {
            offsets[index] = plane.offset.wrapping_add_signed(start) as u32;
            strides[index] = plane.stride as u32;
        }
        FrameBinding {
            groups: Arc::clone(&self.groups),
            placement: [offsets, strides],
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct FrameBinding {
    groups: Arc<[(Shader, u32, wgpu::BindGroup)]>,
    placement: [[u32; 4]; 2],
}

pub struct Frames<'a> {
    pub input: FrameBinding,
    /// Takes the result if it has yet to be converted.
    pub unconverted: Option<&'a FrameBinding>,
    pub output: FrameBinding,
}

impl Frames<'_> {
    /// Gives `shader` the frames that it uses, if any.
    pub fn set(&self, pass: &mut wgpu::ComputePass, shader: Shader) {
        let written = self.unconverted.unwrap_or(&self.output);
        let frames = match shader {
            Shader::Read | Shader::Write => [&self.input, written],
            Shader::Convert => [written, &self.output],
            _ => return,
        };
        let groups = frames.iter().flat_map(|frame| frame.groups.iter());
        for (_, number, group) in groups.filter(|(user, ..)| *user == shader) {
            pass.set_bind_group(*number, group, &[]);
        }
        pass.set_immediates(0, bytemuck::bytes_of(&frames.map(|frame| frame.placement)));
    }
}
