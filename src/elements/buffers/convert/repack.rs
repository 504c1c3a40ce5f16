//! Moves a frame into the default layout of its format, bit for bit.
//!
//! GStreamer's converter would dither some formats on the way, and its frame copy leaves out the
//! last chroma sample of packed 4:2:2 at odd widths.

use frame::Plane;
use gst_video::VideoInfo;

use super::missing_row;
use super::video_frame::{read, view, write};
use crate::elements::buffers::planes;
use crate::elements::formats;

/// `planes` must have been checked.
pub fn repack(
    source: &gst::Buffer,
    planes: &[Plane],
    info: &VideoInfo,
    target: &mut gst::BufferRef,
) -> Result<(), glib::BoolError> {
    if info.format_info().is_tiled() {
        let source = view(source, planes, info)?;
        return read(&source, info)?.copy(&mut write(target, info)?);
    }
    let (source, mut target) = (source.map_readable()?, target.map_writable()?);
    for (index, (from, to)) in planes.iter().zip(formats::default_planes(info)).enumerate() {
        let (rows, bytes) = planes::extent(info, index);
        for row in 0..rows {
            target[to.row_start(row)..][..bytes]
                .copy_from_slice(&source[from.row_start(row)..][..bytes]);
        }
    }
    if info.is_interlaced() {
        missing_row::fill(&mut target, info);
    }
    Ok(())
}
