//! Makes a buffer in any raw format ready for a search.

use detect::SearchedFrame;
use frame::{Layout, Orientation, Plane};
use gst::buffer::{MappedBuffer, Readable};
use gst_video::VideoInfo;

use crate::elements::buffers::FrameReader;
use crate::elements::buffers::convert::Purpose;
use crate::elements::error::Error;
use crate::elements::formats;

pub struct InputFormat {
    /// Of the working format, which `reader` gives.
    layout: Layout,
    reader: FrameReader,
}

/// The pixels of a frame, which can go to another thread.
pub struct Pixels {
    pub layout: Layout,
    planes: Vec<Plane>,
    bytes: MappedBuffer<Readable>,
    orientation: Orientation,
    pixel_aspect: f32,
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

    pub fn read(
        &mut self,
        buffer: &gst::Buffer,
        orientation: Orientation,
    ) -> Result<Pixels, Error> {
        let input = self.reader.read(buffer)?;
        let ratio = self.info().par();
        Ok(Pixels {
            layout: self.layout.clone(),
            planes: input.planes,
            bytes: input
                .buffer
                .into_mapped_buffer_readable()
                .or(Err(Error::Unmappable))?,
            orientation,
            pixel_aspect: ratio.numer() as f32 / ratio.denom() as f32,
        })
    }
}

impl Pixels {
    pub fn frame(&self) -> SearchedFrame<'_> {
        SearchedFrame {
            layout: &self.layout,
            planes: &self.planes,
            bytes: &self.bytes,
            orientation: self.orientation,
            pixel_aspect: self.pixel_aspect,
        }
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
