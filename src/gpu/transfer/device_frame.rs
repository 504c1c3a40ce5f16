//! A frame in the GPU's own memory, which another API on the same GPU writes or reads.

use std::sync::Arc;

use frame::Layout;

use super::binding::{BoundBuffer, FrameBinding};
use crate::gpu::driver::ExportedBuffer;
use crate::gpu::{Error, Gpu};

/// Mesa's software GL imports a buffer only from memory that is somewhat larger.
const SPARE_BYTES: usize = 64;

/// It has the default planes. A submission waits for the semaphore of its input, which the other
/// API must have been told to signal. It signals that of its output, for which the other API must
/// then wait. Without semaphores, the other API must have finished with both before the submission.
pub struct DeviceFrame {
    pub exported: ExportedBuffer,
    pub(in crate::gpu) binding: FrameBinding,
}

impl DeviceFrame {
    pub fn new(gpu: &Gpu, layout: &Layout, wants_semaphore: bool) -> Result<Arc<Self>, Error> {
        let exporter = (gpu.exporter.as_ref())
            .ok_or_else(|| Error::Refused("its driver exports no memory".into()))?;
        gpu.errors.scope(|| {
            let exported =
                exporter.new_buffer((layout.bytes + SPARE_BYTES) as u64, wants_semaphore)?;
            let binding = BoundBuffer::new(gpu, exported.buffer().clone()).frame(0, &layout.planes);
            Ok(Arc::new(Self { exported, binding }))
        })?
    }
}
