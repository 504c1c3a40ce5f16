//! Names the video's codec in MPEG-PS. FFmpeg does not, and GStreamer then takes it for MPEG-2.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use remux::codec::{Codec, H264, H265, MPEG4};

const PADDING: &[u8] = b"\0\0\x01\xbe";

/// Puts a program stream map in place of the first bytes of the padding that the file starts with.
pub fn insert(path: &Path, codec: &Codec) -> Result<()> {
    let types = [(&H264, 0x1b), (&H265, 0x24), (&MPEG4, 0x10)];
    let Some(&(_, kind)) = types.iter().find(|(own, _)| *own == codec) else {
        return Ok(());
    };
    let stream_id = if *codec == H264 { 0xe2 } else { 0xe0 };
    let mut map = vec![
        0, 0, 1, 0xbc, 0, 14, 0xe0, 0xff, 0, 0, 0, 4, kind, stream_id, 0, 0,
    ];
    map.extend(crc(&map).to_be_bytes());

    let mut file = File::options().read(true).write(true).open(path)?;
    let mut start = [0; 128];
    file.read_exact(&mut start)?;
    let offset =
        memchr::memmem::find(&start[..120], PADDING).context("The file has no padding.")?;
    let length = u16::from_be_bytes([start[offset + 4], start[offset + 5]]);
    let rest = length
        .checked_sub(map.len() as u16)
        .context("The padding is too short.")?;
    file.seek(SeekFrom::Start(offset as u64))?;
    Ok(file.write_all(&[&map, PADDING, &rest.to_be_bytes()].concat())?)
}

fn crc(bytes: &[u8]) -> u32 {
    const POLYNOMIAL: u32 = 0x04c1_1db7;
    let step = |sum: u32, _| (sum << 1) ^ ((sum >> 31) * POLYNOMIAL);
    bytes.iter().fold(u32::MAX, |sum, &byte| {
        (0..8).fold(sum ^ u32::from(byte) << 24, step)
    })
}
