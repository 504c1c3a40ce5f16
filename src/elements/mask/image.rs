//! Copies a mask out of its buffer, so that upstream's pool never waits for a frame to be filtered.

use gst_video::VideoInfo;

use crate::elements::buffers::planes;
use crate::elements::error::Error;
use crate::plan::MaskImage;

pub fn read(buffer: &gst::BufferRef, info: &VideoInfo) -> Result<MaskImage, Error> {
    let (plane, size @ [width, height]) = (
        planes::locate(buffer, info)?[0],
        [info.width(), info.height()],
    );
    let bytes = buffer.map_readable().or(Err(Error::Unmappable))?;
    let rows = Vec::from_iter((0..height).map(|y| &bytes[plane.row_start(y)..][..width as usize]));
    Ok(MaskImage {
        size,
        codes: rows.concat(),
    })
}

/// Whether most of the mask is exactly the black or the white of limited-range video.
pub fn looks_limited_range(image: &MaskImage) -> bool {
    let at_limits = image.codes.iter().filter(|code| matches!(code, 16 | 235));
    at_limits.count() > image.codes.len() / 2
}
