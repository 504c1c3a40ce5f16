//! The NAL units that H.264 and H.265 are made of.

use memchr::memmem;

const START_CODE: [u8; 3] = [0, 0, 1];

/// How the NAL units of a packet are delimited.
#[derive(Clone, Copy)]
pub enum Framing {
    StartCode,
    /// A length prefix of this many bytes.
    Length(usize),
}

/// Returns the framing and the parameter sets of an `avcC` or `hvcC` record. In AVI, `config` is an
/// Annex B byte stream instead.
pub fn read_config(is_h265: bool, config: &[u8]) -> (Framing, Vec<&[u8]>) {
    let at = if is_h265 { 21 } else { 4 };
    let has_start_code = config.starts_with(&START_CODE) || config.starts_with(&[0, 0, 0, 1]);
    match config.get(at..) {
        Some(&[length, count, ref lists @ ..]) if !has_start_code => {
            let (mut units, mut rest) = (Vec::new(), lists);
            for _ in 0..if is_h265 { count } else { 1 } {
                let count = match is_h265 {
                    true => take_number(&mut rest, 3).unwrap_or(0) & 0xffff,
                    // The picture parameter sets that follow are not needed.
                    false => usize::from(count & 0x1f),
                };
                units.extend((0..count).map_while(|_| take_unit(&mut rest, 2)));
            }
            (Framing::Length(usize::from(length & 3) + 1), units)
        }
        _ => (Framing::StartCode, Framing::StartCode.split(config)),
    }
}

fn take_number(bytes: &mut &[u8], size: usize) -> Option<usize> {
    let digits = bytes.split_off(..size)?.iter();
    Some(digits.fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

fn take_unit<'a>(bytes: &mut &'a [u8], length_size: usize) -> Option<&'a [u8]> {
    let length = take_number(bytes, length_size)?;
    bytes.split_off(..length)
}

/// Whether the unit is a parameter set, an SEI, a delimiter or filler.
pub fn is_header(is_h265: bool, unit: &[u8]) -> bool {
    unit.first().is_some_and(|header| match is_h265 {
        true => (32..=40).contains(&(header >> 1)),
        false => (6..=12).contains(&(header & 0x1f)),
    })
}

impl Framing {
    pub fn split(self, mut packet: &[u8]) -> Vec<&[u8]> {
        match self {
            Self::Length(size) => std::iter::from_fn(|| take_unit(&mut packet, size)).collect(),
            Self::StartCode => {
                let starts = Vec::from_iter(memmem::find_iter(packet, &START_CODE));
                let ends = starts.iter().copied().skip(1).chain([packet.len()]);
                (starts.iter().zip(ends))
                    .map(|(start, end)| &packet[start + START_CODE.len()..end])
                    .collect()
            }
        }
    }

    pub fn insert_before_slices(self, is_h265: bool, packet: &[u8], new: &[u8]) -> Vec<u8> {
        let mut units = self.split(packet);
        let headers = units.iter().take_while(|unit| is_header(is_h265, unit));
        units.insert(headers.count(), new);
        let framed = |unit: &&[u8]| match self {
            Self::StartCode => [&[0][..], &START_CODE, unit].concat(),
            Self::Length(size) => [&(unit.len() as u32).to_be_bytes()[4 - size..], unit].concat(),
        };
        units.iter().flat_map(framed).collect()
    }
}

/// Removes the emulation prevention bytes.
pub fn unescape(unit: &[u8]) -> Vec<u8> {
    let is_escape = |at: usize| unit[..=at].ends_with(&[0, 0, 3]);
    let kept = (0..unit.len()).filter(|&at| !is_escape(at));
    kept.map(|at| unit[at]).collect()
}

pub fn escape(payload: &[u8]) -> Vec<u8> {
    let mut unit = Vec::new();
    for &byte in payload {
        if byte <= 3 && unit.ends_with(&[0, 0]) {
            unit.push(3);
        }
        unit.push(byte);
    }
    unit
}
