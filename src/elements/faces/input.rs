//! Searches a buffer in any raw format.

use gst_video::VideoInfo;
use gst_video::prelude::*;

use crate::detect::{Detector, Face, Frame, Orientation, Settings};
use crate::elements::buffers::convert::{self, Converter, Purpose};
use crate::elements::buffers::{Input, new_buffer};
use crate::elements::error::Error;
use crate::elements::formats;
use crate::frame::Layout;

pub struct InputFormat {
    pub info: VideoInfo,
    /// Of the working format.
    pub layout: Layout,
    /// To the working format, and a buffer for its result.
    converter: Option<(Converter, gst::Buffer)>,
}

impl InputFormat {
    pub fn new(caps: &gst::CapsRef) -> Result<Self, Error> {
        let (info, working, layout) = formats::of_input(caps)?;
        let converter = Converter::is_needed(&info, &working)
            .then(|| Converter::new(&info, &layout, &working, Purpose::RoundTrip))
            .transpose()?;
        Ok(Self {
            converter: converter.map(|converter| (converter, new_buffer(&working))),
            info,
            layout,
        })
    }

    pub fn search(
        &mut self,
        buffer: &gst::Buffer,
        orientation: Orientation,
        detector: &Detector,
        settings: Settings,
    ) -> Result<Vec<Face>, Error> {
        let input = Input::new(buffer, &self.info)?;
        let (buffer, planes) = match &mut self.converter {
            Some((converter, working)) => {
                convert::with_flags(working, buffer.video_flags());
                converter.convert(&input.buffer, &input.planes, working)?;
                (&*working, &self.layout.planes)
            }
            None => (&input.buffer, &input.planes),
        };
        let bytes = &buffer.map_readable().or(Err(Error::Unmappable))?;
        let frame = Frame {
            layout: &self.layout,
            planes,
            bytes,
            orientation,
            pixel_aspect: self.info.par().numer() as f32 / self.info.par().denom() as f32,
            windows: None,
        };
        Ok(detector.detect(&[frame], settings, &|| ())?.concat())
    }
}

/// Reads an `image-orientation` tag, as `videoflip` does.
pub fn orientation(tag: &str) -> Orientation {
    let (mirrors, swaps_axes) = match tag {
        "rotate-90" => ([false, true], true),
        "rotate-180" => ([true, true], false),
        "rotate-270" => ([true, false], true),
        "flip-rotate-0" => ([true, false], false),
        "flip-rotate-90" => ([true, true], true),
        "flip-rotate-180" => ([false, true], false),
        "flip-rotate-270" => ([false, false], true),
        _ => ([false, false], false),
    };
    Orientation {
        mirrors,
        swaps_axes,
    }
}
