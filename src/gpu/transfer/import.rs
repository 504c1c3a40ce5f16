//! Host memory that the GPU reads and writes where it is.

use std::ops::Range;

use super::landing::Source;
use super::{Importer, OutputBinding, Placement, bind_output};
use crate::frame::Plane;
use crate::gpu::Gpu;

pub struct Import {
    buffer: wgpu::Buffer,
    addresses: Range<usize>,
    for_writing: wgpu::BindGroup,
}

impl Import {
    /// # Safety
    ///
    /// As [`Gpu::import`], and `importer` must be that of `gpu`.
    pub(in crate::gpu) unsafe fn new(gpu: &Gpu, importer: &Importer, bytes: &[u8]) -> Option<Self> {
        // SAFETY: the caller's promises are the same.
        let (buffer, start) = unsafe { importer.import(&gpu.device, bytes) }?;
        Some(Self {
            addresses: start..start + buffer.size() as usize,
            for_writing: bind_output(gpu, &buffer),
            buffer,
        })
    }

    /// `None` if `bytes` are not all within the import.
    pub(in crate::gpu) fn as_input(&self, bytes: &[u8], planes: &[Plane]) -> Option<Source<'_>> {
        Some(Source {
            buffer: &self.buffer,
            start: self.locate(bytes)?,
            planes: planes.to_vec(),
        })
    }

    /// As [`Self::as_input`], and `bytes` must start at a whole word.
    pub(in crate::gpu) fn as_output(
        &self,
        bytes: &[u8],
        planes: &[Plane],
    ) -> Option<OutputBinding> {
        let start = self.locate(bytes).filter(|start| start % 4 == 0)?;
        Some(OutputBinding {
            bind_group: self.for_writing.clone(),
            placement: Placement::new(start as isize, planes),
        })
    }

    /// Records the barrier after which the host sees what the shaders wrote. wgpu adds it by
    /// itself only for buffers that it maps.
    pub(in crate::gpu) fn hand_to_host(&self, encoder: &mut wgpu::CommandEncoder) {
        let transition = wgpu::BufferTransition {
            buffer: &self.buffer,
            state: wgpu::BufferUses::MAP_READ,
        };
        encoder.transition_resources([transition].into_iter(), std::iter::empty());
    }

    fn locate(&self, bytes: &[u8]) -> Option<usize> {
        let start = bytes.as_ptr().addr().checked_sub(self.addresses.start)?;
        (start + bytes.len() <= self.addresses.len()).then_some(start)
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        // Merely dropping the buffer would leave the import to whichever thread holds it last,
        // perhaps after the memory is gone.
        self.buffer.destroy();
    }
}
