//! Presents buffers to GStreamer's converter as video frames.

use frame::Plane;
use glib::translate::IntoGlib;
use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoFrameRef, VideoInfo};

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

/// With `interlace-mode=mixed`, a buffer's flags tell the converter which rows share their chroma.
pub fn with_flags(buffer: &mut gst::Buffer, flags: VideoBufferFlags) -> &mut gst::BufferRef {
    let buffer = buffer.make_mut();
    buffer.unset_video_flags(!flags);
    buffer.set_video_flags(flags);
    buffer
}
