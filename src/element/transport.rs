//! Takes buffers in the working format to the engine and back.

use std::sync::Arc;

use gst::buffer::{MappedBuffer, Readable, Writable};

use super::error::Error;
use super::imports::Imports;
use super::stats::Journey;
use crate::frame::{Layout, Plane};
use crate::gpu::{Engine, Gpu, Input, Output};
use crate::plan::{Mask, Plan};

pub struct Transport {
    engine: Engine<MappedBuffer<Readable>, MappedBuffer<Writable>>,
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

    /// Runs the plan on `source`, and returns `target` only if it holds the whole result.
    pub fn run(
        &mut self,
        source: gst::Buffer,
        planes: Vec<Plane>,
        mask: &Mask,
        target: gst::Buffer,
        zero_copy: bool,
    ) -> Result<(gst::Buffer, Journey), Error> {
        // Mapping joins several memories into a new one, which will not come again.
        let in_one_piece = source.n_memory() == 1;
        let source = source.into_mapped_buffer_readable();
        let (Ok(source), Ok(target)) = (source, target.into_mapped_buffer_writable()) else {
            return Err(Error::Unmappable);
        };
        let import = |buffer: &gst::BufferRef, bytes: &[u8], reused| {
            // SAFETY: `Input` and `Output` drop an import before the mapped buffer beside it.
            zero_copy.then(|| unsafe { self.imports.get(buffer, bytes, reused) })?
        };
        let input = Input {
            import: in_one_piece
                .then(|| import(source.buffer(), &source, false))
                .flatten(),
            bytes: source,
            planes,
        };
        let output = Output {
            import: import(target.buffer(), &target, true),
            bytes: target,
        };
        self.engine.submit(input, mask, output)?;
        let finished = self.engine.collect()?.expect("a frame was just submitted");
        let journey = Journey {
            zero_copy_in: finished.read_in_place,
            zero_copy_out: finished.written_in_place,
        };
        Ok((finished.bytes.into_buffer(), journey))
    }
}
