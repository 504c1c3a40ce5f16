//! Takes buffers in the working format to either engine.

use std::sync::{Arc, LazyLock};

use gst::DebugLogger;
use gst::buffer::{MappedBuffer, Writable};
use gst::memory::{MappedMemory, Readable};

use super::device::Device;
use super::error::Error;
use super::imports::Imports;
use super::stats::Journey;
use crate::frame::{Conversion, Layout, Plane};
use crate::plan::{Mask, Plan};
use crate::{cpu, gpu};

static PASSES: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new(
        "rustpostfx-passes",
        gst::DebugColorFlags::empty(),
        Some("GPU time of each pass; turns the copy queues off"),
    )
});

#[expect(clippy::large_enum_variant, reason = "a stream has only one")]
pub enum Transport {
    /// With the imports of inputs and of outputs.
    Gpu(gpu::Engine, [Imports; 2]),
    Cpu(cpu::Engine),
}

impl Transport {
    /// It may or may not take on the conversion.
    pub fn new(
        device: &Device,
        layout: &Layout,
        conversion: Option<Conversion>,
    ) -> Result<Self, Error> {
        Ok(match device {
            Device::Gpu(gpu) => Self::Gpu(
                gpu::Engine::new(Arc::clone(gpu), layout.clone(), conversion)?,
                [(); 2].map(|()| Imports::new(Arc::clone(gpu))),
            ),
            Device::Cpu(cpu) => Self::Cpu(cpu::Engine::new(Arc::clone(cpu), layout.clone())),
        })
    }

    pub fn converts(&self) -> bool {
        matches!(self, Self::Gpu(engine, _) if engine.converts())
    }

    pub fn load(&mut self, plan: &Plan) -> Result<(), Error> {
        match self {
            Self::Gpu(engine, _) => engine.load(plan)?,
            Self::Cpu(engine) => engine.load(plan),
        }
        Ok(())
    }

    pub fn use_idle_time(&mut self) {
        if let Self::Gpu(engine, _) = self {
            engine.record_ahead();
        }
    }

    /// Starts the plan on `source`. After an error, the plan must be loaded again.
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
        // A failed GPU keeps what it was lent. That is the memory alone, so that the buffer can go
        // back to its pool, which may have no other.
        let memory = (source.all_memory()).and_then(|all| all.into_mapped_memory_readable().ok());
        let (Some(memory), Ok(mut target)) = (memory, target.into_mapped_buffer_writable()) else {
            return Err(Error::Unmappable);
        };
        let (engine, [inputs, outputs]) = match self {
            Self::Gpu(engine, imports) => (engine, imports),
            Self::Cpu(engine) => {
                engine.run(&memory, &planes, mask, &mut target)?;
                let journey = Journey {
                    zero_copy_in: in_one_piece,
                    zero_copy_out: true,
                };
                return Ok(Job::Done(target.into_buffer(), journey));
            }
        };

        let import = |imports: &mut Imports, buffer: &gst::BufferRef, bytes: &[u8]| {
            // SAFETY: `Input` and `Output` drop an import before the mapped memory beside it.
            zero_copy.then(|| unsafe { imports.get(buffer, bytes) })?
        };
        let input = gpu::Input {
            import: in_one_piece
                .then(|| import(inputs, &source, &memory))
                .flatten(),
            bytes: memory,
            planes,
        };
        let output = gpu::Output {
            import: import(outputs, target.buffer(), &target),
            bytes: target,
        };
        let is_read_in_place = input.import.is_some();
        engine.is_timed = PASSES.above_threshold(gst::DebugLevel::Log);
        let job = engine.submit(input, mask, output)?;
        Ok(Job::Running(job, is_read_in_place.then_some(source)))
    }
}

#[expect(
    clippy::large_enum_variant,
    reason = "boxing would cost each frame an allocation"
)]
pub enum Job {
    /// With the input, which its pool must not reuse while the GPU reads it.
    Running(
        gpu::Job<MappedMemory<Readable>, MappedBuffer<Writable>>,
        Option<gst::Buffer>,
    ),
    Done(gst::Buffer, Journey),
}

impl Job {
    pub fn finish(self) -> Result<(gst::Buffer, Journey), Error> {
        match self {
            Self::Done(buffer, journey) => Ok((buffer, journey)),
            Self::Running(job, _input) => {
                let finished = job.finish()?;
                log(&finished.laps);
                let journey = Journey {
                    zero_copy_in: finished.read_in_place,
                    zero_copy_out: finished.written_in_place,
                };
                Ok((finished.bytes.into_buffer(), journey))
            }
        }
    }
}

fn log(laps: &gpu::Laps) {
    if !laps.is_empty() {
        let laps = laps
            .iter()
            .map(|(name, time)| format!("{name} {:.1} µs", time.as_secs_f64() * 1e6));
        gst::log!(PASSES, "{}", Vec::from_iter(laps).join(", "));
    }
}
