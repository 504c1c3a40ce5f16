//! The NAL units that H.264 and H.265 are made of.

use memchr::memmem;

use crate::codec::{Codec, H264, H265};
use crate::fields::big_endian;

const START_CODE: [u8; 3] = [0, 0, 1];

/// How the NAL units of a packet are delimited.
#[derive(Clone, Copy)]
pub enum Delimiter {
    StartCode,
    /// A length prefix of this many bytes.
    Length(usize),
}

/// The codecs that have NAL units.
#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    H264,
    H265,
}

impl Standard {
    pub fn of(codec: &Codec) -> Option<Self> {
        if *codec == H264 {
            return Some(Self::H264);
        }
        (*codec == H265).then_some(Self::H265)
    }

    /// Whether the unit is a parameter set, an SEI, a delimiter or filler.
    pub fn is_header(self, unit: &[u8]) -> bool {
        unit.first().is_some_and(|header| match self {
            Self::H264 => (6..=12).contains(&(header & 0x1f)),
            Self::H265 => (32..=40).contains(&(header >> 1)),
        })
    }
}

/// Returns the delimiter and the parameter sets of an `avcC` or `hvcC` record. In AVI, `config` is
/// an Annex B byte stream instead.
pub fn read_config(standard: Standard, config: &[u8]) -> (Delimiter, Vec<&[u8]>) {
    let start = if standard == Standard::H265 { 21 } else { 4 };
    let has_start_code = config.starts_with(&START_CODE) || config.starts_with(&[0, 0, 0, 1]);
    let record = config.get(start..).filter(|_| !has_start_code);
    let Some((&[length, count], mut rest)) = record.and_then(<[u8]>::split_first_chunk) else {
        return (Delimiter::StartCode, Delimiter::StartCode.split(config));
    };
    let mut units = Vec::new();
    if standard == Standard::H265 {
        for _ in 0..count {
            let count = take_number(&mut rest, 3).unwrap_or(0) & 0xffff;
            units.extend((0..count).map_while(|_| take_unit(&mut rest, 2)));
        }
    } else {
        units.extend((0..count & 0x1f).map_while(|_| take_unit(&mut rest, 2)));
        let picture_sets = take_number(&mut rest, 1).unwrap_or(0);
        units.extend((0..picture_sets).map_while(|_| take_unit(&mut rest, 2)));
    }
    (Delimiter::Length(usize::from(length & 3) + 1), units)
}

/// Puts the parameter sets of `config` into `packet`, where a decoder takes them for its new ones.
pub fn with_config(codec: &Codec, config: &[u8], packet: &[u8]) -> Vec<u8> {
    let Some(standard) = Standard::of(codec) else {
        return packet.into();
    };
    let (delimiter, units) = read_config(standard, config);
    units.iter().fold(packet.into(), |packet, unit| {
        delimiter.insert_before_slices(standard, &packet, unit)
    })
}

fn take_number(bytes: &mut &[u8], size: usize) -> Option<usize> {
    Some(big_endian(bytes.split_off(..size)?) as usize)
}

fn take_unit<'a>(bytes: &mut &'a [u8], length_size: usize) -> Option<&'a [u8]> {
    let length = take_number(bytes, length_size)?;
    bytes.split_off(..length)
}

impl Delimiter {
    pub fn split(self, mut packet: &[u8]) -> Vec<&[u8]> {
        match self {
            Self::Length(size) => std::iter::from_fn(|| take_unit(&mut packet, size)).collect(),
            Self::StartCode => {
                let starts = Vec::from_iter(memmem::find_iter(packet, &START_CODE));
                let ends = starts.iter().copied().skip(1).chain([packet.len()]);
                let unit = |(start, end)| &packet[start + START_CODE.len()..end];
                starts.iter().zip(ends).map(unit).collect()
            }
        }
    }

    pub fn insert_before_slices(self, standard: Standard, packet: &[u8], new: &[u8]) -> Vec<u8> {
        let mut units = self.split(packet);
        let headers = units.iter().take_while(|unit| standard.is_header(unit));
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
