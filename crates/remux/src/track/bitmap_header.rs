//! The BITMAPINFOHEADER that describes video in AVI, and in Matroska for codecs without an ID.

use anyhow::{Context, Result};
use bytes::Bytes;

use super::video::{CodecParameters, StoredCodec};
use crate::codec::FourCc;
use crate::fields::Fields;

pub const SIZE: usize = 40;
pub const WIDTH: usize = 4;
/// Negative if the rows are stored from the top down.
pub const HEIGHT: usize = 8;
pub const BITS_PER_PIXEL: usize = 14;
pub const FOURCC: usize = 16;

pub fn frame_size(header: &Bytes) -> Result<[u32; 2]> {
    let sides = [header.little_word(WIDTH)?, header.little_word(HEIGHT)?];
    Ok(sides.map(|side| side.cast_signed().unsigned_abs()))
}

pub fn read(header: &Bytes) -> Result<StoredCodec> {
    Ok(StoredCodec {
        fourcc: header.array(FOURCC)?,
        size: frame_size(header)?,
        bits_per_pixel: u16::from_le_bytes(header.array(BITS_PER_PIXEL)?),
        config: header.after(SIZE)?,
    })
}

/// Builds a header, followed by the codec's configuration. Without a `fourcc`, it has the codec's.
pub fn build(size: [u32; 2], fourcc: Option<FourCc>, new: &CodecParameters) -> Result<Bytes> {
    let fourcc = fourcc.or(new.codec.avi.copied());
    let fourcc = fourcc.context("AVI does not take the codec.")?;
    let length = (SIZE + new.config.len()) as u32;
    let planes_and_bits = 1 | u32::from(new.bits_per_pixel) << 16;
    let start = [length, size[0], size[1], planes_and_bits].map(u32::to_le_bytes);
    let header = [start.as_flattened(), &fourcc, &[0; 20], &new.config].concat();
    Ok(header.into())
}
