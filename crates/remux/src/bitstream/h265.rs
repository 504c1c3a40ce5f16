//! ITU-T H.265, section 7.3. Comments name the fields that are skipped.

use super::bits::Bits;
use super::headers::Headers;
use super::{nal, sei, sps};

pub fn read(unit: &[u8], headers: &mut Headers) -> Option<()> {
    let (&header, payload) = unit.split_first_chunk()?;
    // Match on `nal_unit_type` and `nuh_layer_id`. Only the base layer is decoded.
    match (header[0] >> 1, u16::from_be_bytes(header) >> 3 & 0x3f) {
        (kind @ 0..=31, 0) => {
            headers.is_key = Some(kind >= 16);
            // These are the leading pictures.
            headers.is_bidirectional = (6..=9).contains(&kind);
        }
        (33, 0) => {
            let payload = nal::unescape(payload);
            let mut bits = Bits::new(&payload);
            read_up_to_vui(&mut bits, headers)?;
            headers.color = Some(sps::read_vui(&mut bits)?);
        }
        (39, 0) => sei::read(payload, headers)?,
        _ => {}
    }
    Some(())
}

fn read_up_to_vui(bits: &mut Bits, headers: &mut Headers) -> Option<()> {
    bits.read(4)?; // Video parameter set
    let sub_layers = bits.read(3)?;
    bits.read(1 + 88 + 8)?; // Nesting, profile, level
    let mut sub_layer_bits = if sub_layers > 0 {
        2 * (8 - sub_layers)
    } else {
        0
    };
    for _ in 0..sub_layers {
        sub_layer_bits += 88 * bits.read(1)? + 8 * bits.read(1)?;
    }
    bits.read(sub_layer_bits)?;
    bits.golomb()?; // ID
    let chroma_format = bits.golomb()?;
    if chroma_format == 3 {
        bits.flag()?; // Separate planes
    }
    let width = bits.golomb()?;
    bits.golomb()?; // Height
    sps::read_crop(bits, width, chroma_format, headers)?;
    bits.skip_golombs(2)?; // Bit depths
    let order_count_bits = bits.golomb()?.min(12) + 4;
    let orderings = 1 + sub_layers * bits.read(1)?;
    bits.skip_golombs(3 * orderings + 6)?; // Buffering, block sizes
    if bits.flag()? && bits.flag()? {
        skip_scaling_lists(bits)?;
    }
    bits.read(2)?; // Asymmetric partitions, sample offsets
    if bits.skip_optional(8)? {
        bits.skip_golombs(2)?; // PCM
        bits.flag()?;
    }
    skip_reference_sets(bits)?;
    if bits.flag()? {
        for _ in 0..bits.golomb()? {
            bits.read(order_count_bits + 1)?; // Long-term references
        }
    }
    bits.read(2).map(drop) // Temporal prediction, intra smoothing
}

fn skip_scaling_lists(bits: &mut Bits) -> Option<()> {
    for (lists, coefficients) in [(6, 16), (6, 64), (6, 65), (2, 65)] {
        for _ in 0..lists {
            let is_explicit = bits.flag()?;
            bits.skip_golombs(if is_explicit { coefficients } else { 1 })?;
        }
    }
    Some(())
}

/// Skips the short-term reference picture sets. Each may be predicted from the previous set, whose
/// contents then determine its length.
fn skip_reference_sets(bits: &mut Bits) -> Option<()> {
    // The picture order count deltas of the previous set: negative ones first, then positive ones.
    let mut set: Vec<i64> = Vec::new();
    for index in 0..bits.golomb()? {
        let mut next = Vec::new();
        if index > 0 && bits.flag()? {
            let shift = (1 - 2 * i64::from(bits.flag()?)) * (i64::from(bits.golomb()?) + 1);
            for distance in set.iter().chain([&0]).map(|distance| distance + shift) {
                let is_kept = bits.flag()? || bits.flag()?;
                next.extend((is_kept && distance != 0).then_some(distance));
            }
            next.sort_by_key(|&distance| (distance > 0, distance.abs()));
        } else {
            for (count, sign) in [(bits.golomb()?, -1), (bits.golomb()?, 1)] {
                let mut distance = 0;
                for _ in 0..count.min(16) {
                    distance += sign * (i64::from(bits.golomb()?) + 1);
                    bits.flag()?;
                    next.push(distance);
                }
            }
        }
        set = next;
    }
    Some(())
}
