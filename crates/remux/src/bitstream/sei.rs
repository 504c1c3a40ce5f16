//! The SEI messages of H.264 and H.265 that carry HDR metadata and the display orientation.

use frame::Orientation;

use super::bits::{BitWriter, Bits};
use super::headers::{HdrData, Headers, REGISTERED_USER_DATA, SeiMessage};
use super::nal::{self, Standard};
use crate::lacing;

const DISPLAY_ORIENTATION: u32 = 47;
pub const MASTERING_DISPLAY: u32 = 137;
pub const CONTENT_LIGHT_LEVEL: u32 = 144;
const ALTERNATIVE_TRANSFER: u32 = 147;
const AMBIENT_VIEWING: u32 = 148;

/// The ITU-T T.35 prefix that identifies HDR10+.
pub const HDR10_PLUS: [u8; 6] = [0xb5, 0, 0x3c, 0, 1, 4];
const FULL_ROTATION: u32 = 1 << 16;

/// Reads all messages in the payload of an SEI NAL unit.
pub fn read(payload: &[u8], headers: &mut Headers) -> Option<()> {
    let mut rest = &nal::unescape(payload)[..];
    loop {
        let kind = lacing::read(&mut rest)? as u32;
        let size = lacing::read(&mut rest)?;
        let payload = rest.split_off(..size)?.to_vec();
        match kind {
            DISPLAY_ORIENTATION => headers.orientation = read_orientation(&payload)?,
            REGISTERED_USER_DATA if !payload.starts_with(&HDR10_PLUS) => {}
            REGISTERED_USER_DATA | MASTERING_DISPLAY | CONTENT_LIGHT_LEVEL
            | ALTERNATIVE_TRANSFER | AMBIENT_VIEWING => headers.add_hdr(HdrData {
                sei: SeiMessage { kind, payload },
                obu: None,
            }),
            _ => {}
        }
    }
}

fn read_orientation(message: &[u8]) -> Option<Orientation> {
    let mut bits = Bits::new(message);
    let is_cancelled = bits.flag()?;
    if is_cancelled {
        return Some(Orientation::default());
    }
    let flips = [bits.flag()?, bits.flag()?];
    let degrees = 360.0 * f64::from(bits.read(16)?) / f64::from(FULL_ROTATION);
    Some(Orientation::from_flips_and_angle(flips, degrees))
}

/// Builds an SEI NAL unit. Returns `None` if it would have no messages.
pub fn unit<'a>(
    standard: Standard,
    hdr: impl Iterator<Item = &'a HdrData>,
    orientation: Orientation,
) -> Option<Vec<u8>> {
    let mut messages = Vec::from_iter(hdr.map(|data| data.sei.clone()));
    if orientation != Orientation::default() && !orientation.is_oblique {
        let ([x, y], is_rotated) = orientation.to_flips_and_rotation();
        let mut bits = BitWriter::default();
        bits.write(false, 1).write(x, 1).write(y, 1);
        bits.write(u32::from(is_rotated) * FULL_ROTATION / 4, 16);
        // H.265's persistence flag, or H.264's repetition period of 1 and extension flag, make the
        // orientation hold for later frames. The last bit ends the message.
        match standard {
            Standard::H264 => bits.write(0b01001u8, 5),
            Standard::H265 => bits.write(0b11u8, 2),
        };
        messages.push(SeiMessage {
            kind: DISPLAY_ORIENTATION,
            payload: bits.finish(),
        });
    }
    messages.first()?;
    let mut unit = match standard {
        Standard::H264 => vec![6],
        Standard::H265 => vec![39 << 1, 1],
    };
    for SeiMessage { kind, payload } in messages {
        unit.extend(lacing::encode(kind as usize).chain(lacing::encode(payload.len())));
        unit.extend(payload);
    }
    unit.push(0x80);
    Some(nal::escape(&unit))
}
