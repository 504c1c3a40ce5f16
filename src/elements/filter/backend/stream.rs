//! The engine and the converters for one pair of caps on one device.

use std::sync::Arc;

use frame::Layout;
use gst_video::prelude::*;
use gst_video::{VideoCropMeta, VideoMeta};

use super::Device;
use super::engine::Engine;
use super::in_flight::{InFlightFrame, Output};
use crate::effects::{self, PlanParams};
use crate::elements::buffers::convert::{self, Converter, Converters, Purpose};
use crate::elements::buffers::{Input, crop};
use crate::elements::error::Error;
use crate::elements::filter::CAT;
use crate::elements::filter::negotiation::pools::{self, Allocation};
use crate::elements::filter::negotiation::{Formats, copy_metadata, is_meta_kept};
use crate::elements::filter::params::FrameParams;
use crate::elements::formats;
use crate::elements::gl::GlStream;

pub struct Stream {
    formats: Arc<Formats>,
    pub engine: Engine,
    /// The last parameters that were planned for, and whether they gave a plan.
    planned: Option<(PlanParams, bool)>,
    converters: Converters,
    /// Buffers in the working format, between the converters and the engine.
    scratch: gst::BufferPool,
    /// Converts unfiltered frames from the input to the output. It is made when first needed.
    direct: Option<Converter>,
    gl: Option<GlStream>,
}

impl Stream {
    pub fn new(device: &Device, formats: Arc<Formats>) -> Result<Self, Error> {
        let Formats {
            input,
            working,
            output,
            layout,
            is_gl,
        } = &*formats;
        let engine = Engine::new(device, &formats)?;
        let engine_converts = engine.converts();
        let (from, to) = (input.format(), working.format());
        gst::debug!(
            CAT,
            "Filtering {from} as {to}; the engine converts the result: {engine_converts}"
        );
        Ok(Self {
            engine,
            planned: None,
            converters: Converters::new([input, working, output], layout, engine_converts)?,
            scratch: pools::scratch(working).map_err(|_| Error::Conversion { from, to })?,
            direct: None,
            gl: is_gl.then(|| GlStream::new(input, layout, device.gpu())),
            formats,
        })
    }

    /// Passthrough is decided here, from the same settings that would filter the frame. The base
    /// class's own switch could lag a frame behind, and let that frame out unfiltered.
    pub fn submit(
        &mut self,
        buffer: &gst::Buffer,
        params: &FrameParams,
        allocation: Allocation,
        new_output: impl FnOnce(&Formats) -> Result<gst::Buffer, Error>,
    ) -> Result<InFlightFrame, Error> {
        let input = Input::new(buffer, &self.formats.input)?;
        let has_plan = self.load_plan(params, input.interlaced)?;
        let unfiltered = |buffer| Ok(InFlightFrame::new(params.times, Output::Unfiltered(buffer)));
        let is_unchanged = !has_plan && !input.is_cropped && !self.formats.output_differs();
        let has_default_planes = || input.planes == formats::default_planes(&self.formats.input);
        if is_unchanged && allocation.allows_passthrough(self.formats.is_gl || has_default_planes())
        {
            return unfiltered(input.buffer);
        }
        if self.formats.is_gl {
            if !has_plan {
                // A plan that copies the frame can keep it on the GPU.
                let params = FrameParams {
                    disable_passthrough: true,
                    ..params.clone()
                };
                self.load_plan(&params, input.interlaced)?;
            }
            return self
                .filter_textures(buffer, input, params)
                .inspect_err(|_| self.planned = None);
        }
        let mut output = new_output(&self.formats)?;
        if input.is_cropped {
            crop::remove_meta(output.make_mut());
        }
        if has_plan {
            // A GPU engine loses its plan when it fails.
            return self
                .filter(input, output, params)
                .inspect_err(|_| self.planned = None);
        }
        self.copy(&input, &mut output)?;
        unfiltered(output)
    }

    /// With a small mask, the CPU would spend most of its time on copying the rest of the frame.
    /// `None` if the buffer is unchanged, and must go to [`Self::submit`].
    pub fn filter_in_place(
        &mut self,
        buffer: &mut gst::Buffer,
        params: &FrameParams,
        allocation: Allocation,
    ) -> Result<Option<InFlightFrame>, Error> {
        let is_converted = self.converters.before.is_some() || self.formats.output_differs();
        let Some(mask) = (params.mask.as_ref()).filter(|_| {
            matches!(self.engine, Engine::Cpu(..))
                && !is_converted
                && !self.formats.is_gl
                && allocation.allows_passthrough(true)
                && can_stand_for_output(buffer, &self.formats.layout)
        }) else {
            return Ok(None);
        };
        let Input {
            planes, interlaced, ..
        } = Input::new(buffer, &self.formats.input)?;
        if planes != self.formats.layout.planes || !self.load_plan(params, interlaced)? {
            return Ok(None);
        }
        match (&mut self.engine, buffer.get_mut()) {
            (Engine::Cpu(engine, _), Some(frame)) if engine.prefers_in_place(mask) => {
                engine.run_in_place(&mut frame.map_writable().or(Err(Error::Unmappable))?, mask)?;
                Ok(Some(InFlightFrame::new(
                    params.times,
                    Output::FromCpu(buffer.clone()),
                )))
            }
            _ => Ok(None),
        }
    }

    /// Whether the frame would wait for shaders to be compiled.
    pub fn lacks_shaders(
        &mut self,
        buffer: &gst::Buffer,
        params: &FrameParams,
    ) -> Result<bool, Error> {
        let has_plan =
            self.load_plan(params, formats::is_interlaced(buffer, &self.formats.input))?;
        Ok(has_plan && matches!(&self.engine, Engine::Gpu(engine, _) if !engine.is_compiled()))
    }

    /// Returns false if the frame needs no filtering.
    fn load_plan(&mut self, params: &FrameParams, interlaced: bool) -> Result<bool, Error> {
        // If the engine converts the output, it must convert unfiltered frames too: another
        // converter's colours would differ slightly.
        let force_plan = params.disable_passthrough || self.engine.converts();
        if params.has_empty_mask() && !force_plan {
            return Ok(false);
        }
        let params = PlanParams {
            is_for_cpu: matches!(self.engine, Engine::Cpu(..)),
            ..params.plan_params(interlaced, force_plan)
        };
        if let Some((_, has_plan)) = self.planned.as_ref().filter(|(last, _)| *last == params) {
            return Ok(*has_plan);
        }
        gst::debug!(CAT, "Planning for {params:?}");
        self.planned = None;
        let plan = effects::plan(&params, &self.formats.layout);
        if let Some(plan) = &plan {
            self.engine.load(plan)?;
        }
        self.planned = Some((params, plan.is_some()));
        Ok(plan.is_some())
    }

    /// Writes the frame, unfiltered, in the output's format.
    fn copy(&mut self, frame: &Input, target: &mut gst::Buffer) -> Result<(), Error> {
        let Formats {
            input,
            output,
            layout,
            ..
        } = &*self.formats;
        if !self.formats.output_differs() {
            return convert::repack(&frame.buffer, &frame.planes, input, target.make_mut())
                .map_err(|_| Error::Unmappable);
        }
        let new = || Converter::new(input, layout, output, Purpose::Output);
        let converter = self.direct.take().map_or_else(new, Ok)?;
        (self.direct.insert(converter)).convert(&frame.buffer, &frame.planes, target)
    }

    /// `input` is the frame in `buffer`, or a cropped copy of it.
    fn filter_textures(
        &mut self,
        buffer: &gst::Buffer,
        input: Input,
        params: &FrameParams,
    ) -> Result<InFlightFrame, Error> {
        let gl = self.gl.as_mut().expect("the caps have GL memory");
        let mut textures = gl.begin(buffer, params.zero_copy && !input.is_cropped)?;
        copy_metadata(buffer, textures.buffer_mut());
        if input.is_cropped {
            crop::remove_meta(textures.buffer_mut());
        }
        let output = match textures.device_frames() {
            Some(frames) => self.engine.submit_in_device_memory(input, frames, params)?,
            None => self
                .engine
                .submit(input, self.scratch.acquire_buffer(None)?, params)?,
        };
        let mut frame = InFlightFrame::new(params.times, output);
        frame.textures = Some(textures);
        Ok(frame)
    }

    fn filter(
        &mut self,
        mut input: Input,
        output: gst::Buffer,
        params: &FrameParams,
    ) -> Result<InFlightFrame, Error> {
        let (flags, working_planes) = (input.buffer.video_flags(), &self.formats.layout.planes);
        let scratch = || {
            let mut scratch = (self.scratch.acquire_buffer(None)).expect("the pool has no maximum");
            convert::with_flags(&mut scratch, flags);
            scratch
        };
        if let Some(converter) = &mut self.converters.before {
            let mut converted = scratch();
            converter.convert(&input.buffer, &input.planes, &mut converted)?;
            (input.buffer, input.planes) = (converted, working_planes.clone());
        }
        let (target, conversion) = match self.converters.after.clone() {
            Some(converter) => (scratch(), Some((converter, working_planes.clone(), output))),
            None => (output, None),
        };
        let input_was_copied = self.converters.before.is_some() || input.buffer.n_memory() > 1;
        let mut frame =
            InFlightFrame::new(params.times, self.engine.submit(input, target, params)?);
        (frame.input_was_copied, frame.conversion) = (input_was_copied, conversion);
        Ok(frame)
    }
}

/// Whether nobody else can see the buffer's pixels change, no meta leads to other copies of them, and it
/// holds nothing else. Padding would make the output's bytes depend on whether it was writable.
fn can_stand_for_output(buffer: &gst::Buffer, layout: &Layout) -> bool {
    let is_harmless =
        |meta: gst::MetaRef<gst::Meta>| is_meta_kept(&meta) || meta.api() == VideoMeta::meta_api();
    let planes = 0..layout.planes.len();
    let sample_bytes: u32 = planes
        .map(|plane| layout.rows(plane) * layout.row_bytes(plane))
        .sum();
    let has_own_size = |meta: gst::MetaRef<VideoMeta>| [meta.width(), meta.height()] == layout.size;
    buffer.is_writable()
        && [buffer.size(), layout.bytes] == [sample_bytes as usize; 2]
        && buffer.meta().is_none_or(has_own_size)
        && buffer.n_memory() == 1
        && buffer.is_all_memory_writable()
        && buffer.peek_memory(0).is_type("SystemMemory")
        && buffer.meta::<VideoCropMeta>().is_none()
        && buffer.iter_meta::<gst::Meta>().all(is_harmless)
}
