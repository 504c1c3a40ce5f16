//! Host memory that the GPU reads and writes where it is.

use std::ops::Range;

use super::binding::{Binding, Bound, OUTPUT};
use super::{SharedBuffer, Source, Span};
use crate::frame::{Layout, Plane};
use crate::gpu::Gpu;

pub struct Import {
    pub(in crate::gpu) shared: SharedBuffer,
    bound: Bound,
    addresses: Range<usize>,
}

impl Import {
    /// For a buffer over the host memory from `address` on.
    pub(in crate::gpu) fn new(gpu: &Gpu, shared: SharedBuffer, address: usize) -> Self {
        Self {
            addresses: address..address + shared.buffer.size() as usize,
            bound: Bound::new(gpu, shared.buffer.clone(), OUTPUT),
            shared,
        }
    }

    /// `None` if `bytes` are not all within the import.
    pub(in crate::gpu) fn as_input(
        &self,
        bytes: &[u8],
        layout: &Layout,
        planes: &[Plane],
    ) -> Option<Source> {
        Some(Source::new(
            &self.bound.buffer,
            self.locate(bytes)?,
            layout,
            planes,
        ))
    }

    /// The same, and `bytes` must start at a whole word.
    pub(in crate::gpu) fn as_output(&self, bytes: &[u8], layout: &Layout) -> Option<Target> {
        let start = (self.locate(&bytes[..layout.bytes])).filter(|start| start % 4 == 0)?;
        Some(Target {
            span: Span {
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

/// Room for an output frame within an import, for a copy or for the shaders.
#[derive(Clone)]
pub struct Target {
    pub span: Span,
    pub binding: Binding,
}

impl Target {
    /// Records the barrier after which the host sees what the shaders wrote. wgpu adds it by
    /// itself only for buffers that it maps.
    pub fn hand_to_host(&self, encoder: &mut wgpu::CommandEncoder) {
        let transition = wgpu::BufferTransition {
            buffer: &self.span.buffer,
            state: wgpu::BufferUses::MAP_READ,
        };
        encoder.transition_resources([transition].into_iter(), std::iter::empty());
    }
}
