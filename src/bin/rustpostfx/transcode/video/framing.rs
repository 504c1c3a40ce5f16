//! Stream formats and codec configuration records, as containers need them.

use anyhow::{Context, Result};
use bytes::Bytes;
use frame::ColorTags;
use remux::bitstream;
use remux::bitstream::Parser;
use remux::codec::{AV1, Codec, H264, H265, MPEG4, VP9};

use super::encoders;
use super::target::Target;
use super::traits::FormatTraits;
use crate::pipeline;

/// Returns the elements after the encoder that give whole frames in the container's stream format.
pub fn parser(codec: &Codec, target: &Target) -> Result<Vec<gst::Element>> {
    let (name, with_lengths) = match codec {
        _ if *codec == H264 => ("h264parse", "avc"),
        _ if *codec == H265 => ("h265parse", "hvc1"),
        _ if *codec == MPEG4 => return Ok(vec![pipeline::make("mpeg4videoparse")?]),
        _ => return Ok(Vec::new()),
    };
    let is_avi = matches!(target, Target::Original(remux::Container::Avi));
    let stream_format = if is_avi { "byte-stream" } else { with_lengths };
    let caps = gst::Caps::builder(codec.caps)
        .field("stream-format", stream_format)
        .field("alignment", "au");
    Ok(vec![
        pipeline::make(name)?,
        pipeline::caps_filter(&caps.build())?,
    ])
}

/// Returns the header packets in the caps of Xiph's codecs.
pub fn stream_headers(caps: &gst::CapsRef) -> Vec<gst::Buffer> {
    let headers = caps
        .structure(0)
        .and_then(|fields| fields.get::<gst::Array>("streamheader").ok());
    Vec::from_iter(
        headers
            .iter()
            .flat_map(|list| list.iter())
            .flat_map(|header| header.get()),
    )
}

pub fn header_parser(caps: &gst::Caps) -> Parser {
    Parser::new(
        encoders::codec_of(caps),
        &codec_data(caps).unwrap_or_default(),
    )
}

pub fn codec_data(caps: &gst::CapsRef) -> Option<Bytes> {
    let buffer = caps.structure(0)?.get::<gst::Buffer>("codec_data").ok()?;
    Some(buffer.map_readable().ok()?.to_vec().into())
}

/// The FourCC of a variant of ProRes, or of the one that the encoder chooses by itself.
pub fn prores_fourcc(variant: Option<&str>, traits: FormatTraits) -> &'static str {
    match variant {
        Some("proxy") => "apco",
        Some("lt") => "apcs",
        Some("standard") => "apcn",
        Some("4444xq") => "ap4x",
        _ if traits.subsampling == Some([0, 0]) => "ap4h",
        _ => "apch",
    }
}

fn vp9_profile(traits: FormatTraits) -> u8 {
    u8::from(matches!(traits.subsampling, Some([_, 0]))) + 2 * u8::from(traits.depth > 8)
}

/// Returns the codec configuration record for a stream that starts with `first_frame`.
pub fn config(
    codec: &Codec,
    caps: &gst::CapsRef,
    first_frame: &[u8],
    traits: FormatTraits,
    tags: ColorTags,
) -> Result<Bytes> {
    if *codec == VP9 {
        const HIGHEST_LEVEL: u8 = 62;
        let [x, y] = traits
            .subsampling
            .unwrap_or([1, 1])
            .map(|subsampling| subsampling as u8);
        let depth = traits.depth as u8;
        let layout = depth << 4 | (3 - x - y) << 1 | u8::from(tags.is_full());
        let start = [1, 0, 0, 0, vp9_profile(traits), HIGHEST_LEVEL, layout];
        Ok([&start[..], &tags.codes(), &[0, 0]].concat().into())
    } else if *codec == AV1 {
        let config = bitstream::av1_config(first_frame);
        Ok(config
            .context("The encoder gave no sequence header.")?
            .into())
    } else {
        Ok(codec_data(caps).unwrap_or_default())
    }
}
