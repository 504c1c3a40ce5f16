//! GStreamer's converter, for changes of packing and subsampling that leave the codes as they are.

use glib::translate::IntoGlib;
use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoConverter, VideoFrameRef, VideoInfo};

use super::{Purpose, config, missing_row, repack};
use crate::elements::filter::negotiation::pools;
use crate::elements::formats;
use crate::frame::Plane;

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
            let buffer = pools::new_buffer(&larger);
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
        // Its vector code crashes on rows that are stored bottom up.
        if planes.iter().any(|plane| plane.stride < 0) {
            let info = &self.from.info;
            let mut top_down = pools::new_buffer(info);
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

/// The frame at `planes`, in one memory: GStreamer maps only the one in which a plane begins.
pub fn view(
    buffer: &gst::Buffer,
    planes: &[Plane],
    info: &VideoInfo,
) -> Result<gst::Buffer, glib::BoolError> {
    let memory = (buffer.all_memory()).ok_or_else(|| glib::bool_error!("Unmappable memory"))?;
    let mut view = gst::Buffer::from_iter([memory]);
    let (mut offsets, mut strides) = ([0; 4], [0; 4]);
    for (index, plane) in planes.iter().enumerate() {
        (offsets[index], strides[index]) = (plane.offset, plane.stride as i32);
    }
    // SAFETY: the buffer is writable, and both arrays have an entry for every plane. The bindings'
    // own function refuses a last row without its padding.
    unsafe {
        gst_video::ffi::gst_buffer_add_video_meta_full(
            with_flags(&mut view, buffer.video_flags()).as_mut_ptr(),
            0,
            info.format().into_glib(),
            info.width(),
            info.height(),
            info.n_planes(),
            &offsets,
            &strides,
        );
    }
    Ok(view)
}

pub fn read<'a>(
    buffer: &'a gst::BufferRef,
    info: &VideoInfo,
) -> Result<VideoFrameRef<&'a gst::BufferRef>, glib::BoolError> {
    VideoFrameRef::from_buffer_ref_readable(buffer, info)
}

pub fn write<'a>(
    buffer: &'a mut gst::BufferRef,
    info: &VideoInfo,
) -> Result<VideoFrameRef<&'a mut gst::BufferRef>, glib::BoolError> {
    VideoFrameRef::from_buffer_ref_writable(buffer, info)
}

/// With `interlace-mode=mixed`, a buffer's flags adjust the converter which rows share their chroma.
pub fn with_flags(buffer: &mut gst::Buffer, flags: VideoBufferFlags) -> &mut gst::BufferRef {
    let buffer = buffer.make_mut();
    buffer.unset_video_flags(!flags);
    buffer.set_video_flags(flags);
    buffer
}
