//! The buffers and commands with which one frame is transferred on the GPU's copy queues.
//!
//! On a single queue, a frame is uploaded, filtered and downloaded before the next one starts. But
//! the bus carries both directions at once, and the shaders do not need it. With a queue for each
//! direction, three frames make progress at a time, though each takes longer.

use super::CopySource;
use super::binding::{BoundBuffer, FrameBinding, INPUT, OUTPUT};
use crate::frame::Layout;
use crate::gpu::driver::{CopyCommands, CopyQueues};
use crate::gpu::{Error, Gpu};

pub struct CopyQueueTransfer {
    pub commands: CopyCommands,
    pub input: BoundBuffer,
    pub output: FrameBinding,
}

impl CopyQueueTransfer {
    pub fn new(
        gpu: &Gpu,
        queues: &CopyQueues,
        source: &CopySource,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let commands = queues.new_commands([source.range.size(), layout.bytes as u64])?;
        let [input, output] = commands.buffers();
        Ok(Self {
            commands,
            input: BoundBuffer::new(gpu, input, INPUT),
            output: BoundBuffer::new(gpu, output, OUTPUT).frame(0, &layout.planes),
        })
    }

    pub fn has_room_for(&self, source: &CopySource) -> bool {
        source.range.size() <= self.input.buffer.size()
    }
}
