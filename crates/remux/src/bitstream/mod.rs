//! Parses and rewrites the stream headers that GStreamer's decoders do not report, or its encoders
//! do not write: exact colour tags, orientation and HDR metadata. Does not use GStreamer.

mod av1;
mod bits;
mod exif;
mod h264;
mod h265;
mod headers;
mod mpeg;
mod nal;
mod prores;
mod sei;
mod sps;
mod vpx;

pub use av1::config as av1_config;
use bytes::Bytes;
use headers::HdrData;
pub use headers::Headers;

use crate::codec::{AV1, Codec, H264, H265, MJPEG, MPEG2, MPEG4, PNG, PRORES, VP8, VP9};

/// Parses a stream's packets in decoding order. Unreadable headers are skipped, since the decoder
/// decides whether a stream is damaged.
pub struct Parser {
    codec: Option<&'static Codec>,
    framing: nal::Framing,
    slices: h264::SliceLayout,
    mpeg4: mpeg::Mpeg4,
    headers: Headers,
}

impl Parser {
    /// `config` is the codec configuration record from the container.
    pub fn new(codec: Option<&'static Codec>, config: &[u8]) -> Self {
        let (framing, units) = nal::read_config(codec == Some(&H265), config);
        let mut parser = Self {
            codec,
            framing,
            slices: Default::default(),
            mpeg4: Default::default(),
            headers: Headers::default(),
        };
        if codec.is_some_and(has_nal_units) {
            parser.read_units(units);
        } else if codec == Some(&MPEG4) {
            parser.parse(config);
        }
        parser
    }

    pub fn parse(&mut self, packet: &[u8]) -> Headers {
        // Screen capture codecs store an unchanged frame in at most this many bytes.
        const MAX_SKIP_FRAME_SIZE: usize = 7;
        let headers = &mut self.headers;
        headers.hdr.retain(|data| !data.is_dynamic());
        (headers.may_be_hidden, headers.may_be_field) =
            (packet.len() <= MAX_SKIP_FRAME_SIZE, false);
        // `None` means a truncated header, which is ignored.
        let _ = match self.codec {
            Some(codec) if has_nal_units(codec) => self.read_units(self.framing.split(packet)),
            Some(codec) if *codec == AV1 => av1::read(packet, headers),
            Some(codec) if *codec == VP8 => vpx::read_vp8(packet, headers),
            Some(codec) if *codec == VP9 => vpx::read_vp9(packet, headers),
            Some(codec) if *codec == MPEG2 => mpeg::read_mpeg2(packet, headers),
            Some(codec) if *codec == MPEG4 => self.mpeg4.read(packet, headers),
            Some(codec) if *codec == PRORES => prores::read(packet, headers),
            Some(codec) if *codec == MJPEG || *codec == PNG => exif::read(packet, headers),
            _ => None,
        };
        self.headers.clone()
    }

    fn read_units(&mut self, units: Vec<&[u8]>) -> Option<()> {
        let is_h265 = self.codec == Some(&H265);
        self.headers.may_be_hidden =
            !units.is_empty() && units.iter().all(|unit| nal::is_header(is_h265, unit));
        for unit in units {
            match is_h265 {
                true => h265::read(unit, &mut self.headers),
                false => h264::read(unit, &mut self.slices, &mut self.headers),
            };
        }
        Some(())
    }

    /// Writes into a packet those of `headers` that its codec can signal. The colour tags of H.264
    /// and H.265 are left alone, since their encoders take them as options.
    pub fn write(&self, packet: Bytes, is_key: bool, headers: &Headers) -> Bytes {
        let is_needed = |data: &&HdrData| is_key || data.is_dynamic();
        let hdr = headers.hdr.iter().filter(is_needed);
        let (color, orientation) = (headers.color.unwrap_or_default(), headers.orientation);
        let new = match self.codec {
            Some(codec) if has_nal_units(codec) => {
                let is_h265 = *codec == H265;
                sei::unit(is_h265, hdr, orientation)
                    .map(|unit| self.framing.insert_before_slices(is_h265, &packet, &unit))
            }
            Some(codec) if *codec == AV1 => av1::write(&packet, color, hdr),
            Some(codec) if *codec == VP9 => vpx::write_vp9(&packet, color),
            Some(codec) if *codec == PRORES => prores::write(&packet, color),
            Some(codec) if *codec == MJPEG || *codec == PNG => exif::write(&packet, orientation),
            _ => None,
        };
        new.map_or(packet, Bytes::from)
    }
}

fn has_nal_units(codec: &Codec) -> bool {
    *codec == H264 || *codec == H265
}
