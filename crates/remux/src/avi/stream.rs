//! One stream: its headers, and what its chunks turn out to hold.

use anyhow::Result;

use super::riff::{self, Chunk};
use crate::fields::Fields;
use crate::file::Source;
use crate::track::bitmap_header::{self, BITS_PER_PIXEL, FOURCC, HEIGHT};
use crate::track::summary::PacketCount;
use crate::{Clock, CodecParameters, Loss, TrackKind, hidden_images, location};

// Fields of a stream's header.
const HANDLER: usize = 4;
const SCALE: usize = 20;
const RATE: usize = 24;
pub const LENGTH: usize = 32;
pub const SUGGESTED_BUFFER_SIZE: usize = 36;
pub const SAMPLE_SIZE: usize = 44;

/// A stream of an AVI file.
#[derive(Clone, Default)]
pub struct AviStream {
    /// The unmodified `strl` list.
    pub list: Chunk,
    pub header: Chunk,
    pub format: Chunk,
    pub others: Vec<Chunk>,
    /// `None` for an unknown kind, which is dropped since it may contain images.
    pub kind: Option<TrackKind>,
    pub tally: PacketCount,
    chunks: u64,
    bytes: u64,
    /// The number of chunks in the `idx1` index, which covers only the first gigabyte.
    pub indexed_chunks: u64,
    pub has_image: bool,
    pub has_location: bool,
    pub is_copied: bool,
}

impl AviStream {
    pub fn read(list: &Chunk) -> Result<Self> {
        let mut others = list.children()?;
        others.retain(|chunk| !matches!(&chunk.id, b"strh" | b"strf" | b"indx"));
        let format = list.get(b"strf")?;
        let header = list.get(b"strh")?;
        // DivX stores its subtitles as video.
        let is_divx_subtitles = matches!(format.body.array(FOURCC), Ok([b'D', b'X', b'S', _]));
        let kind = match header.body.first_chunk() {
            Some(b"vids") if !is_divx_subtitles => Some(TrackKind::Video),
            Some(b"auds" | b"mids") => Some(TrackKind::Audio),
            Some(b"txts" | b"vids") => Some(TrackKind::Subtitles),
            Some(b"dats") => Some(TrackKind::Data),
            _ => None,
        };
        Ok(Self {
            list: list.clone(),
            has_image: hidden_images::contains_image(&format.body),
            header,
            format,
            others,
            kind,
            ..Self::default()
        })
    }

    pub fn is_video(&self) -> bool {
        self.kind == Some(TrackKind::Video)
    }

    /// Takes note of the stream's next chunk.
    pub fn count(&mut self, chunk: &Chunk) {
        if riff::is_palette_change(&chunk.id) {
            return;
        }
        // With a sample size, time is counted in samples and not in chunks.
        let time = match self.header.word(SAMPLE_SIZE) {
            Ok(size @ 1..) if !self.is_video() => self.bytes / u64::from(size),
            _ => self.chunks,
        };
        if !self.is_video() || !chunk.body.is_empty() {
            self.tally.add(time as i64, 1);
        }
        self.chunks += 1;
        self.bytes += chunk.body.len() as u64;
        self.has_image |= !self.is_video() && hidden_images::contains_image(&chunk.body);
        self.has_location |= self.header.body.starts_with(b"txts") && location::is_in(&chunk.body);
    }

    pub fn clock(&self) -> Result<Clock> {
        let time_base = [self.header.word(SCALE)?, self.header.word(RATE)?];
        Ok(Clock::new(time_base.map(u64::from)))
    }

    /// Fails if frames are missing. Padding and truncation look alike in AVI, so only the frame
    /// count reveals that.
    pub fn check_length(&self, has_unknown_size: bool, source: &Source) -> Result<()> {
        // The length that FFmpeg writes when it cannot seek back to the header.
        const UNKNOWN: u64 = 1 << 30;
        let found = self.chunks;
        let stated = u64::from(self.header.word(LENGTH)?);
        let expected = match self.indexed_chunks {
            0 if has_unknown_size && stated >= UNKNOWN => 0,
            indexed if indexed == found => found,
            indexed => indexed.max(stated),
        };
        if expected > found {
            source.tolerate_fault(format!(
                "The file is truncated or damaged: it states {expected} frames, but has {found}."
            ))?;
        } else if (expected + 1..UNKNOWN).contains(&stated) {
            source.report(Loss::FewerFrames { stated, found });
        }
        Ok(())
    }

    /// Returns the stride if the stream is uncompressed RGB that is stored bottom-up.
    pub fn bottom_up_stride(&self) -> Result<Option<usize>> {
        let [width, _] = bitmap_header::frame_size(&self.format.body)?;
        let bits = u16::from_le_bytes(self.format.body.array(BITS_PER_PIXEL)?);
        let stride = (width as usize * usize::from(bits)).div_ceil(32) * 4;
        let is_rgb = matches!(self.format.word(FOURCC), Ok(0));
        let is_bottom_up = self.format.word(HEIGHT)?.cast_signed() > 0;
        Ok((is_rgb && is_bottom_up && stride > 0).then_some(stride))
    }

    /// Changes the headers to those of the re-encoded video.
    pub fn describe(&mut self, new: &CodecParameters, source: &Source) -> Result<()> {
        if new.field_order.is_some() {
            source.report(Loss::FieldOrder);
        }
        if let Some(tags) = new.color
            && (tags.has_codes() || tags.is_full())
        {
            source.report(Loss::ColorTags);
        }
        let old = &self.format.body;
        let fourcc = old.array(FOURCC).ok().filter(|_| new.keeps_codec);
        let size = new.size.unwrap_or(bitmap_header::frame_size(old)?);
        self.format.body = bitmap_header::build(size, fourcc, new)?;
        self.header.set_word(HANDLER, self.format.word(FOURCC)?)?;
        // Uncompressed video may declare a fixed sample size, which the new frames do not have.
        self.header.set_word(SAMPLE_SIZE, 0)?;
        let is_kept = |chunk: &Chunk| matches!(&chunk.id, b"strn" | b"vprp") || is_exif(chunk);
        self.others.retain(is_kept);
        Ok(())
    }
}

/// `strd` belongs to the codec, except that cameras store their make, the date and the place there.
pub fn is_exif(chunk: &Chunk) -> bool {
    &chunk.id == b"strd" && chunk.body.starts_with(b"AVIF")
}
