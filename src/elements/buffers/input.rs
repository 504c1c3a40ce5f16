//! An input buffer that has been checked to hold a whole frame.

use frame::Plane;
use gst_video::VideoInfo;

use super::{crop, planes};
use crate::elements::error::Error;
use crate::elements::formats;

pub struct Input {
    pub buffer: gst::Buffer,
    pub planes: Vec<Plane>,
    pub interlaced: bool,
    /// Whether `planes` apply the buffer's crop meta, which the output then must not have.
    pub is_cropped: bool,
}

impl Input {
    pub fn new(buffer: &gst::Buffer, info: &VideoInfo) -> Result<Self, Error> {
        let origin = crop::origin(buffer, info)?;
        let is_cropped = origin != [0; 2];
        let (planes, copy) = match is_cropped {
            true => crop::locate(buffer, info, origin)?,
            false => (planes::locate(buffer, info)?, None),
        };
        let mut frame = copy.unwrap_or_else(|| buffer.clone());
        if info.format_info().has_palette() {
            fill_unused_alpha(&mut frame, planes[1].offset)?;
        }
        Ok(Self {
            interlaced: formats::is_interlaced(buffer, info),
            buffer: frame,
            planes,
            is_cropped,
        })
    }
}

/// Makes a palette opaque if its alpha is all zero. AVI and QuickTime leave that byte unused.
fn fill_unused_alpha(frame: &mut gst::Buffer, palette_offset: usize) -> Result<(), Error> {
    const OPAQUE: u32 = 0xff00_0000;
    let mut palette = [0u32; 256];
    frame
        .copy_to_slice(palette_offset, bytemuck::cast_slice_mut(&mut palette))
        .or(Err(Error::Unmappable))?;
    if palette.iter().any(|argb| argb & OPAQUE != 0) {
        return Ok(());
    }
    let opaque = palette.map(|rgb| rgb | OPAQUE);
    frame
        .make_mut()
        .copy_from_slice(palette_offset, bytemuck::cast_slice(&opaque))
        .or(Err(Error::Unmappable))
}
