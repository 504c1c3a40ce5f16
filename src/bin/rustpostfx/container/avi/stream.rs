//! The headers of one stream.

use anyhow::{Context, Result};
use bytes::Bytes;

use super::riff::Chunk;
use super::write;
use crate::container::Coding;
use crate::container::codec::FourCc;
use crate::container::fields::Fields;

#[derive(Clone)]
pub struct Stream {
    pub header: Chunk,
    pub format: Chunk,
    pub others: Vec<Chunk>,
    /// The chunks that are not empty.
    pub frames: u64,
}

impl Stream {
    pub fn read(list: &Chunk) -> Result<Self> {
        let mut others = list.children()?;
        others.retain(|chunk| !matches!(&chunk.id, b"strh" | b"strf" | b"indx"));
        Ok(Self {
            header: list.get(b"strh")?,
            format: list.get(b"strf")?,
            others,
            frames: 0,
        })
    }

    fn fourcc(&self) -> Option<FourCc> {
        self.format.body.array(16).ok()
    }

    /// DivX stores its subtitles as video.
    pub fn is_video(&self) -> bool {
        self.header.body.starts_with(b"vids")
            && !matches!(&self.fourcc(), Some([b'D', b'X', b'S', _]))
    }

    /// Others may hold pictures.
    pub fn is_of_known_kind(&self) -> bool {
        let kinds = [b"vids", b"auds", b"txts", b"mids", b"dats"];
        kinds.iter().any(|kind| self.header.body.starts_with(*kind))
    }

    fn size(&self) -> Result<[i32; 2]> {
        Ok([self.format.word(4)?, self.format.word(8)?].map(u32::cast_signed))
    }

    /// For uncompressed RGB that begins with the bottom row, the bytes in a row.
    pub fn upside_down_row(&self) -> Result<Option<usize>> {
        let ([width, height], bits) = (self.size()?, self.format.word(12)? >> 16);
        let row = (width.unsigned_abs() as usize * bits as usize).div_ceil(32) * 4;
        Ok((self.fourcc() == Some([0; 4]) && height > 0 && row > 0).then_some(row))
    }

    pub fn describe(&mut self, coding: &Coding) -> Result<()> {
        let fourcc = self.fourcc().filter(|_| coding.keeps_codec);
        let format = bitmap_header(self.size()?.map(i32::unsigned_abs), fourcc, coding)?;
        self.header.body = self.header.body.patched(4, &format.part(16, 4)?)?;
        // Uncompressed video may state a size for all frames.
        self.header = self.header.with_word(write::SAMPLE_SIZE, 0)?;
        self.format.body = format;
        self.others
            .retain(|chunk| matches!(&chunk.id, b"strn" | b"vprp"));
        Ok(())
    }
}

/// A BITMAPINFOHEADER, followed by the codec's configuration.
pub fn bitmap_header(
    [width, height]: [u32; 2],
    fourcc: Option<FourCc>,
    coding: &Coding,
) -> Result<Bytes> {
    let fourcc = fourcc
        .or(coding.codec.avi.copied())
        .context("AVI does not take the codec.")?;
    let planes_and_bits = 1 | u32::from(coding.bits_per_pixel) << 16;
    let words = [
        40 + coding.config.len() as u32,
        width,
        height,
        planes_and_bits,
    ];
    let start = words.map(u32::to_le_bytes).concat();
    Ok([&start[..], &fourcc, &[0; 20], &coding.config]
        .concat()
        .into())
}
