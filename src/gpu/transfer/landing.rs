//! Where the input frame arrives in the GPU's own memory.
//!
//! A shader could read imported memory directly, but reads wait for the bus's round trip, and
//! the copy engine keeps more of them under way. Writes wait for nothing, so results go direct.

use wgpu::{BufferUsages, COPY_BUFFER_ALIGNMENT};

use super::{INPUT_GROUP, InputBinding, Placement, buffer};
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
pub struct Landing(Option<(wgpu::Buffer, [wgpu::BindGroup; 2])>);

impl Landing {
    /// Records the frame's way across the bus, with its strides as they are.
    pub fn receive(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        layout: &Layout,
        source: &Source,
    ) -> InputBinding {
        let (span, word) = (layout.span(&source.planes), COPY_BUFFER_ALIGNMENT as usize);
        let first = (source.start + span.start) / word * word;
        let size = (source.start + span.end - first).next_multiple_of(word);

        self.0.take_if(|(buffer, _)| buffer.size() < size as u64);
        let (buffer, [for_read, for_write]) = self.0.get_or_insert_with(|| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            let buffer = buffer(gpu, "landing", size, usage);
            let bind = |shader| gpu.bind(shader, INPUT_GROUP, [buffer.as_entire_binding()]);
            let bind_groups = [Shader::Read, Shader::Write].map(bind);
            (buffer, bind_groups)
        });
        encoder.copy_buffer_to_buffer(source.buffer, first as u64, buffer, 0, size as u64);
        InputBinding {
            for_read: for_read.clone(),
            for_write: for_write.clone(),
            placement: Placement::new(source.start as isize - first as isize, &source.planes),
        }
    }
}
