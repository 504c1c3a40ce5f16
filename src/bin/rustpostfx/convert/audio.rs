//! Prepares audio for a muxer: as it is, or decoded and encoded again.

use anyhow::{Context, Result};
use gst::prelude::*;

use crate::format::{AAC, Muxer};
use crate::pipeline;
use crate::time::{SECOND, Time};
use crate::video;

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

pub fn is_raw(caps: &gst::Caps) -> bool {
    caps.iter().any(|fields| fields.has_name("audio/x-raw"))
}

/// Returns how much later audio with these caps leaves the encoder than its timestamps say.
pub fn encoder_delay(muxer: &Muxer, caps: &gst::Caps) -> Time {
    const AAC_PRIMING_SAMPLES: Time = 1024;
    let rate = (caps.structure(0)).and_then(|fields| fields.get::<i32>("rate").ok());
    match rate.filter(|_| muxer.audio_encoder == AAC) {
        Some(rate @ 1..) => AAC_PRIMING_SAMPLES * SECOND / Time::from(rate),
        _ => 0,
    }
}

/// Returns a bin that decodes audio, and encodes it for `muxer`.
pub fn transcoder(muxer: &Muxer) -> Result<gst::Element> {
    let (decoder, layout) = (pipeline::make("decodebin")?, pipeline::make("capsfilter")?);
    // `audiorate` fills gaps with silence, since encoders and some containers would close them.
    let gaps = pipeline::make("audiorate")?;
    gaps.set_property("skip-to-first", muxer.has_timestamps());
    let mut elements = vec![
        pipeline::make("audioconvert")?,
        pipeline::make("audioresample")?,
        layout.clone(),
        gaps,
        pipeline::make_with_settings(muxer.audio_encoder)?,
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
