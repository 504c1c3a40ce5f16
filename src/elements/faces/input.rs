//! Searches a buffer in any raw format.

use detect::{Detector, Face, SearchSettings, SearchedFrame};
use frame::{Layout, Orientation};
use gst_video::VideoInfo;

use crate::elements::buffers::FrameReader;
use crate::elements::buffers::convert::Purpose;
use crate::elements::error::Error;
use crate::elements::formats;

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
        settings: SearchSettings,
    ) -> Result<Vec<Face>, Error> {
        let input = self.reader.read(buffer)?;
        let bytes = &input.buffer.map_readable().or(Err(Error::Unmappable))?;
        let ratio = self.info().par();
        let frame = SearchedFrame {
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
    Orientation::from_exif(match tag {
        "flip-rotate-0" => 2,
        "rotate-180" => 3,
        "flip-rotate-180" => 4,
        "flip-rotate-270" => 5,
        "rotate-90" => 6,
        "flip-rotate-90" => 7,
        "rotate-270" => 8,
        _ => 1,
    })
}
