//! Host memory that is imported as a GPU buffer, so that frames in it need no staging.

use std::ops::Range;

use frame::{Layout, Plane};

use super::CopySource;
use super::binding::{BoundBuffer, FrameBinding};
use crate::gpu::Gpu;
use crate::gpu::driver::{BufferRange, SharedBuffer};

pub struct Import {
    pub(in crate::gpu) shared: SharedBuffer,
    bound: BoundBuffer,
    addresses: Range<usize>,
}

impl Import {
    /// Imports `bytes` as a buffer, if the driver can. It costs about as much as copying them once.
    ///
    /// # Safety
    ///
    /// The memory must stay allocated, at this address, until the import is dropped.
    pub unsafe fn new(gpu: &Gpu, bytes: &[u8]) -> Option<Self> {
        let import = gpu.errors.scope(|| {
            // SAFETY: the caller keeps the memory alive, and dropping the import destroys the buffer.
            let (shared, address) = unsafe { gpu.importer.as_ref()?.import(bytes) }?;
            Some(Self {
                addresses: address..address + shared.buffer.size() as usize,
                bound: BoundBuffer::new(gpu, shared.buffer.clone()),
                shared,
            })
        });
        import.ok().flatten()
    }

    /// `None` if `bytes` are not all within the import.
    pub(in crate::gpu) fn as_input(
        &self,
        bytes: &[u8],
        layout: &Layout,
        planes: &[Plane],
    ) -> Option<CopySource> {
        let start = self.locate(bytes)?;
        Some(CopySource::new(&self.bound.buffer, start, layout, planes))
    }

    /// `None` if `bytes` are not all within the import, or not aligned to 32 bits.
    pub(in crate::gpu) fn as_output(
        &self,
        bytes: &[u8],
        layout: &Layout,
    ) -> Option<ImportedOutput> {
        let start = (self.locate(&bytes[..layout.bytes])).filter(|start| start % 4 == 0)?;
        Some(ImportedOutput {
            range: BufferRange {
                buffer: self.bound.buffer.clone(),
                bytes: start as u64..(start + layout.bytes) as u64,
            },
            binding: self.bound.frame(start as isize, &layout.planes),
        })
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
        self.bound.buffer.destroy();
    }
}

/// An output frame within an import, as a copy and as the shaders address it.
#[derive(Clone)]
pub struct ImportedOutput {
    pub range: BufferRange,
    pub binding: FrameBinding,
}

impl ImportedOutput {
    /// Records the barrier after which the host sees what the shaders wrote. wgpu adds it by
    /// itself only for buffers that it maps.
    pub fn record_host_barrier(&self, encoder: &mut wgpu::CommandEncoder) {
        let transition = wgpu::BufferTransition {
            buffer: &self.range.buffer,
            state: wgpu::BufferUses::MAP_READ,
        };
        encoder.transition_resources([transition].into_iter(), std::iter::empty());
    }
}
