//! Describes the new stream to the container that takes it.

use anyhow::Result;
use remux::codec::PRORES;
use remux::live::{LiveTrack, Viewing};
use remux::{CodecParameters, Container, Replacement};

use super::Transcoder;
use crate::transcode::video::encode::EncoderChain;
use crate::transcode::video::framing;
use crate::transcode::video::traits::FormatTraits;

impl Transcoder {
    /// Describes the new stream in full.
    fn parameters(&self) -> Result<CodecParameters> {
        let traits = FormatTraits::of(self.chain.choice.format);
        let stated_bits = self
            .caps
            .structure(0)
            .and_then(|fields| fields.get::<i32>("bpp").ok());
        let usual_bits = if traits.has_alpha { 32 } else { 24 };
        Ok(CodecParameters {
            codec: self.codec(),
            config: framing::config(
                self.codec(),
                &self.caps,
                &self.first().frame.data,
                traits,
                self.color(),
            )?,
            bits_per_pixel: stated_bits.map_or(usual_bits, |bits| bits as u16),
            keeps_codec: self.chain.choice.keeps_codec,
            keeps_pixel_format: self.chain.keeps_pixel_format,
            color: Some(self.color()),
            field_order: self.chain.normalizer.lock().field_order,
            size: Some([self.video_info().width(), self.video_info().height()]),
        })
    }

    /// Describes the new stream for FFmpeg.
    pub fn live_track(&self, viewing: Viewing) -> Result<LiveTrack> {
        let info = self.video_info();
        let mut headers = Vec::new();
        if *self.codec() == PRORES {
            let variant = self
                .setup
                .prores_variant()
                .filter(|_| self.chain.choice.keeps_codec);
            headers.push(framing::prores_fourcc(variant, FormatTraits::of(info.format())).into());
        }
        for header in framing::stream_headers(&self.caps) {
            headers.push(header.map_readable()?.to_vec());
        }
        let side = |pixels: u32, aspect: i32| u64::from(pixels) * u64::from(aspect.unsigned_abs());
        Ok(LiveTrack {
            parameters: self.parameters()?,
            headers,
            display_size: [
                side(info.width(), info.par().numer()),
                side(info.height(), info.par().denom()),
            ],
            frame_duration: self.stated_rate.frame_duration(),
            viewing,
        })
    }

    /// Describes only what differs from the old stream, since the container keeps the rest.
    pub fn into_replacement(self, container: Container) -> Result<Replacement> {
        let EncoderChain { choice, colors, .. } = &self.chain;
        let mut parameters = self.parameters()?;
        parameters.color =
            colors.for_container(container, self.first().stated, choice, &self.setup);
        parameters.size = self.setup.largest_size;
        if choice.encoder.signals_field_order || self.setup.description.field_order.is_some() {
            parameters.field_order = None;
        }
        Ok(Replacement {
            parameters,
            frames: Box::new(self.map(|encoded| Ok(encoded?.frame))),
        })
    }
}
