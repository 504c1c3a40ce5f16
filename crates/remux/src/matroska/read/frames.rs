//! Restores the frames that Matroska stores compressed, or without their headers.

use anyhow::{Context, Result, bail};
use bytes::Bytes;

use crate::matroska::ebml::Element;
use crate::matroska::id;
use crate::matroska::track::{PRORES_FRAME_ID, has_prores_header};
use crate::{codec, zlib};

/// How a track stores its frames.
#[derive(Default)]
pub struct FrameStorage {
    /// These bytes were removed from the start of every frame.
    stripped_header: Bytes,
    is_zlib: bool,
    is_prores: bool,
}

impl FrameStorage {
    pub fn of(entry: &Element) -> Result<Self> {
        const FRAMES: u64 = 1;
        const ZLIB: u64 = 0;
        const HEADER_STRIPPING: u64 = 3;
        let mut compressions = Vec::new();
        for encoding in entry.child(id::CONTENT_ENCODINGS)?.children()? {
            if encoding.number(&[id::CONTENT_SCOPE])?.unwrap_or(FRAMES) & FRAMES != 0 {
                let compression = encoding.find(&[id::CONTENT_COMPRESSION])?;
                compressions.push(compression.context("The video is encrypted.")?);
            }
        }
        let mut storage = Self {
            is_prores: Some(&*entry.text(id::CODEC_ID)?) == codec::PRORES.matroska,
            ..Self::default()
        };
        if let Some(compression) = compressions.pop() {
            let algorithm = compression.number(&[id::COMPRESSION_ALGORITHM])?;
            match algorithm.unwrap_or(ZLIB) {
                ZLIB if compressions.is_empty() => storage.is_zlib = true,
                HEADER_STRIPPING if compressions.is_empty() => {
                    storage.stripped_header = compression.child(id::COMPRESSION_SETTINGS)?.body
                }
                _ => bail!(
                    "The container compresses the video with bzip2, LZO or twice, which is not supported."
                ),
            }
        }
        Ok(storage)
    }

    pub fn restore(&self, stored: &[u8]) -> Result<Bytes> {
        let mut frame = if self.is_zlib {
            zlib::decompress_frame(stored)?
        } else {
            [&self.stripped_header, stored].concat()
        };
        if self.is_prores && !has_prores_header(&frame) {
            let size = frame.len() as u32 + 8;
            frame = [&size.to_be_bytes(), PRORES_FRAME_ID, &frame].concat();
        }
        Ok(frame.into())
    }
}
