//! Where the input frame arrives in the GPU's own memory.
//!
//! A shader could read imported memory directly, but reads wait for the bus's round trip, and
//! the copy engine keeps more of them under way. Writes wait for nothing, so results go direct.

use wgpu::{BufferUsages, COPY_BUFFER_ALIGNMENT};

use super::{FrameBinding, bind_frame, buffer};
use crate::frame::{Layout, Plane};
use crate::gpu::Gpu;
use crate::gpu::shaders::Shader;

/// A frame in host memory that the GPU can copy from.
pub struct Source<'a> {
    pub(super) buffer: &'a wgpu::Buffer,
    /// Where the frame's first byte lies in `buffer`.
    pub(super) start: usize,
    pub(super) planes: Vec<Plane>,
}

/// One serves any number of frames in flight, because the queue runs them in order.
#[derive(Default)]
pub struct Landing(Option<(wgpu::Buffer, wgpu::BindGroup)>);

impl Landing {
    /// Records the frame's way across the bus, with its strides as they are.
    pub fn receive(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        layout: &Layout,
        source: &Source,
    ) -> FrameBinding {
        let (span, word) = (layout.span(&source.planes), COPY_BUFFER_ALIGNMENT as usize);
        let first = (source.start + span.start) / word * word;
        let size = (source.start + span.end - first).next_multiple_of(word);

        self.0.take_if(|(buffer, _)| buffer.size() < size as u64);
        let (buffer, bind_group) = self.0.get_or_insert_with(|| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            let buffer = buffer(gpu, "landing", size, usage);
            let bind_group = bind_frame(gpu, Shader::Read, &buffer);
            (buffer, bind_group)
        });
        encoder.copy_buffer_to_buffer(source.buffer, first as u64, buffer, 0, size as u64);
        FrameBinding::new(
            bind_group,
            source.start as isize - first as isize,
            &source.planes,
        )
    }
}
