//! Changes of matrix, range or depth, between native formats.
//!
//! GStreamer's converter has 8-bit coefficients, and deepens samples by repeating their bits. So it
//! turns white into 253, and tints grey.

use std::num::NonZero;
use std::sync::Arc;

use frame::{Conversion, Layout, Plane};
use gst_video::VideoInfo;

use crate::cpu::{Cpu, Engine};
use crate::elements::error::Error;
use crate::elements::formats;
use crate::plan::Mask;
use crate::threads;

pub struct ColorConverter {
    engine: Engine,
    info: VideoInfo,
    /// Whether the engine's program is for fields, once it has one.
    interlaced: Option<bool>,
}

impl ColorConverter {
    /// `info` and `source` describe the same frames.
    pub fn new(info: VideoInfo, source: Layout, target: Layout) -> Result<Self, Error> {
        let cpu = Cpu::new(NonZero::new(threads::for_copying()))?;
        let conversion = Conversion::new(&source, target);
        Ok(Self {
            engine: Engine::new(Arc::new(cpu), source, Some(conversion)),
            interlaced: None,
            info,
        })
    }

    pub fn run(
        &mut self,
        source: &gst::Buffer,
        planes: &[Plane],
        target: &mut gst::Buffer,
    ) -> Result<(), Error> {
        let interlaced = formats::is_interlaced(source, &self.info);
        if self.interlaced.replace(interlaced) != Some(interlaced) {
            self.engine.load_conversion(interlaced);
        }
        let (Ok(input), Ok(mut output)) = (source.map_readable(), target.make_mut().map_writable())
        else {
            return Err(Error::Unmappable);
        };
        Ok(self
            .engine
            .job()
            .run(&input, planes, &Mask::default(), &mut output)?)
    }
}
