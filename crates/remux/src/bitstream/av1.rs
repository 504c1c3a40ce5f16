//! The AV1 specification, section 5. Comments name the fields that are skipped.

use std::ops::Range;

use frame::ColorTags;

use super::bits::{BitWriter, Bits};
use super::headers::{HdrData, Headers, REGISTERED_USER_DATA, SeiMessage};
use super::sei;

const SEQUENCE_HEADER: u8 = 1;
const TEMPORAL_DELIMITER: u8 = 2;
const METADATA: u8 = 5;
const HAS_EXTENSION: u8 = 4;
const HAS_SIZE: u8 = 2;

/// With these tags the samples are RGB at full range, and no range is coded.
const SRGB: [u8; 3] = [1, 13, 0];
/// The chroma location that each `chroma_sample_position` stands for.
const LOCATIONS: [Option<u8>; 4] = [None, Some(0), Some(2), None];

struct Obu<'a> {
    kind: u8,
    payload: &'a [u8],
    whole: &'a [u8],
}

fn split(mut rest: &[u8]) -> impl Iterator<Item = Obu<'_>> {
    std::iter::from_fn(move || {
        let start = rest;
        let header = *rest.split_off_first()?;
        rest.split_off(..usize::from(header & HAS_EXTENSION != 0))?;
        let mut size = rest.len();
        if header & HAS_SIZE != 0 {
            let last = rest.iter().take(8).position(|byte| byte & 0x80 == 0)?;
            let digits = rest.split_off(..=last)?.iter().rev();
            size = digits.fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
        }
        Some(Obu {
            kind: header >> 3 & 15,
            payload: rest.split_off(..size)?,
            whole: &start[..start.len() - rest.len()],
        })
    })
}

struct SequenceHeader {
    /// The two bytes of an `av1C` record that repeat the header.
    summary: [u8; 2],
    color: ColorTags,
    /// The bits from `color_description_present_flag` to `color_range`.
    description: Range<usize>,
    /// For 4:2:0, `chroma_sample_position` is the last field before `end_of_layout`.
    is_420: bool,
    end_of_layout: usize,
    /// Where the trailing bits begin.
    end: usize,
}

impl SequenceHeader {
    fn read(payload: &[u8]) -> Option<Self> {
        let bits = &mut Bits::new(payload);
        let profile = bits.read(3)?;
        let level_and_tier = skip_to_color_config(bits)?;
        let is_high_bitdepth = bits.flag()?;
        let is_12_bit = profile == 2 && is_high_bitdepth && bits.flag()?;
        let is_gray = profile != 1 && bits.flag()?;

        let start = bits.position;
        let mut color = ColorTags::default();
        if bits.flag()? {
            color = ColorTags::from_codes(bits.bytes()?);
        }
        let is_rgb = !is_gray && color.codes() == SRGB;
        color = color.with_range(is_rgb || bits.flag()?);
        let description = start..bits.position;
        let [x, y] = match profile {
            _ if is_gray => [true; 2],
            _ if is_rgb => [false; 2],
            2 if is_12_bit => {
                let x = bits.flag()?;
                [x, x && bits.flag()?]
            }
            _ => [profile != 1, profile == 0],
        };
        let is_420 = x && y && !is_gray;
        let position = bits.read(2 * u32::from(is_420))?;
        color.chroma_location = LOCATIONS[position as usize];

        let mut summary = BitWriter::default();
        summary.write(profile, 3).write(level_and_tier, 6);
        for flag in [is_high_bitdepth, is_12_bit, is_gray, x, y] {
            summary.write(flag, 1);
        }
        Some(Self {
            summary: summary.write(position, 2).finish().try_into().ok()?,
            color,
            description,
            is_420,
            end_of_layout: bits.position,
            end: bits.position + 1 + usize::from(!is_gray), // Quantizers, film grain
        })
    }

    /// Returns the sequence header OBU for the payload `old`, with its colour tags replaced.
    fn with_color(&self, old: &[u8], color: ColorTags) -> Vec<u8> {
        let mut bits = BitWriter::default();
        bits.copy(old, 0..self.description.start);
        bits.write(color.has_codes(), 1);
        for code in color.codes().into_iter().filter(|_| color.has_codes()) {
            bits.write(code, 8);
        }
        bits.write(color.is_full(), (color.codes() != SRGB).into());
        let position_bits = 2 * usize::from(self.is_420);
        let position_start = self.end_of_layout - position_bits;
        bits.copy(old, self.description.end..position_start);
        let position = LOCATIONS.iter().position(|&at| at == color.chroma_location);
        bits.write(position.unwrap_or(0) as u32, position_bits as u32);
        bits.copy(old, self.end_of_layout..self.end);
        let payload = bits.write(true, 1).finish();
        let size = match payload.len() {
            size @ ..0x80 => vec![size as u8],
            size => vec![size as u8 | 0x80, (size >> 7) as u8],
        };
        [vec![SEQUENCE_HEADER << 3 | HAS_SIZE], size, payload].concat()
    }
}

/// Returns the six bits of the level and the tier of the first operating point.
fn skip_to_color_config(bits: &mut Bits) -> Option<u32> {
    bits.flag()?; // Still picture
    let is_reduced = bits.flag()?;
    let first_point = if is_reduced {
        bits.read(5)? << 1
    } else {
        read_operating_points(bits)?
    };
    let size_bits = bits.read(4)? + bits.read(4)? + 2;
    bits.read(size_bits)?;
    if !is_reduced {
        bits.skip_optional(7)?; // Frame IDs
    }
    bits.read(3)?; // Intra tools
    if !is_reduced {
        bits.read(4)?; // Inter tools
        let has_order_hints = bits.skip_optional(2)?;
        let has_screen_tools = bits.flag()? || bits.flag()?;
        if has_screen_tools && !bits.flag()? {
            bits.flag()?; // Integer motion vectors
        }
        bits.read(3 * u32::from(has_order_hints))?;
    }
    bits.read(3)?; // Loop filters
    Some(first_point)
}

fn read_operating_points(bits: &mut Bits) -> Option<u32> {
    let mut delay_bits = None;
    // Timing, and the decoder model
    if bits.skip_optional(64)? {
        if bits.flag()? {
            bits.golomb()?;
        }
        if bits.flag()? {
            delay_bits = Some(bits.read(5)? + 1);
            bits.read(32 + 5 + 5)?;
        }
    }
    let has_display_delay = bits.flag()?;
    let mut first = None;
    for _ in 0..=bits.read(5)? {
        bits.read(12)?; // Layers
        let level = bits.read(5)?;
        let is_high_tier = level > 7 && bits.flag()?;
        first.get_or_insert(level << 1 | u32::from(is_high_tier));
        if let Some(delay_bits) = delay_bits {
            bits.skip_optional(2 * delay_bits + 1)?;
        }
        if has_display_delay {
            bits.skip_optional(4)?;
        }
    }
    first
}

pub fn read(packet: &[u8], headers: &mut Headers) -> Option<()> {
    for obu in split(packet) {
        match obu.kind {
            SEQUENCE_HEADER => headers.color = Some(SequenceHeader::read(obu.payload)?.color),
            METADATA => {
                if let Some(sei) = as_sei(obu.payload) {
                    let obu = Some(obu.whole.into()).filter(|_| obu.whole[0] & HAS_SIZE != 0);
                    headers.add_hdr(HdrData { sei, obu });
                }
            }
            _ => {}
        }
    }
    Some(())
}

/// Converts an HDR metadata OBU to the equivalent SEI message.
fn as_sei(metadata: &[u8]) -> Option<SeiMessage> {
    let end = metadata.iter().rposition(|&byte| byte == 0x80)?;
    let (kind, payload) = match metadata[..end].split_first()? {
        (1, levels) => (sei::CONTENT_LIGHT_LEVEL, levels.into()),
        (2, display) => (sei::MASTERING_DISPLAY, convert_mastering_display(display)?),
        (4, data) if data.starts_with(&sei::HDR10_PLUS) => (REGISTERED_USER_DATA, data.into()),
        _ => return None,
    };
    Some(SeiMessage { kind, payload })
}

/// Fixed-point chromaticities become multiples of 0.00002, and luminances of 0.0001 cd/m².
fn convert_mastering_display(display: &[u8]) -> Option<Vec<u8>> {
    let mut bits = Bits::new(display);
    let mut message = BitWriter::default();
    let mut convert = |width, fraction_bits: u32, scale: u64| {
        let scaled = u64::from(bits.read(width)?) * scale;
        let rounded = (scaled + (1 << fraction_bits >> 1)) >> fraction_bits;
        message.write(rounded as u32, width);
        Some(())
    };
    for _ in 0..8 {
        convert(16, 16, 50_000)?;
    }
    convert(32, 8, 10_000)?;
    convert(32, 14, 10_000)?;
    let mut message = message.finish();
    // AV1 orders the primaries red, green, blue; SEI orders them green, blue, red.
    message[..12].rotate_left(4);
    Some(message)
}

/// Returns the temporal unit with new colour tags and HDR metadata, and without the temporal
/// delimiter, which containers do not store.
pub fn write<'a>(
    packet: &[u8],
    color: ColorTags,
    hdr: impl Iterator<Item = &'a HdrData>,
) -> Option<Vec<u8>> {
    let mut metadata = hdr.flat_map(|data| &data.obu).flatten();
    let mut new = Vec::new();
    for obu in split(packet) {
        match obu.kind {
            TEMPORAL_DELIMITER => {}
            SEQUENCE_HEADER => {
                new.extend(SequenceHeader::read(obu.payload)?.with_color(obu.payload, color))
            }
            _ => new.extend(metadata.by_ref().chain(obu.whole)),
        }
    }
    Some(new)
}

/// The `av1C` record of a stream.
pub fn config(first_packet: &[u8]) -> Option<Vec<u8>> {
    let obu = split(first_packet).find(|obu| obu.kind == SEQUENCE_HEADER)?;
    let [first, second] = SequenceHeader::read(obu.payload)?.summary;
    Some([&[0x81, first, second, 0], obu.whole].concat())
}
