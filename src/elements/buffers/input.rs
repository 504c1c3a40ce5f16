//! An input buffer that has been checked to hold a whole frame.

use gst_video::VideoInfo;

use super::{crop, planes};
use crate::elements::error::Error;
use crate::elements::formats;
use crate::frame::Plane;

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
        Ok(Self {
            interlaced: formats::is_interlaced(buffer, info),
            buffer: copy.unwrap_or_else(|| buffer.clone()),
            planes,
            is_cropped,
        })
    }
}
