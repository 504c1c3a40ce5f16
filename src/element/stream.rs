//! The way of a buffer through the element, for one pair of caps.

use std::sync::Arc;

use gst::buffer::{MappedBuffer, Readable, Writable};
use gst_video::VideoInfo;

use super::convert::Converter;
use super::error::Error;
use super::imports::Imports;
use super::properties::Settings;
use super::stats::Journey;
use super::{formats, planes, pools};
use crate::effects;
use crate::frame::{Layout, Plane};
use crate::gpu::{Engine, Gpu, Input, Output};

/// A buffer that is known to hold a whole frame.
pub struct Frame {
    pub buffer: gst::Buffer,
    planes: Vec<Plane>,
}

pub struct Stream {
    input: VideoInfo,
    output: VideoInfo,
    layout: Layout,
    /// The settings last seen, and whether they change the picture.
    effect: Option<(effects::Settings, bool)>,
    engine: Engine<MappedBuffer<Readable>, MappedBuffer<Writable>>,
    imports: Imports,
    /// From the input's format to the output's; made when first needed.
    converter: Option<Converter>,
    /// Holds the result until it is converted.
    scratch: Option<gst::Buffer>,
}

impl Stream {
    pub fn new(gpu: &Arc<Gpu>, incaps: &gst::Caps, outcaps: &gst::Caps) -> Result<Self, Error> {
        let input = formats::video_info(incaps)?;
        let layout = formats::layout(&input).ok_or_else(|| Error::Caps(incaps.clone()))?;
        Ok(Self {
            input,
            output: formats::video_info(outcaps)?,
            engine: Engine::new(Arc::clone(gpu), layout.clone())?,
            layout,
            effect: None,
            imports: Imports::new(Arc::clone(gpu)),
            converter: None,
            scratch: None,
        })
    }

    pub fn accept(&self, buffer: gst::Buffer) -> Result<Frame, Error> {
        let planes = planes::locate(&buffer, &self.input, &self.layout)?;
        Ok(Frame { buffer, planes })
    }

    /// Makes `settings` those of the next frames, and says whether they change the picture.
    pub fn configure(&mut self, settings: &effects::Settings) -> Result<bool, Error> {
        if let Some((current, filters)) = &self.effect
            && current == settings
        {
            return Ok(*filters);
        }
        self.effect = None;
        let plan = effects::plan(settings, &self.layout);
        if let Some(plan) = &plan {
            self.engine.load(plan)?;
        }
        self.effect = Some((settings.clone(), plan.is_some()));
        Ok(plan.is_some())
    }

    /// Whether downstream can read the frame as it is.
    pub fn suits_downstream(&self, frame: &Frame, takes_video_meta: bool) -> bool {
        !Converter::is_needed(&self.input, &self.output)
            && (takes_video_meta || frame.planes == self.layout.planes)
    }

    /// Writes the picture of `source`, unchanged, in the output's format.
    pub fn convert(&mut self, source: &gst::Buffer, target: &mut gst::Buffer) -> Result<(), Error> {
        let converter = match self.converter.take() {
            Some(converter) => converter,
            None => Converter::new(&self.input, &self.output)?,
        };
        self.converter.insert(converter).convert(source, target)
    }

    pub fn filter(
        &mut self,
        frame: Frame,
        mut target: gst::Buffer,
        settings: &Settings,
    ) -> Result<(gst::Buffer, Journey), Error> {
        if !Converter::is_needed(&self.input, &self.output) {
            return self.run(frame, target, settings.zero_copy);
        }
        let scratch = (self.scratch.take()).unwrap_or_else(|| pools::new_buffer(&self.input));
        let (result, mut journey) = self.run(frame, scratch, settings.zero_copy)?;
        self.convert(&result, &mut target)?;
        self.scratch = Some(result);
        journey.zero_copy_out = false;
        Ok((target, journey))
    }

    fn run(
        &mut self,
        frame: Frame,
        target: gst::Buffer,
        zero_copy: bool,
    ) -> Result<(gst::Buffer, Journey), Error> {
        let source = frame.buffer.clone().into_mapped_buffer_readable();
        let (Ok(source), Ok(target)) = (source, target.into_mapped_buffer_writable()) else {
            return Err(Error::Unmappable);
        };
        let import = |buffer: &gst::BufferRef, bytes: &[u8], reused| {
            // SAFETY: `Input` and `Output` drop an import before the buffer beside it.
            zero_copy.then(|| unsafe { self.imports.get(buffer, bytes, reused) })?
        };
        let input = Input {
            import: import(source.buffer(), &source, false),
            bytes: source,
            planes: frame.planes,
        };
        let output = Output {
            import: import(target.buffer(), &target, true),
            bytes: target,
        };
        self.engine.submit(input, output)?;
        let finished = self.engine.collect()?.expect("a frame was just submitted");
        let journey = Journey {
            zero_copy_in: finished.read_in_place,
            zero_copy_out: finished.written_in_place,
        };
        Ok((finished.bytes.into_buffer(), journey))
    }
}
