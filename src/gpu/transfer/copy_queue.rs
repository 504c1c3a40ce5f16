//! The buffers and commands with which one frame is transferred on the GPU's copy queues.
//!
//! On a single queue, a frame is uploaded, filtered and downloaded before the next one starts. But
//! the bus carries both directions at once, and the shaders do not need it. With a queue for each
//! direction, three frames make progress at a time, though each takes longer.

use frame::Layout;

use super::CopySource;
use super::binding::{BoundBuffer, FrameBinding};
use crate::gpu::driver::{CopyCommands, CopyQueues};
use crate::gpu::shaders::Group;
use crate::gpu::{Error, Gpu};
use crate::plan::Mask;

pub struct CopyQueueTransfer {
    pub commands: CopyCommands,
    pub input: BoundBuffer,
    pub output: FrameBinding,
    /// A buffer for a small mask, and the mask that it holds.
    pub mask_group: wgpu::BindGroup,
    pub mask: Option<Mask>,
}

impl CopyQueueTransfer {
    /// The largest mask that is uploaded with the frame. On the main queue, any read of host memory
    /// holds up the passes for as long as it waits behind other frames' transfers.
    pub const MAX_MASK_BYTES: usize = 256 << 10;

    pub fn new(
        gpu: &Gpu,
        queues: &CopyQueues,
        source: &CopySource,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let sizes = [
            source.range.size(),
            layout.bytes as u64,
            Self::MAX_MASK_BYTES as u64,
        ];
        let commands = queues.new_commands(sizes)?;
        let [input, output, mask] = commands.buffers();
        Ok(Self {
            commands,
            mask_group: gpu.bind(Group::Mask, [mask.as_entire_binding()]),
            mask: None,
            input: BoundBuffer::new(gpu, input),
            output: BoundBuffer::new(gpu, output).frame(0, &layout.planes),
        })
    }

    pub fn has_room_for(&self, source: &CopySource) -> bool {
        source.range.size() <= self.input.buffer.size()
    }
}
