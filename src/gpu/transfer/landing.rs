//! Where the input frame arrives in the GPU's own memory, on its way through one queue.
//!
//! A shader could read imported memory directly, but reads wait for the bus's round trip, and
//! the copy engine keeps more of them under way. Writes wait for nothing, so results go direct.

use wgpu::{BufferUsages, COPY_BUFFER_ALIGNMENT};

use super::binding::{Binding, Bound, INPUT};
use super::{Span, buffer};
use crate::frame::{Layout, Plane};
use crate::gpu::Gpu;

/// A frame in host memory that the GPU can copy from, with its strides as they are.
pub struct Source {
    /// Holds all the samples of `planes`.
    pub span: Span,
    /// Where the frame's first byte would lie in `span`.
    start: isize,
    planes: Vec<Plane>,
}

impl Source {
    /// For the frame whose first byte lies at `start` in `buffer`.
    pub(super) fn new(
        buffer: &wgpu::Buffer,
        start: usize,
        layout: &Layout,
        planes: &[Plane],
    ) -> Self {
        let (samples, word) = (layout.span(planes), COPY_BUFFER_ALIGNMENT as usize);
        let first = (start + samples.start) / word * word;
        let end = (start + samples.end).next_multiple_of(word);
        Self {
            span: Span {
                buffer: buffer.clone(),
                bytes: first as u64..end as u64,
            },
            start: start as isize - first as isize,
            planes: planes.to_vec(),
        }
    }

    /// The frame, once its span has been copied to the start of `landing`.
    pub(super) fn within(&self, landing: &Bound) -> Binding {
        landing.frame(self.start, &self.planes)
    }
}

/// One serves any number of frames in flight, because the queue runs them in order.
#[derive(Default)]
pub struct Landing(Option<Bound>);

impl Landing {
    /// Records the frame's way across the bus.
    pub fn receive(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        source: &Source,
    ) -> Binding {
        let (span, size) = (&source.span, source.span.size());
        self.0.take_if(|landing| landing.buffer.size() < size);
        let landing = self.0.get_or_insert_with(|| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            Bound::new(gpu, buffer(gpu, "landing", size as usize, usage), INPUT)
        });
        encoder.copy_buffer_to_buffer(&span.buffer, span.bytes.start, &landing.buffer, 0, size);
        source.within(landing)
    }
}
