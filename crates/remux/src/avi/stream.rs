//! The headers of one stream.

use anyhow::{Context, Result};
use bytes::Bytes;

use super::riff::Chunk;
use crate::codec::FourCc;
use crate::fields::Fields;
use crate::file::{Salvageable, Source};
use crate::summary::Tally;
use crate::{Clock, CodecParameters, Format, Observer, TrackKind, checks, hidden_images, location};

pub const BITMAP_HEADER: usize = 40;

// Fields of a stream's header.
const SCALE: usize = 20;
const RATE: usize = 24;
pub const LENGTH: usize = 32;
pub const SUGGESTED_BUFFER_SIZE: usize = 36;
pub const SAMPLE_SIZE: usize = 44;

#[derive(Clone)]
pub struct Stream {
    /// The unmodified `strl` list.
    pub list: Chunk,
    pub header: Chunk,
    pub format: Chunk,
    pub others: Vec<Chunk>,
    pub tally: Tally,
    bytes: u64,
    chunks: u64,
    /// The number of chunks in the `idx1` index, which covers only the first gigabyte.
    pub indexed_chunks: u64,
    pub has_image: bool,
    has_location: bool,
    is_stripped: bool,
}

impl Stream {
    pub fn read(list: &Chunk) -> Result<Self> {
        let mut others = list.children()?;
        others.retain(|chunk| !matches!(&chunk.id, b"strh" | b"strf" | b"indx"));
        let format = list.get(b"strf")?;
        Ok(Self {
            list: list.clone(),
            header: list.get(b"strh")?,
            others,
            tally: Tally::default(),
            bytes: 0,
            chunks: 0,
            indexed_chunks: 0,
            has_image: hidden_images::contains_image(&format.body),
            has_location: false,
            is_stripped: false,
            format,
        })
    }

    pub fn count(&mut self, chunk: &Chunk) {
        if chunk.is_palette_change() {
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
        self.has_location |= self.is_data() && location::is_in(&chunk.body);
    }

    pub fn kind(&self) -> TrackKind {
        match self.header.body.first_chunk() {
            _ if self.is_video() => TrackKind::Video,
            Some(b"auds") => TrackKind::Audio,
            Some(b"txts" | b"vids") => TrackKind::Subtitles,
            _ => TrackKind::Data,
        }
    }

    fn is_data(&self) -> bool {
        [b"txts", b"dats"]
            .iter()
            .any(|kind| self.header.body.starts_with(*kind))
    }

    /// Removes names, camera data and GPS tracks on request, or only what may hold a place.
    pub fn strip(&mut self, source: &Source) {
        let is_subtitles = self.header.body.starts_with(b"txts");
        let kind = checks::DataKind::new(is_subtitles, self.has_location);
        self.is_stripped = self.is_data() && !checks::keeps_data_track(kind, source);
        self.others
            .retain(|chunk| location::may_keep(source, || is_exif(chunk)));
        (self.others).retain(|chunk| !source.strip_metadata || &chunk.id == b"vprp");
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
        let (found, in_header) = (self.chunks, u64::from(self.header.word(LENGTH)?));
        let stated = match self.indexed_chunks {
            0 if has_unknown_size && in_header >= UNKNOWN => 0,
            indexed if indexed == found => found,
            indexed => indexed.max(in_header),
        };
        if stated > found {
            let cause = format!(
                "The file is truncated or damaged: it states {stated} frames, but has {found}."
            );
            return source.tolerate(Salvageable(cause).into());
        }
        if (stated + 1..UNKNOWN).contains(&in_header) {
            source.observer.warn(format!(
                "The header states {in_header} frames, but the index and the data have {found}."
            ));
        }
        Ok(())
    }

    pub fn is_copied(&self) -> bool {
        self.is_of_known_kind() && !self.has_image && !self.is_stripped
    }

    fn fourcc(&self) -> Option<FourCc> {
        self.format.body.array(16).ok()
    }

    /// DivX stores its subtitles as video.
    pub fn is_video(&self) -> bool {
        self.header.body.starts_with(b"vids")
            && !matches!(&self.fourcc(), Some([b'D', b'X', b'S', _]))
    }

    /// Streams of unknown kinds are dropped, since they may contain images.
    pub fn is_of_known_kind(&self) -> bool {
        let kinds = [b"vids", b"auds", b"txts", b"mids", b"dats"];
        kinds.iter().any(|kind| self.header.body.starts_with(*kind))
    }

    fn size(&self) -> Result<[i32; 2]> {
        Ok([self.format.word(4)?, self.format.word(8)?].map(u32::cast_signed))
    }

    /// Returns the stride if the stream is uncompressed RGB that is stored bottom-up.
    pub fn bottom_up_stride(&self) -> Result<Option<usize>> {
        let ([width, height], bits) = (self.size()?, self.format.word(12)? >> 16);
        let row = (width.unsigned_abs() as usize * bits as usize).div_ceil(32) * 4;
        Ok((self.fourcc() == Some([0; 4]) && height > 0 && row > 0).then_some(row))
    }

    pub fn describe(
        &mut self,
        parameters: &CodecParameters,
        observer: &dyn Observer,
    ) -> Result<()> {
        if parameters.field_order.is_some() {
            observer
                .warn_dropped("the field order, which neither the new stream nor AVI can signal");
        }
        if (parameters.color).is_some_and(|tags| tags.has_codes() || tags.is_full()) {
            observer.warn_dropped("colour tags that neither the new stream nor AVI can signal");
        }
        let fourcc = self.fourcc().filter(|_| parameters.keeps_codec);
        let size = parameters
            .size
            .unwrap_or(self.size()?.map(i32::unsigned_abs));
        let format = bitmap_header(size, fourcc, parameters)?;
        self.header.body = self.header.body.patched(4, &format.part(16, 4)?)?;
        // Uncompressed video may declare a fixed sample size, which the new frames do not have.
        self.header = self.header.with_word(SAMPLE_SIZE, 0)?;
        self.format.body = format;
        (self.others).retain(|chunk| matches!(&chunk.id, b"strn" | b"vprp") || is_exif(chunk));
        Ok(())
    }
}

/// `strd` belongs to the codec, except that cameras store their make, the date and the place there.
fn is_exif(chunk: &Chunk) -> bool {
    &chunk.id == b"strd" && chunk.body.starts_with(b"AVIF")
}

pub fn read_bitmap_header(header: &Bytes) -> Result<Format> {
    let side = |at| {
        header
            .array(at)
            .map(|word| i32::from_le_bytes(word).unsigned_abs())
    };
    Ok(Format {
        fourcc: header.array(16)?,
        size: [side(4)?, side(8)?],
        bits_per_pixel: u16::from_le_bytes(header.array(14)?),
        config: header.after(BITMAP_HEADER)?,
    })
}

/// Builds a BITMAPINFOHEADER, followed by the codec's configuration.
pub fn bitmap_header(
    [width, height]: [u32; 2],
    fourcc: Option<FourCc>,
    parameters: &CodecParameters,
) -> Result<Bytes> {
    let fourcc = fourcc
        .or(parameters.codec.avi.copied())
        .context("AVI does not take the codec.")?;
    let planes_and_bits = 1 | u32::from(parameters.bits_per_pixel) << 16;
    let words = [
        (BITMAP_HEADER + parameters.config.len()) as u32,
        width,
        height,
        planes_and_bits,
    ];
    let start = words.map(u32::to_le_bytes).concat();
    Ok([&start[..], &fourcc, &[0; 20], &parameters.config]
        .concat()
        .into())
}
