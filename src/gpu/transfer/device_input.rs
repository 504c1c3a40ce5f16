//! Copies the input frame into device memory, on the main queue.
//!
//! A shader could read imported memory directly, but reads wait for the bus's round trip, and
//! the copy engine keeps more of them under way. Writes do not wait, so shaders write directly.

use frame::{Layout, Plane};
use wgpu::{BufferUsages, COPY_BUFFER_ALIGNMENT};

use super::binding::{BoundBuffer, FrameBinding};
use super::buffer;
use crate::gpu::Gpu;
use crate::gpu::driver::BufferRange;

/// A frame in host memory that the GPU can copy from, with its strides as they are.
pub struct CopySource {
    /// Holds all the samples of `planes`.
    pub range: BufferRange,
    /// Where the frame's first byte would lie in `range`.
    start: isize,
    planes: Vec<Plane>,
}

impl CopySource {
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
            range: BufferRange {
                buffer: buffer.clone(),
                bytes: first as u64..end as u64,
            },
            start: start as isize - first as isize,
            planes: planes.to_vec(),
        }
    }

    /// The frame, once its range has been copied to the start of `device`.
    pub fn after_copy_to(&self, device: &BoundBuffer) -> FrameBinding {
        device.frame(self.start, &self.planes)
    }
}

/// One buffer serves any number of frames in flight, because the queue runs them in order.
#[derive(Default)]
pub struct DeviceInputBuffer(Option<BoundBuffer>);

impl DeviceInputBuffer {
    pub fn record_copy(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        source: &CopySource,
    ) -> FrameBinding {
        let (range, size) = (&source.range, source.range.size());
        self.0.take_if(|device| device.buffer.size() < size);
        let device = self.0.get_or_insert_with(|| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            BoundBuffer::new(gpu, buffer(gpu, "input", size as usize, usage))
        });
        encoder.copy_buffer_to_buffer(&range.buffer, range.bytes.start, &device.buffer, 0, size);
        source.after_copy_to(device)
    }
}
