//! Finds a buffer's planes, and checks that they lie within it, which GStreamer does not.

use frame::Plane;
use gst_video::{VideoInfo, VideoMeta};

use crate::elements::error::Error;
use crate::elements::formats;

pub fn locate(buffer: &gst::BufferRef, info: &VideoInfo) -> Result<Vec<Plane>, Error> {
    let size = buffer.size();
    let Some(meta) = buffer.meta::<VideoMeta>() else {
        let needed = info.size();
        if size < needed {
            return Err(Error::ShortBuffer { size, needed });
        }
        return Ok(formats::default_planes(info));
    };

    let wrong = |cause: String| Err(Error::VideoMeta(cause));
    // A meta may be larger than the caps: decoders round their frames up.
    if (meta.format(), meta.n_planes()) != (info.format(), info.n_planes())
        || meta.width() < info.width()
        || meta.height() < info.height()
    {
        let describe = |format, width, height| format!("{format} at {width}×{height}");
        return wrong(format!(
            "it says {}, but the caps say {}",
            describe(meta.format(), meta.width(), meta.height()),
            describe(info.format(), info.width(), info.height()),
        ));
    }

    let planes = formats::planes(meta.offset(), meta.stride());
    let mut needed = 0;
    for (index, &plane) in planes.iter().enumerate() {
        match plane_end(info, index, plane) {
            Ok(end) => needed = needed.max(end),
            Err(cause) => return wrong(format!("plane {index} {cause}")),
        }
    }
    if size < needed {
        return Err(Error::ShortBuffer { size, needed });
    }
    Ok(planes)
}

/// The end of the last byte that holds samples, or what is wrong with the plane.
fn plane_end(info: &VideoInfo, index: usize, plane: Plane) -> Result<usize, String> {
    let (format, Plane { offset, stride }) = (info.format_info(), plane);
    if format.is_tiled() {
        // Such a stride packs the number of tiles across and down.
        let tiles = |stride: isize| [stride as u16, (stride >> 16) as u16].map(usize::from);
        let ([across, down], least) = (tiles(stride), tiles(info.stride()[index] as isize));
        if across < least[0] || down < least[1] {
            return Err(format!("has only {across}×{down} tiles"));
        }
        let tile_bytes = format.tile_info(index as u32).size() as usize;
        return Ok(offset.saturating_add((across * down).saturating_mul(tile_bytes)));
    }

    let (rows, row_bytes) = extent(info, index);
    if stride.unsigned_abs() < row_bytes {
        return Err(format!(
            "has a stride of {stride}, but its rows take {row_bytes} bytes"
        ));
    }
    let to_last_row = stride.checked_mul(rows as isize - 1);
    let last_row = to_last_row.and_then(|bytes| offset.checked_add_signed(bytes));
    let last_row = last_row.ok_or("lies outside the buffer")?;
    Ok(offset.max(last_row).saturating_add(row_bytes))
}

/// The rows of a plane, and the bytes in each.
pub fn extent(info: &VideoInfo, plane: usize) -> (u32, usize) {
    if info.format_info().has_palette() && plane == 1 {
        return (256, 4);
    }
    let default_stride = info.stride()[plane] as usize;
    let of_component = |component| match info.comp_pstride(component) as usize {
        // Samples that are not whole bytes apart have no step.
        0 => (info.comp_height(component), default_stride),
        step => (
            info.comp_height(component),
            step * info.comp_width(component) as usize,
        ),
    };
    let components = 0..info.n_components() as u8;
    let in_plane = components.filter(|&component| info.comp_plane(component) as usize == plane);
    in_plane
        .map(of_component)
        .max()
        .unwrap_or((1, default_stride))
}
