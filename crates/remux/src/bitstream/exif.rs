//! The Exif orientation in frames that are JPEG or PNG images.

use bytes::Bytes;
use frame::Orientation;
use img_parts::png::{Png, PngChunk};

use super::headers::Headers;
use crate::still;

pub fn read(packet: &[u8], headers: &mut Headers) -> Option<()> {
    headers.orientation = still::orientation(&Bytes::copy_from_slice(packet));
    Some(())
}

pub fn write(packet: &Bytes, orientation: Orientation) -> Option<Vec<u8>> {
    let value = orientation.to_exif();
    if value == 1 || orientation.is_oblique {
        return None;
    }
    // A TIFF header and a directory whose one field is the orientation.
    let start = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
    let data = [&start[..], &[value, 0, 0, 0, 0, 0, 0]].concat();
    if let Some(rest) = packet.strip_prefix(b"\xff\xd8") {
        return Some([b"\xff\xd8\xff\xe1\0\x22Exif\0\0", &data[..], rest].concat());
    }
    let mut png = Png::from_bytes(packet.clone()).ok()?;
    let chunks = Some(png.chunks_mut()).filter(|chunks| !chunks.is_empty())?;
    chunks.insert(1, PngChunk::new(*b"eXIf", data.into()));
    Some(png.encoder().bytes().into())
}
