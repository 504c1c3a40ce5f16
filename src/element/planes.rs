//! Finds a buffer's planes, and proves that they lie within it. GStreamer takes that on trust.

use gst_video::{VideoInfo, VideoMeta};

use super::error::Error;
use super::formats;
use crate::frame::{Layout, Plane};

pub fn locate(
    buffer: &gst::BufferRef,
    info: &VideoInfo,
    layout: &Layout,
) -> Result<Vec<Plane>, Error> {
    let size = buffer.size();
    let Some(meta) = buffer.meta::<VideoMeta>() else {
        let needed = info.size();
        if size < needed {
            return Err(Error::ShortBuffer { size, needed });
        }
        return Ok(formats::planes(info.offset(), info.stride()));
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
    for (index, &Plane { offset, stride }) in planes.iter().enumerate() {
        let (rows, row_bytes) = (layout.rows(index), layout.row_bytes(index) as usize);
        if stride.unsigned_abs() < row_bytes {
            return wrong(format!(
                "plane {index} has a stride of {stride}, but its rows take {row_bytes} bytes"
            ));
        }
        let to_last_row = stride.checked_mul(rows as isize - 1);
        let Some(last_row) = to_last_row.and_then(|bytes| offset.checked_add_signed(bytes)) else {
            return wrong(format!("plane {index} lies outside the buffer"));
        };
        needed = needed.max(offset.max(last_row).saturating_add(row_bytes));
    }
    if size < needed {
        return Err(Error::ShortBuffer { size, needed });
    }
    Ok(planes)
}
