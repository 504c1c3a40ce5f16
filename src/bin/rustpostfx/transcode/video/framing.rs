//! Stream formats and codec configuration records, as containers need them.

use anyhow::{Context, Result};
use bytes::Bytes;
use frame::ColorTags;
use remux::bitstream;
use remux::bitstream::Parser;
use remux::codec::{AV1, Codec, FFV1, H264, H265, MPEG4, VP9};

use super::choice::FormatTraits;
use super::colors::{CHROMA_SITE, COLORIMETRY};
use super::encoders;
use super::target::Target;
use crate::pipeline;

/// Returns the elements after the encoder that give whole frames in the container's stream format.
pub fn parser(codec: &Codec, target: &Target) -> Result<Vec<gst::Element>> {
    let (name, with_lengths) = match codec {
        _ if *codec == H264 => ("h264parse", "avc"),
        _ if *codec == H265 => ("h265parse", "hvc1"),
        _ if *codec == MPEG4 => return Ok(vec![pipeline::make("mpeg4videoparse")?]),
        _ => return Ok(Vec::new()),
    };
    let caps_for = |stream_format| {
        let caps = gst::Caps::builder(codec.caps).field("stream-format", stream_format);
        caps.field("alignment", "au").build()
    };
    let takes_lengths = match target {
        Target::Muxer { caps, .. } => caps.can_intersect(&caps_for(with_lengths)),
        _ => true,
    };
    let stream_format = match takes_lengths && target.takes_b_frames() {
        true => with_lengths,
        false => "byte-stream",
    };
    Ok(vec![
        pipeline::make(name)?,
        pipeline::caps_filter(&caps_for(stream_format))?,
    ])
}

/// Returns the header packets in the caps of Xiph's codecs.
pub fn stream_headers(caps: &gst::CapsRef) -> Vec<gst::Buffer> {
    let headers =
        (caps.structure(0)).and_then(|fields| fields.get::<gst::Array>("streamheader").ok());
    Vec::from_iter((headers.iter().flat_map(|list| list.iter())).flat_map(|header| header.get()))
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

/// Adds the fields that muxers need and encoders leave out.
pub fn complete_caps(
    fields: &mut gst::StructureRef,
    codec: &Codec,
    traits: FormatTraits,
    config: Bytes,
) {
    if *codec == VP9 {
        let chroma = match traits.subsampling {
            Some([0, 0]) => "4:4:4",
            Some([1, 0]) => "4:2:2",
            _ => "4:2:0",
        };
        fields.set("profile", vp9_profile(traits).to_string());
        fields.set("chroma-format", chroma);
        fields.set("bit-depth-luma", traits.depth);
        fields.set("bit-depth-chroma", traits.depth);
        // Without these, `mp4mux` 1.22 crashes.
        for (name, default) in [(CHROMA_SITE, "mpeg2"), (COLORIMETRY, "0:0:0:0")] {
            fields.set_if(name, default, !fields.has_field(name));
        }
    } else if *codec == FFV1 {
        // The encoder calls it `ffvversion`.
        fields.set("ffversion", 1);
    } else if *codec == AV1 {
        fields.set("stream-format", "obu-stream");
        fields.set("alignment", "tu");
        fields.set("codec_data", gst::Buffer::from_slice(config));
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
        let [x, y] = (traits.subsampling.unwrap_or([1, 1])).map(|subsampling| subsampling as u8);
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
