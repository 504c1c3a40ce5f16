//! Reads frames of any raw format in one that the caller chooses.

use frame::Layout;
use gst_video::VideoInfo;
use gst_video::prelude::*;

use super::convert::{self, Converter, Purpose};
use super::{Input, new_buffer};
use crate::elements::error::Error;
use crate::elements::formats;

pub struct FrameReader {
    pub source: VideoInfo,
    pub target: VideoInfo,
    /// With a buffer for its result.
    converter: Option<(Converter, gst::Buffer)>,
}

impl FrameReader {
    /// `layout` is that of the source's working format.
    pub fn new(
        source: VideoInfo,
        layout: &Layout,
        target: VideoInfo,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let mut converter = None;
        if Converter::is_needed(&source, &target) {
            let new = Converter::new(&source, layout, &target, purpose)?;
            converter = Some((new, new_buffer(&target)));
        }
        Ok(Self {
            source,
            target,
            converter,
        })
    }

    pub fn read(&mut self, buffer: &gst::Buffer) -> Result<Input, Error> {
        let mut frame = Input::new(buffer, &self.source)?;
        if let Some((converter, converted)) = &mut self.converter {
            convert::with_flags(converted, buffer.video_flags());
            converter.convert(&frame.buffer, &frame.planes, converted)?;
            frame.buffer = converted.clone();
            frame.planes = formats::default_planes(&self.target);
        }
        Ok(frame)
    }
}
