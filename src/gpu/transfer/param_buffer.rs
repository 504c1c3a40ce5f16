//! A buffer for shader parameters or the mask, which may be rewritten for every frame.

use wgpu::util::StagingBelt;
use wgpu::{BufferSize, BufferUsages};

use super::buffer;
use crate::gpu::{Error, Gpu};

const MIN_SIZE: usize = 4096;

/// Unlike the queue's own writes, a write here allocates nothing.
pub struct ParamBuffer {
    pub buffer: wgpu::Buffer,
    belt: StagingBelt,
}

impl ParamBuffer {
    /// The buffer in `place`, replaced by a larger one if it cannot hold `bytes`, and whether it was.
    pub fn with_room<'a>(
        gpu: &Gpu,
        place: &'a mut Option<Self>,
        bytes: usize,
    ) -> (&'a mut Self, bool) {
        place.take_if(|params| params.buffer.size() < bytes as u64);
        let is_new = place.is_none();
        let params = place.get_or_insert_with(|| {
            let size = bytes.next_power_of_two().max(MIN_SIZE);
            let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_DST;
            Self {
                buffer: buffer(gpu, "params", size, usage),
                belt: StagingBelt::new(gpu.device.clone(), size as u64),
            }
        });
        (params, is_new)
    }

    /// Frames that were submitted before `encoder` keep the old contents.
    pub fn write(&mut self, encoder: &mut wgpu::CommandEncoder, bytes: &[u8]) -> Result<(), Error> {
        let Some(size) = BufferSize::new(bytes.len() as u64) else {
            return Ok(());
        };
        // The belt's own `write_buffer` would panic on a lost device.
        let staged = self.belt.allocate(size, BufferSize::MIN);
        staged.get_mapped_range_mut()?.copy_from_slice(bytes);
        encoder.copy_buffer_to_buffer(
            staged.buffer(),
            staged.offset(),
            &self.buffer,
            0,
            size.get(),
        );
        self.belt.finish_and_recall_on_submit(encoder);
        Ok(())
    }
}
