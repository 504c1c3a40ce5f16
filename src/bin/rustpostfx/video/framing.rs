//! How a codec's packets are laid out, in and for a container.

use anyhow::{Context, Result};
use bytes::Bytes;
use gst_video::VideoColorRange;

use super::choice::Content;
use super::encoders::caps_of;
use crate::container::Container;
use crate::container::codec::{AV1, Codec, H264, H265, MPEG4, VP8, VP9};
use crate::pipeline;

/// Whether a packet may give no picture although nothing is wrong.
pub fn test_for_blanks(stored: &gst::Caps) -> fn(&[u8]) -> bool {
    const IS_SHOWN: u8 = 0x10;
    const LONGEST_REPEAT: usize = 19;
    if caps_of(&VP8).can_intersect(stored) {
        |packet| packet.first().is_none_or(|tag| tag & IS_SHOWN == 0)
    } else if caps_of(&MPEG4).can_intersect(stored) {
        |packet| packet.len() <= LONGEST_REPEAT
    } else {
        <[u8]>::is_empty
    }
}

/// What follows the encoder, to give whole frames in the form that the container stores.
pub fn parser(codec: &Codec, container: Container) -> Result<Vec<gst::Element>> {
    let (name, stream_format) = match container {
        Container::Avi if *codec == H264 => ("h264parse", "byte-stream"),
        _ if *codec == H264 => ("h264parse", "avc"),
        _ if *codec == H265 => ("h265parse", "hvc1"),
        _ if *codec == MPEG4 => return Ok(vec![pipeline::make("mpeg4videoparse")?]),
        _ => return Ok(Vec::new()),
    };
    let caps = gst::Caps::builder(codec.caps)
        .field("stream-format", stream_format)
        .field("alignment", "au");
    Ok(vec![
        pipeline::make(name)?,
        pipeline::caps_filter(&caps.build())?,
    ])
}

pub fn codec_data(caps: &gst::CapsRef) -> Option<Bytes> {
    let buffer = caps.structure(0)?.get::<gst::Buffer>("codec_data").ok()?;
    Some(buffer.map_readable().ok()?.to_vec().into())
}

/// Containers store AV1 without the mark between its frames.
pub fn as_stored(codec: &Codec, packet: Bytes) -> Bytes {
    const TEMPORAL_DELIMITER: [u8; 2] = [0x12, 0];
    let has_mark = *codec == AV1 && packet.starts_with(&TEMPORAL_DELIMITER);
    packet.slice(
        if has_mark {
            TEMPORAL_DELIMITER.len()
        } else {
            0
        }..,
    )
}

/// What a decoder needs before `first_frame`.
pub fn config(
    codec: &Codec,
    caps: &gst::CapsRef,
    first_frame: &[u8],
    content: Content,
    range: VideoColorRange,
) -> Result<Bytes> {
    let [x, y] = content
        .halvings
        .unwrap_or([1, 1])
        .map(|halvings| halvings as u8);
    let depth = content.depth as u8;
    if *codec == VP9 {
        const UNSPECIFIED: u8 = 2;
        const HIGHEST_LEVEL: u8 = 62;
        let profile = u8::from(y == 0) + 2 * u8::from(depth > 8);
        let layout = depth << 4 | (3 - x - y) << 1 | u8::from(range == VideoColorRange::Range0_255);
        let fields = [
            profile,
            HIGHEST_LEVEL,
            layout,
            UNSPECIFIED,
            UNSPECIFIED,
            UNSPECIFIED,
        ];
        Ok([&[1, 0, 0, 0], &fields[..], &[0, 0]].concat().into())
    } else if *codec == AV1 {
        let (unit, header) =
            av1_sequence_header(first_frame).context("The encoder gave no sequence header.")?;
        // The level has a fixed place only in the usual header: with video, and no timing.
        let level = header
            .get(3)
            .filter(|_| header[0] & 0x1c == 0)
            .map_or(31, |byte| byte >> 3);
        let layout = u8::from(depth > 8) << 6 | u8::from(depth > 10) << 5 | x << 3 | y << 2;
        Ok([&[0x81, header[0] & 0xe0 | level, layout, 0], unit]
            .concat()
            .into())
    } else {
        Ok(codec_data(caps).unwrap_or_default())
    }
}

/// The whole unit, and its payload, which is not empty.
fn av1_sequence_header(frame: &[u8]) -> Option<(&[u8], &[u8])> {
    let &[0x0a, size @ 1..0x80, ..] = frame else {
        return None;
    };
    let unit = frame.get(..2 + usize::from(size))?;
    Some((unit, &unit[2..]))
}
