//! The header of a ProRes frame.

use std::ops::Range;

use frame::{ColorTags, RGB_MATRIX};

use super::headers::Headers;

const COLOR_CODES: Range<usize> = 22..25;

pub fn read(packet: &[u8], headers: &mut Headers) -> Option<()> {
    let mut tags = ColorTags::from_codes(packet.get(COLOR_CODES)?.try_into().ok()?);
    // In ProRes, the code that H.273 has for RGB means an unknown matrix.
    tags.matrix.take_if(|matrix| *matrix == RGB_MATRIX);
    headers.color = Some(tags);
    Some(())
}

pub fn write(packet: &[u8], color: ColorTags) -> Option<Vec<u8>> {
    let mut packet = packet.to_vec();
    packet.get_mut(COLOR_CODES)?.copy_from_slice(&color.codes());
    Some(packet)
}
