//! Format conversion on the CPU, for what the shaders do not read or write themselves.

mod repack;
mod route;
mod setup;
mod spare_rows;

use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoConverter, VideoFrameRef, VideoInfo};

pub use repack::repack;
pub use route::{Route, SharedConverter};
pub use setup::Purpose;

use super::error::Error;
use super::pools;

/// GStreamer's converter keeps the last rows that it read, up to a group of chroma rows in both
/// fields. In a frame with no other rows, it takes them for those of the next frame.
const CACHED_ROWS: u32 = 8;

/// The source or the target of a conversion.
struct Side {
    info: VideoInfo,
    /// Takes the frame's place where the converter would reach past it.
    stand_in: Option<(VideoInfo, gst::Buffer)>,
}

impl Side {
    fn new(info: VideoInfo) -> Result<Self, glib::BoolError> {
        let stand_in = spare_rows::with_room(&info)?.map(|roomy| {
            let buffer = pools::new_buffer(&roomy);
            (roomy, buffer)
        });
        Ok(Self { info, stand_in })
    }
}

pub struct Converter {
    converter: VideoConverter,
    from: Side,
    to: Side,
    interlaced: bool,
}

impl Converter {
    pub fn is_needed(from: &VideoInfo, to: &VideoInfo) -> bool {
        let coding = |info: &VideoInfo| (info.format(), info.colorimetry(), info.chroma_site());
        coding(from) != coding(to)
    }

    pub fn new(from: &VideoInfo, to: &VideoInfo, purpose: Purpose) -> Result<Self, Error> {
        let interlaced = from.is_interlaced();
        let build = || {
            let [from, to] = setup::as_told(from, to, purpose)?;
            Ok(Self {
                converter: VideoConverter::new(&from, &to, Some(setup::config(&from, purpose)))?,
                from: Side::new(from)?,
                to: Side::new(to)?,
                interlaced,
            })
        };
        build().map_err(|_: glib::BoolError| Error::Conversion {
            from: from.format(),
            to: to.format(),
        })
    }

    /// The planes of `source` must have been checked, and those of `target` be the default ones.
    pub fn convert(&mut self, source: &gst::Buffer, target: &mut gst::Buffer) -> Result<(), Error> {
        self.run(source, target).map_err(|_| Error::Unmappable)
    }

    fn run(
        &mut self,
        source: &gst::Buffer,
        target: &mut gst::Buffer,
    ) -> Result<(), glib::BoolError> {
        if self.from.info.height() <= CACHED_ROWS {
            let config = self.converter.config();
            self.converter = VideoConverter::new(&self.from.info, &self.to.info, Some(config))?;
        }
        let flags = source.video_flags();
        let source = in_one_piece(source)?;
        let mut frame = read(&source, &self.from.info)?;
        if let Some((info, buffer)) = &mut self.from.stand_in {
            let buffer = flagged(buffer, flags);
            frame.copy(&mut write(buffer, info)?)?;
            spare_rows::fill(&mut buffer.map_writable()?, info);
            frame = read(buffer, info)?;
        }

        let mut result = write(target.make_mut(), &self.to.info)?;
        if let Some((info, buffer)) = &mut self.to.stand_in {
            let mut roomy = write(flagged(buffer, flags), info)?;
            self.converter.frame_ref(&frame, &mut roomy);
            roomy.copy(&mut result)?;
        } else {
            self.converter.frame_ref(&frame, &mut result);
        }
        drop(result);
        if self.interlaced {
            spare_rows::fill(&mut target.make_mut().map_writable()?, &self.to.info);
        }
        Ok(())
    }
}

/// GStreamer maps only the memory in which a plane begins, wherever it ends.
fn in_one_piece(buffer: &gst::Buffer) -> Result<gst::Buffer, glib::BoolError> {
    let mut whole = buffer.clone();
    if buffer.n_memory() > 1 {
        let memory = (buffer.all_memory()).ok_or_else(|| glib::bool_error!("Unmappable memory"))?;
        whole.make_mut().replace_all_memory(memory);
    }
    Ok(whole)
}

fn read<'a>(
    buffer: &'a gst::BufferRef,
    info: &VideoInfo,
) -> Result<VideoFrameRef<&'a gst::BufferRef>, glib::BoolError> {
    VideoFrameRef::from_buffer_ref_readable(buffer, info)
}

fn write<'a>(
    buffer: &'a mut gst::BufferRef,
    info: &VideoInfo,
) -> Result<VideoFrameRef<&'a mut gst::BufferRef>, glib::BoolError> {
    VideoFrameRef::from_buffer_ref_writable(buffer, info)
}

/// In a mixed stream, a buffer's flags tell the converter which rows share their chroma.
pub fn flagged(buffer: &mut gst::Buffer, flags: VideoBufferFlags) -> &mut gst::BufferRef {
    let buffer = buffer.make_mut();
    buffer.unset_video_flags(!flags);
    buffer.set_video_flags(flags);
    buffer
}
