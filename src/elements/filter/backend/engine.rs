//! Maps buffers in the working format, and hands them to the GPU's engine or the CPU's.

use std::sync::Arc;

use frame::Plane;
use gst::DebugLogger;
use gst::buffer::{MappedBuffer, Writable};
use gst::memory::{MappedMemory, Readable};

use super::Device;
use super::imports::Imports;
use super::in_flight::{CpuJob, Output, PASSES_CAT};
use crate::elements::buffers::Input;
use crate::elements::buffers::convert::Converter;
use crate::elements::error::Error;
use crate::elements::filter::negotiation::Formats;
use crate::elements::filter::params::FrameParams;
use crate::elements::filter::properties::MAX_FRAMES_IN_FLIGHT;
use crate::elements::formats;
use crate::gpu::{DeviceFrame, Frame, HostFrame};
use crate::plan::Plan;
use crate::{cpu, gpu};

#[expect(clippy::large_enum_variant, reason = "a stream has only one")]
pub enum Engine {
    /// With the imports of inputs and of outputs.
    Gpu(gpu::Engine, [Imports; 2]),
    /// With the threads that each lead the work on one frame, while frames overlap.
    Cpu(cpu::Engine, Option<glib::ThreadPool>),
}

impl Engine {
    pub fn new(device: &Device, formats: &Formats) -> Result<Self, Error> {
        let Formats {
            working,
            output,
            layout,
            ..
        } = formats;
        let conversion = formats::conversion(working, layout, output)
            .filter(|_| Converter::is_needed(working, output));
        Ok(match device {
            Device::Gpu(gpu) => {
                let engine = gpu::Engine::new(Arc::clone(gpu), layout.clone(), conversion)?;
                Self::Gpu(engine, [(); 2].map(|()| Imports::new(Arc::clone(gpu))))
            }
            Device::Cpu(cpu) => {
                // It converts its own codes, which may have more bits than the stream's.
                let conversion =
                    conversion.filter(|_| layout.stream_sample == layout.format.sample);
                let count = MAX_FRAMES_IN_FLIGHT.min(cpu.threads() as u32);
                let leaders = (count > 1).then(|| glib::ThreadPool::exclusive(count));
                let leaders = leaders.transpose().map_err(Error::Threads)?;
                Self::Cpu(
                    cpu::Engine::new(Arc::clone(cpu), layout.clone(), conversion),
                    leaders,
                )
            }
        })
    }

    /// Whether it converts its result from the working format to the output's.
    pub fn converts(&self) -> bool {
        match self {
            Self::Gpu(engine, _) => engine.converts(),
            Self::Cpu(engine, _) => engine.converts(),
        }
    }

    pub fn load(&mut self, plan: &Plan) -> Result<(), Error> {
        match self {
            Self::Gpu(engine, _) => engine.load(plan)?,
            Self::Cpu(engine, _) => engine.load(plan),
        }
        Ok(())
    }

    pub(super) fn submit(
        &mut self,
        input: Input,
        target: gst::Buffer,
        params: &FrameParams,
    ) -> Result<Output, Error> {
        let Input { buffer, planes, .. } = input;
        // After a GPU failure the mapping is kept until the device closes. So this maps the memory
        // and not the buffer, which can then return to its pool.
        let source = (buffer.all_memory()).and_then(|all| all.into_mapped_memory_readable().ok());
        let (Some(source), Ok(mut target)) = (source, target.into_mapped_buffer_writable()) else {
            return Err(Error::Unmappable);
        };
        let (engine, [inputs, outputs]) = match self {
            Self::Gpu(engine, imports) => (engine, imports),
            Self::Cpu(engine, leaders) => {
                let mut job = engine.job();
                job.limit_threads(params.max_threads);
                let mask = params.mask_or_full().into_owned();
                let work = move || {
                    job.run(&source, &planes, &mask, &mut target)?;
                    // Until now, this has kept the input's pool from reusing it.
                    drop((source, buffer));
                    Ok(target.into_buffer())
                };
                return match leaders.as_ref().filter(|_| params.may_overlap) {
                    Some(leaders) => CpuJob::start(leaders, work).map(Output::OnCpu),
                    None => work().map(Output::FromCpu),
                };
            }
        };

        let zero_copy = params.zero_copy;
        let import = |imports: &mut Imports, buffer: &gst::BufferRef, bytes: &[u8]| {
            // SAFETY: a `HostFrame` drops its import before its mapped memory.
            zero_copy.then(|| unsafe { imports.get(buffer, bytes) })?
        };
        let input = HostFrame {
            import: import(inputs, &buffer, &source),
            bytes: source,
        };
        let output = HostFrame {
            import: import(outputs, target.buffer(), &target),
            bytes: target,
        };
        let read_in_place = input.import.is_some().then_some(buffer);
        submit_to_gpu(
            engine,
            Frame::Host(input),
            &planes,
            Frame::Host(output),
            params,
            read_in_place,
        )
    }

    /// `frames` are an input and an output in the memory of this engine's GPU, and `source` is what was copied to that input.
    pub(super) fn submit_in_device_memory(
        &mut self,
        source: Input,
        frames: [Arc<DeviceFrame>; 2],
        params: &FrameParams,
    ) -> Result<Output, Error> {
        let (Self::Gpu(engine, _), [input, output]) = (self, frames) else {
            unreachable!("only a GPU has device memory");
        };
        submit_to_gpu(
            engine,
            Frame::Device(input),
            &source.planes,
            Frame::Device(output),
            params,
            Some(source.buffer),
        )
    }
}

fn submit_to_gpu(
    engine: &mut gpu::Engine,
    input: Frame<MappedMemory<Readable>>,
    planes: &[Plane],
    output: Frame<MappedBuffer<Writable>>,
    params: &FrameParams,
    read_in_place: Option<gst::Buffer>,
) -> Result<Output, Error> {
    engine.profile_passes = PASSES_CAT.above_threshold(gst::DebugLevel::Log);
    let submission = engine.submit(input, planes, &params.mask_or_full(), output)?;
    Ok(Output::OnGpu(submission, read_in_place))
}
