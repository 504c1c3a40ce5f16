//! GStreamer's converter, for changes of packing and subsampling that leave the codes as they are.

use frame::Plane;
use gst_video::prelude::*;
use gst_video::{VideoConverter, VideoInfo};

use super::video_frame::{read, view, with_flags, write};
use super::{Purpose, config, missing_row, repack};
use crate::elements::buffers::new_buffer;
use crate::elements::formats;

/// GStreamer's converter keeps the last rows that it read, up to a group of chroma rows in both
/// fields. In a frame with no other rows, it takes them for those of the next frame.
const CACHED_ROWS: u32 = 8;

/// The source or the target of a conversion.
struct Side {
    info: VideoInfo,
    /// A larger frame to convert from or into, if the converter would access bytes past this one.
    padded: Option<(VideoInfo, gst::Buffer)>,
}

impl Side {
    fn new(info: VideoInfo) -> Result<Self, glib::BoolError> {
        let padded = missing_row::padded_info(&info)?.map(|larger| {
            let buffer = new_buffer(&larger);
            (larger, buffer)
        });
        Ok(Self { info, padded })
    }
}

pub struct Packer {
    converter: VideoConverter,
    from: Side,
    to: Side,
    interlaced: bool,
}

impl Packer {
    pub fn new(
        from: &VideoInfo,
        to: &VideoInfo,
        purpose: Purpose,
    ) -> Result<Self, glib::BoolError> {
        let interlaced = from.is_interlaced();
        let [from, to] = config::adjusted_infos(from, to, purpose)?;
        Ok(Self {
            converter: VideoConverter::new(&from, &to, Some(config::config(&from, purpose)))?,
            from: Side::new(from)?,
            to: Side::new(to)?,
            interlaced,
        })
    }

    /// `planes` must have been checked, and those of `target` be the default ones.
    pub fn run(
        &mut self,
        source: &gst::Buffer,
        planes: &[Plane],
        target: &mut gst::Buffer,
    ) -> Result<(), glib::BoolError> {
        // The converter's vector code crashes on rows that are stored bottom up.
        if planes.iter().any(|plane| plane.stride < 0) {
            let info = &self.from.info;
            let mut top_down = new_buffer(info);
            repack(
                source,
                planes,
                info,
                with_flags(&mut top_down, source.video_flags()),
            )?;
            return self.run(&top_down, &formats::default_planes(info), target);
        }
        if self.from.info.height() <= CACHED_ROWS {
            let config = self.converter.config();
            self.converter = VideoConverter::new(&self.from.info, &self.to.info, Some(config))?;
        }
        let flags = source.video_flags();
        let source = view(source, planes, &self.from.info)?;
        let mut frame = read(&source, &self.from.info)?;
        if let Some((info, buffer)) = &mut self.from.padded {
            let buffer = with_flags(buffer, flags);
            frame.copy(&mut write(buffer, info)?)?;
            missing_row::fill(&mut buffer.map_writable()?, info);
            frame = read(buffer, info)?;
        }

        let mut result = write(target.make_mut(), &self.to.info)?;
        if let Some((info, buffer)) = &mut self.to.padded {
            let mut larger = write(with_flags(buffer, flags), info)?;
            self.converter.frame_ref(&frame, &mut larger);
            larger.copy(&mut result)?;
        } else {
            self.converter.frame_ref(&frame, &mut result);
        }
        drop(result);
        if self.interlaced {
            missing_row::fill(&mut target.make_mut().map_writable()?, &self.to.info);
        }
        Ok(())
    }
}
