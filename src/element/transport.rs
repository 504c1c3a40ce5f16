//! Takes buffers in the working format to the engine.

use std::sync::Arc;

use gst::buffer::{MappedBuffer, Readable, Writable};

use super::error::Error;
use super::imports::Imports;
use crate::frame::{Layout, Plane};
use crate::gpu::{self, Engine, Gpu, Input, Output};
use crate::plan::{Mask, Plan};

pub type Job = gpu::Job<MappedBuffer<Readable>, MappedBuffer<Writable>>;

pub struct Transport {
    engine: Engine,
    imports: Imports,
}

impl Transport {
    pub fn new(gpu: &Arc<Gpu>, layout: &Layout) -> Result<Self, Error> {
        Ok(Self {
            engine: Engine::new(Arc::clone(gpu), layout.clone())?,
            imports: Imports::new(Arc::clone(gpu)),
        })
    }

    pub fn load(&mut self, plan: &Plan) -> Result<(), Error> {
        Ok(self.engine.load(plan)?)
    }

    /// Starts the plan on `source`. After an error, no plan is loaded.
    pub fn submit(
        &mut self,
        source: gst::Buffer,
        planes: Vec<Plane>,
        mask: &Mask,
        target: gst::Buffer,
        zero_copy: bool,
    ) -> Result<Job, Error> {
        // Mapping joins several memories into a new one, which will not come again.
        let in_one_piece = source.n_memory() == 1;
        let source = source.into_mapped_buffer_readable();
        let (Ok(source), Ok(target)) = (source, target.into_mapped_buffer_writable()) else {
            return Err(Error::Unmappable);
        };
        let import = |buffer: &gst::BufferRef, bytes: &[u8]| {
            // SAFETY: `Input` and `Output` drop an import before the mapped buffer beside it.
            zero_copy.then(|| unsafe { self.imports.get(buffer, bytes) })?
        };
        let input = Input {
            import: in_one_piece
                .then(|| import(source.buffer(), &source))
                .flatten(),
            bytes: source,
            planes,
        };
        let output = Output {
            import: import(target.buffer(), &target),
            bytes: target,
        };
        Ok(self.engine.submit(input, mask, output)?)
    }
}
