//! Makes a buffer in any raw format ready for a search.

use detect::SearchedFrame;
use frame::{Layout, Orientation, Plane};
use gst::EventView;
use gst::buffer::{MappedBuffer, Readable};

use crate::elements::buffers::FrameReader;
use crate::elements::buffers::convert::Purpose;
use crate::elements::error::Error;
use crate::elements::formats;

/// What the events of a stream have said about its frames.
#[derive(Default)]
pub struct DetectorInput {
    format: Option<InputFormat>,
    file_orientation: Option<Orientation>,
    /// It counts instead of the whole file's.
    stream_orientation: Option<Orientation>,
}

struct InputFormat {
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

impl DetectorInput {
    pub fn handle_event(&mut self, event: &gst::Event) -> Result<(), Error> {
        match event.view() {
            EventView::Caps(caps) => {
                // Frames must not be read with the old caps if the new ones are refused.
                self.format = None;
                let (info, working, layout) = formats::of_input(caps.caps())?;
                let reader = FrameReader::new(info, &layout, working, Purpose::RoundTrip)?;
                self.format = Some(InputFormat { layout, reader });
            }
            EventView::StreamStart(_) => self.stream_orientation = None,
            EventView::Tag(tags) => {
                let of_scope = match tags.tag().scope() {
                    gst::TagScope::Stream => &mut self.stream_orientation,
                    _ => &mut self.file_orientation,
                };
                if let Some(tag) = tags.tag().get::<gst::tags::ImageOrientation>() {
                    *of_scope = Some(Orientation::from_tag(tag.get()));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn format(&mut self) -> Result<&mut InputFormat, Error> {
        let no_caps = || Error::Caps(gst::Caps::new_empty());
        self.format.as_mut().ok_or_else(no_caps)
    }

    pub fn frame_time(&mut self) -> Result<gst::ClockTime, Error> {
        Ok(formats::frame_time(&self.format()?.reader.source))
    }

    pub fn read(&mut self, buffer: &gst::Buffer) -> Result<Pixels, Error> {
        let orientation = self.stream_orientation.or(self.file_orientation);
        let format = self.format()?;
        let input = format.reader.read(buffer)?;
        let ratio = format.reader.source.par();
        Ok(Pixels {
            layout: format.layout.clone(),
            planes: input.planes,
            bytes: input
                .buffer
                .into_mapped_buffer_readable()
                .or(Err(Error::Unmappable))?,
            orientation: orientation.unwrap_or_default(),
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
