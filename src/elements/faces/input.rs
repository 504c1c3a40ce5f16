//! Searches a buffer in any raw format.

use gst_video::VideoInfo;

use crate::detect::{Detector, Face, Frame, Orientation, Settings};
use crate::elements::buffers::FrameReader;
use crate::elements::buffers::convert::Purpose;
use crate::elements::error::Error;
use crate::elements::formats;
use crate::frame::Layout;

pub struct InputFormat {
    /// Of the working format, which `reader` gives.
    pub layout: Layout,
    reader: FrameReader,
}

impl InputFormat {
    pub fn new(caps: &gst::CapsRef) -> Result<Self, Error> {
        let (info, working, layout) = formats::of_input(caps)?;
        let reader = FrameReader::new(info, &layout, working, Purpose::RoundTrip)?;
        Ok(Self { layout, reader })
    }

    pub fn info(&self) -> &VideoInfo {
        &self.reader.source
    }

    pub fn search(
        &mut self,
        buffer: &gst::Buffer,
        orientation: Orientation,
        detector: &Detector,
        settings: Settings,
    ) -> Result<Vec<Face>, Error> {
        let input = self.reader.read(buffer)?;
        let bytes = &input.buffer.map_readable().or(Err(Error::Unmappable))?;
        let ratio = self.info().par();
        let frame = Frame {
            layout: &self.layout,
            planes: &input.planes,
            bytes,
            orientation,
            pixel_aspect: ratio.numer() as f32 / ratio.denom() as f32,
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
