//! The parts of the sequence parameter set that H.264 and H.265 share: cropping and the VUI.

use frame::ColorTags;

use super::bits::Bits;
use super::headers::Headers;

pub fn read_crop(
    bits: &mut Bits,
    width: u32,
    chroma_format: u32,
    headers: &mut Headers,
) -> Option<()> {
    headers.cropped_width = None;
    if bits.flag()? {
        let unit = if matches!(chroma_format, 1 | 2) { 2 } else { 1 };
        let left = bits.golomb()?.saturating_mul(unit);
        let right = bits.golomb()?.saturating_mul(unit);
        bits.skip_golombs(2)?;
        if left > 0 {
            headers.cropped_width = width.checked_sub(left.saturating_add(right));
        }
    }
    Some(())
}

pub fn read_vui(bits: &mut Bits) -> Option<ColorTags> {
    const EXTENDED_ASPECT_RATIO: u32 = 255;
    let mut tags = ColorTags::default();
    if !bits.flag()? {
        return Some(tags);
    }
    if bits.flag()? && bits.read(8)? == EXTENDED_ASPECT_RATIO {
        bits.read(32)?;
    }
    bits.skip_optional(1)?; // Overscan
    if bits.skip_optional(3)? {
        let is_full = bits.flag()?;
        if bits.flag()? {
            tags = ColorTags::from_codes(bits.bytes()?);
        }
        tags = tags.with_range(is_full);
    }
    if bits.flag()? {
        let location = bits.golomb()?;
        tags.chroma_location = (location <= 5).then_some(location as u8);
    }
    Some(tags)
}
