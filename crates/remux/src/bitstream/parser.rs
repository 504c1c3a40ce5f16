//! Hands each packet to the reader or the writer of its codec.

use bytes::Bytes;

use super::headers::{HdrData, Headers};
use super::nal::{Delimiter, Standard};
use super::{av1, exif, h264, h265, mpeg, nal, prores, sei, vpx};
use crate::codec::{AV1, Codec, MJPEG, MPEG2, MPEG4, PNG, PRORES, VP8, VP9};

/// Parses a stream's packets in decoding order. Unreadable headers are skipped, since the decoder
/// decides whether a stream is damaged.
pub struct Parser {
    codec: Option<&'static Codec>,
    /// `None` for a codec without NAL units.
    standard: Option<Standard>,
    delimiter: Delimiter,
    slices: h264::SliceLayout,
    mpeg4: mpeg::Mpeg4,
    headers: Headers,
}

impl Parser {
    /// `config` is the codec configuration record from the container.
    pub fn new(codec: Option<&'static Codec>, config: &[u8]) -> Self {
        let mut parser = Self {
            codec,
            standard: codec.and_then(Standard::of),
            delimiter: Delimiter::StartCode,
            slices: Default::default(),
            mpeg4: Default::default(),
            headers: Headers::default(),
        };
        if let Some(standard) = parser.standard {
            let (delimiter, units) = nal::read_config(standard, config);
            parser.delimiter = delimiter;
            parser.read_units(standard, units);
        } else if codec == Some(&MPEG4) {
            parser.parse(config);
        }
        parser
    }

    /// Returns the values that hold for this packet, including those that earlier ones have set.
    pub fn parse(&mut self, packet: &[u8]) -> Headers {
        // Screen capture codecs store an unchanged frame in at most this many bytes.
        const MAX_SKIP_FRAME_SIZE: usize = 7;
        let headers = &mut self.headers;
        headers.hdr.retain(|data| !data.is_dynamic());
        headers.may_be_hidden = packet.len() <= MAX_SKIP_FRAME_SIZE;
        headers.may_be_field = false;
        // `None` means a truncated header, which is ignored.
        let _ = match self.codec {
            Some(codec) if *codec == AV1 => av1::read(packet, headers),
            Some(codec) if *codec == VP8 => vpx::read_vp8(packet, headers),
            Some(codec) if *codec == VP9 => vpx::read_vp9(packet, headers),
            Some(codec) if *codec == MPEG2 => mpeg::read_mpeg2(packet, headers),
            Some(codec) if *codec == MPEG4 => self.mpeg4.read(packet, headers),
            Some(codec) if *codec == PRORES => prores::read(packet, headers),
            Some(codec) if *codec == MJPEG || *codec == PNG => exif::read(packet, headers),
            _ => None,
        };
        if let Some(standard) = self.standard {
            self.read_units(standard, self.delimiter.split(packet));
        }
        self.headers.clone()
    }

    fn read_units(&mut self, standard: Standard, units: Vec<&[u8]>) {
        self.headers.may_be_hidden =
            !units.is_empty() && units.iter().all(|unit| standard.is_header(unit));
        for unit in units {
            match standard {
                Standard::H265 => h265::read(unit, &mut self.headers),
                Standard::H264 => h264::read(unit, &mut self.slices, &mut self.headers),
            };
        }
    }

    /// Writes into a packet those of `headers` that its codec can signal. The colour tags of H.264
    /// and H.265 are left alone, since their encoders take them as options.
    pub fn write(&self, packet: Bytes, is_key: bool, headers: &Headers) -> Bytes {
        let is_needed = |data: &&HdrData| is_key || data.is_dynamic();
        let hdr = headers.hdr.iter().filter(is_needed);
        let color = headers.color.unwrap_or_default();
        let orientation = headers.orientation;
        if let Some(standard) = self.standard
            && let Some(unit) = sei::unit(standard, hdr.clone(), orientation)
        {
            let new = self
                .delimiter
                .insert_before_slices(standard, &packet, &unit);
            return new.into();
        }
        let new = match self.codec {
            Some(codec) if *codec == AV1 => av1::write(&packet, color, hdr),
            Some(codec) if *codec == VP9 => vpx::write_vp9(&packet, color),
            Some(codec) if *codec == PRORES => prores::write(&packet, color),
            Some(codec) if *codec == MJPEG || *codec == PNG => exif::write(&packet, orientation),
            _ => None,
        };
        new.map_or(packet, Bytes::from)
    }
}
