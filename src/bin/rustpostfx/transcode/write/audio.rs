//! Prepares audio for a muxer: as it is, or decoded and encoded again.

use anyhow::{Context, Result};
use frame::time::{SECOND, Time};
use gst::prelude::*;

use super::muxers::Muxer;
use crate::monitor::Monitor;
use crate::pipeline;
use crate::transcode::video;

/// Returns caps whose stream headers have no comments, which may hold cover art. The muxer writes
/// the tags that are kept.
pub fn without_comments(mut caps: gst::Caps) -> gst::Caps {
    const EMPTY_LIST: [u8; 8] = [0; 8];
    let mut headers = video::stream_headers(&caps);
    let comments = match caps.structure(0).map(|fields| fields.name().as_str()) {
        _ if headers.len() < 2 => return caps,
        Some("audio/x-vorbis") => [b"\x03vorbis", &EMPTY_LIST[..], &[1]].concat(),
        Some("audio/x-opus") => [b"OpusTags", &EMPTY_LIST[..]].concat(),
        Some("audio/x-flac") => {
            // The blocks after the comments are images, padding and a seek table.
            headers.truncate(2);
            [b"\x84\0\0\x08", &EMPTY_LIST[..]].concat()
        }
        _ => EMPTY_LIST.into(),
    };
    headers[1] = gst::Buffer::from_slice(comments);
    headers[1].make_mut().set_flags(gst::BufferFlags::HEADER);
    caps.make_mut()
        .set("streamheader", gst::Array::new(headers));
    caps
}

/// Returns the elements that give a muxer with the caps `accepted` this audio unchanged, or `None`
/// if it does not take it.
pub fn copiers(caps: &gst::Caps, accepted: &gst::Caps) -> Result<Option<Vec<gst::Element>>> {
    let mut any_framing = caps.clone();
    (any_framing.make_mut().iter_mut()).for_each(|fields| fields.remove_field("stream-format"));
    let is_aac = caps
        .iter()
        .any(|fields| matches!(fields.get("stream-format"), Ok("adts" | "raw")));
    Ok(match caps.is_subset(accepted) {
        true => Some(Vec::new()),
        false if is_aac && any_framing.can_intersect(accepted) => {
            Some(vec![pipeline::make("aacparse")?])
        }
        false => None,
    })
}

pub fn can_decode(caps: &gst::Caps) -> bool {
    let decoders = gst::ElementFactory::factories_with_type(
        gst::ElementFactoryType::DECODER,
        gst::Rank::MARGINAL,
    );
    is_raw(caps)
        || decoders
            .iter()
            .any(|decoder| decoder.can_sink_any_caps(caps))
}

/// Gives channels that have no positions the usual ones, without which they cannot be converted.
pub fn add_positions(caps: &mut gst::Caps) {
    for fields in caps.make_mut().iter_mut() {
        let mask = fields
            .get::<gst::Bitmask>("channel-mask")
            .map_or(0, |mask| mask.0);
        if let (0, Ok(channels @ 3..)) = (mask, fields.get::<i32>("channels")) {
            let usual = gst_audio::AudioChannelPosition::fallback_mask(channels as u32);
            fields.set("channel-mask", gst::Bitmask(usual));
        }
    }
}

pub fn is_raw(caps: &gst::Caps) -> bool {
    caps.iter().any(|fields| fields.has_name("audio/x-raw"))
}

/// Returns how much later audio with these caps leaves the encoder than its timestamps say.
pub fn encoder_delay(muxer: &Muxer, caps: &gst::Caps) -> Time {
    let samples = match muxer.audio_encoder {
        "avenc_aac" => 1024,
        "avenc_mp2" => 481,
        "avenc_ac3" => 256,
        _ => 0,
    };
    let rate = (caps.structure(0)).and_then(|fields| fields.get::<i32>("rate").ok());
    (samples * SECOND)
        .checked_div(rate.unwrap_or(0).into())
        .unwrap_or(0)
}

/// Returns a bin that decodes audio with these caps, and encodes it for `muxer`.
pub fn transcoder(muxer: &Muxer, caps: &gst::Caps, monitor: &Monitor) -> Result<gst::Element> {
    let (converter, encoder) = (
        pipeline::make("audioconvert")?,
        pipeline::make_with_settings(muxer.audio_encoder)?,
    );
    let (decoder, layout) = (pipeline::make("decodebin")?, pipeline::make("capsfilter")?);
    let fields = caps.structure(0).context("A track has no caps.")?;
    let (channels, mask) = (
        fields.get::<i32>("channels").unwrap_or(2),
        fields.get::<gst::Bitmask>("channel-mask").ok(),
    );
    let raw = |channels: i32| gst::Caps::builder("audio/x-raw").field("channels", channels);
    let own = raw(channels).field_if_some("channel-mask", mask).build();
    // Negotiation would settle for mono.
    if channels > 2
        && pipeline::pad(&encoder, "sink")?
            .query_caps(Some(&own))
            .is_empty()
    {
        layout.set_property(
            "caps",
            raw(2).field("channel-mask", gst::Bitmask(0b11)).build(),
        );
        let mut how = "mixed to stereo";
        if mask == Some(gst::Bitmask(0)) {
            let row = |to| gst::Array::new((0..channels).map(|from| f32::from(from == to)));
            converter.set_property("mix-matrix", gst::Array::new([0, 1].map(row)));
            how = "reduced to the first two";
        }
        monitor.warn(format!(
            "The {channels} channels of an audio track are {how}."
        ));
    }
    // `audiorate` fills gaps with silence, since encoders and some containers would close them.
    let gaps = pipeline::make("audiorate")?;
    gaps.set_property("skip-to-first", muxer.has_timestamps());
    let mut elements = vec![
        converter,
        pipeline::make("audioresample")?,
        layout.clone(),
        gaps,
        encoder,
    ];
    // A track has one description, so later audio is converted to the channels and rate of the first.
    pipeline::pad(&layout, "src")?.connect_caps_notify(|pad| {
        if let Some((filter, caps)) = pad.parent_element().zip(pad.current_caps()) {
            filter.set_property("caps", caps);
        }
    });
    let bin = pipeline::bin_of(std::slice::from_ref(&decoder))?;
    pipeline::chain(&bin, &elements)?;
    let last = elements.pop().context("There is no encoder.")?;
    bin.add_pad(&gst::GhostPad::with_target(&pipeline::pad(&last, "src")?)?)?;
    pipeline::link_when_ready(&decoder, &elements[0]);
    Ok(bin.upcast())
}
