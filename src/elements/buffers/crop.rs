//! Crop metas, which select a rectangle of a buffer's pixels.
//!
//! A rectangle of the caps' size is the frame: the element crops to it, and removes the meta. A
//! smaller one is for the sink to crop to, so the meta stays, and the coordinates in `regions` are
//! relative to it.

use frame::{PerAxis, Plane, Size};
use gst_video::prelude::*;
use gst_video::{VideoCropMeta, VideoFormat, VideoInfo, VideoMeta};

use super::convert::{Packer, Purpose, with_flags};
use super::{new_buffer, planes};
use crate::elements::error::Error;
use crate::elements::formats;
use crate::plan::Bounds;

fn crop_rect(buffer: &gst::BufferRef) -> Option<(PerAxis<u32>, Size)> {
    let (x, y, width, height) = buffer.meta::<VideoCropMeta>()?.rect();
    Some(([x, y], [width, height]))
}

/// The part of a frame of this `size` that a player shows.
pub fn visible(buffer: &gst::BufferRef, size: Size) -> Bounds {
    let smaller = crop_rect(buffer).filter(|&(_, cropped)| cropped != size);
    let (origin, size) = smaller.unwrap_or(([0; 2], size));
    Bounds::new(origin.map(i64::from), size.map(i64::from))
}

/// Where the frame starts among the stored pixels.
pub fn origin(buffer: &gst::BufferRef, info: &VideoInfo) -> Result<PerAxis<u32>, Error> {
    let frame = [info.width(), info.height()];
    let Some((origin, size)) = crop_rect(buffer) else {
        return Ok([0; 2]);
    };
    let stored = match buffer.meta::<VideoMeta>() {
        Some(meta) if size == frame => [meta.width(), meta.height()],
        _ => frame,
    };
    let fits = |axis: usize| (1..=stored[axis].saturating_sub(origin[axis])).contains(&size[axis]);
    match fits(0) && fits(1) {
        true => Ok(if size == frame { origin } else { [0; 2] }),
        false => Err(Error::Crop {
            corner: origin,
            size,
            frame: stored,
        }),
    }
}

/// The planes of the frame at `origin`. If no planes can describe it, they are those of a copy.
pub fn locate(
    buffer: &gst::Buffer,
    info: &VideoInfo,
    origin @ [x, y]: PerAxis<u32>,
) -> Result<(Vec<Plane>, Option<gst::Buffer>), Error> {
    let end = match buffer.meta::<VideoMeta>() {
        // In some formats, GStreamer's converter leaves out partial tiles.
        Some(meta) if info.format_info().is_tiled() => [meta.width(), meta.height()],
        _ => [x + info.width(), y + info.height()],
    };
    let stored = formats::reshaped(info, info.format(), end)
        .map_err(|_| Error::VideoMeta("its frame is too large".into()))?;
    let planes = planes::locate(buffer, &stored)?;
    Ok(match shifted(&planes, info, origin) {
        Some(planes) => (planes, None),
        None => {
            let copy = copy(buffer, &planes, info, [origin, end]).or(Err(Error::Unmappable))?;
            (formats::default_planes(info), Some(copy))
        }
    })
}

/// `None` if `origin` lies within a group of pixels that are stored together.
fn shifted(planes: &[Plane], info: &VideoInfo, [x, y]: PerAxis<u32>) -> Option<Vec<Plane>> {
    let format = info.format_info();
    let [across, down] = formats::chroma_shifts(&format).map(|shift| 1 << shift);
    // Chroma rows alternate between the fields.
    let splits_fields = info.is_interlaced() && down > 1 && y % (2 * down) != 0;
    let has_no_step = (0..info.n_components() as u8).any(|c| info.comp_pstride(c) == 0);
    if format.is_tiled() || splits_fields || has_no_step || info.n_planes() == 1 && x % across != 0
    {
        return None;
    }
    let mut shifted = planes.to_vec();
    for component in 0..info.n_components() as u8 {
        let (index, c) = (info.comp_plane(component) as usize, usize::from(component));
        let bytes = (x >> format.w_sub()[c]) as usize * info.comp_pstride(component) as usize;
        shifted[index].offset = planes[index].row_start(y >> format.h_sub()[c]) + bytes;
    }
    Some(shifted)
}

/// Crops by way of AYUV64, in which no pixels share a sample.
fn copy(
    buffer: &gst::Buffer,
    planes: &[Plane],
    info: &VideoInfo,
    [origin, end]: [PerAxis<u32>; 2],
) -> Result<gst::Buffer, glib::BoolError> {
    // GStreamer's converter gets half a pair of packed pixels wrong. Rows have room for the pair.
    let is_paired = info.n_planes() == 1 && formats::chroma_shifts(&info.format_info())[0] == 1;
    let whole = |width: u32| width.next_multiple_of(1 + u32::from(is_paired));
    let sides = |size| {
        let in_format = |format| formats::reshaped(info, format, size);
        Ok::<_, glib::BoolError>((in_format(info.format())?, in_format(VideoFormat::Ayuv64)?))
    };
    let (stored, wide) = sides([whole(end[0]), end[1]])?;
    let (frame, wide_frame) = sides([whole(info.width()), info.height()])?;

    // The spare pixel of the last pair may lie just past the last row.
    let mut unpacked = gst::Buffer::from_mut_slice(vec![0; wide.size() + size_of::<[u16; 4]>()]);
    with_flags(&mut unpacked, buffer.video_flags());
    Packer::new(&stored, &wide, Purpose::Crop)?.run(buffer, planes, &mut unpacked)?;
    let cropped = shifted(&formats::default_planes(&wide), &wide, origin)
        .expect("every pixel of AYUV64 starts at a byte");

    let mut copy = new_buffer(info);
    with_flags(&mut copy, buffer.video_flags());
    Packer::new(&wide_frame, &frame, Purpose::Crop)?.run(&unpacked, &cropped, &mut copy)?;
    Ok(copy)
}

/// Removes the crop meta from an output that holds only the rectangle.
pub fn remove_meta(buffer: &mut gst::BufferRef) {
    if let Some(meta) = buffer.meta_mut::<VideoCropMeta>() {
        // Only a pool's own metas are locked, and the element's pool adds none of this kind.
        let _ = meta.remove();
    }
}
