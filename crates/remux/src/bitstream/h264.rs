//! ITU-T H.264, section 7.3. Comments name the fields that are skipped.

use super::bits::Bits;
use super::headers::Headers;
use super::{nal, sei, sps};

/// What the sequence parameter set says about the headers of slices.
#[derive(Default)]
pub struct SliceLayout {
    /// The bits between `pic_parameter_set_id` and `field_pic_flag`. `None` for a stream without
    /// fields.
    bits_before_field_flag: Option<u32>,
}

pub fn read(unit: &[u8], slices: &mut SliceLayout, headers: &mut Headers) -> Option<()> {
    const SLICE_HEADER_PREFIX: usize = 32;
    let (header, payload) = unit.split_first()?;
    match header & 0x1f {
        kind @ (1 | 5) => {
            // A frame that is not IDR may still be a recovery point, so its status is unknown.
            headers.is_key = (kind == 5).then_some(true);
            let start = nal::unescape(&payload[..payload.len().min(SLICE_HEADER_PREFIX)]);
            let mut bits = Bits::new(&start);
            bits.golomb()?; // First macroblock
            headers.is_bidirectional = bits.golomb()? % 5 == 1;
            bits.golomb()?; // Parameter set
            bits.read(slices.bits_before_field_flag?)?;
            headers.may_be_field = bits.flag()?;
        }
        6 => sei::read(payload, headers)?,
        7 => {
            let payload = nal::unescape(payload);
            let mut bits = Bits::new(&payload);
            *slices = read_up_to_vui(&mut bits, headers)?;
            headers.color = Some(sps::read_vui(&mut bits)?);
        }
        _ => {}
    }
    Some(())
}

fn read_up_to_vui(bits: &mut Bits, headers: &mut Headers) -> Option<SliceLayout> {
    let [profile, _constraints, _level] = bits.bytes()?;
    bits.golomb()?; // ID
    let mut chroma_format = 1;
    let mut plane_bits = 0;
    if !matches!(profile, 66 | 77 | 88) {
        chroma_format = bits.golomb()?;
        let is_444 = chroma_format == 3;
        plane_bits = 2 * u32::from(is_444 && bits.flag()?);
        bits.skip_golombs(2)?; // Bit depths
        bits.flag()?; // Transform bypass
        if bits.flag()? {
            let lists = if is_444 { 12 } else { 8 };
            for list in 0..lists {
                skip_scaling_list(bits, if list < 6 { 16 } else { 64 })?;
            }
        }
    }
    let frame_number_bits = bits.golomb()?.min(12) + 4;
    // The coding of the picture order count
    match bits.golomb()? {
        0 => bits.skip_golombs(1)?,
        1 => {
            bits.flag()?;
            bits.skip_golombs(2)?;
            let cycle = bits.golomb()?;
            bits.skip_golombs(cycle)?;
        }
        _ => {}
    }
    bits.golomb()?; // Reference frames
    bits.flag()?; // Gaps
    let width = (bits.golomb()? + 1).saturating_mul(16);
    bits.golomb()?; // Height
    let has_fields = !bits.flag()?;
    bits.read(1 + u32::from(has_fields))?; // MBAFF, direct inference
    sps::read_crop(bits, width, chroma_format, headers)?;
    Some(SliceLayout {
        bits_before_field_flag: has_fields.then_some(plane_bits + frame_number_bits),
    })
}

/// A scaling list ends early at a scale of 0.
fn skip_scaling_list(bits: &mut Bits, length: u32) -> Option<()> {
    let length = if bits.flag()? { length } else { 0 };
    let mut scale = 8u8;
    for _ in 0..length {
        let code = bits.golomb()?;
        let step = code.div_ceil(2) as u8;
        if code % 2 == 1 {
            scale = scale.wrapping_add(step);
        } else {
            scale = scale.wrapping_sub(step);
        }
        if scale == 0 {
            break;
        }
    }
    Some(())
}
