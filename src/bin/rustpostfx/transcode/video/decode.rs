//! The first half of a track's pipeline: from its packets to raw frames.

use std::mem;
use std::sync::Arc;

use anyhow::Result;
use gst::prelude::*;
use parking_lot::Mutex;
use remux::codec::THEORA;
use remux::{Frame, Packets};

use super::packets::Selection;
use super::setup::Setup;
use super::timeline::Timeline;
use super::{colors, decoders, framing};
use crate::pipeline;
use crate::pipeline::{Pipeline, raw};

const PALETTE: &str = "palette_data";
/// Ends an MPEG-1 or MPEG-2 stream. Without it, `mpeg2dec` keeps the last two frames.
const SEQUENCE_END: [u8; 4] = [0, 0, 1, 0xb7];

/// Adds the source and `decodebin`. Returns the latter, which gets a pad once it knows its caps.
pub fn add(
    pipeline: &Pipeline,
    setup: &Arc<Setup>,
    packets: Packets,
    timeline: Arc<Mutex<Timeline>>,
) -> Result<gst::Element> {
    // GStreamer's own decoders turn all JPEG into 4:2:0, and refuse some JPEG 2000.
    for name in ["avdec_mjpeg", "avdec_jpeg2000"] {
        let better = gst::ElementFactory::find(name).filter(|f| f.rank() != gst::Rank::NONE);
        better.inspect(|better| better.set_rank(gst::Rank::PRIMARY + 1));
    }
    let decoder: gst::Bin = pipeline::make_as("decodebin")?;
    // Hardware decoders may reduce the bit depth or the chroma resolution.
    decoder.set_property("force-sw-decoders", true);
    decoder.connect_closure(
        "unknown-type",
        false,
        glib::closure!(|decoder: gst::Element, _: gst::Pad, caps: gst::Caps| {
            pipeline::fail(&decoder, decoders::missing_decoder(&caps));
        }),
    );
    decoder.connect("autoplug-select", false, |arguments| {
        // This parser splits packed B-frames and keeps their placeholders, which adds frames.
        let is_unwanted =
            arguments[3].get::<gst::ElementFactory>().ok()?.name() == "mpeg4videoparse";
        let results =
            glib::EnumClass::with_type(glib::Type::from_name("GstAutoplugSelectResult")?)?;
        results.to_value_by_nick(if is_unwanted { "skip" } else { "try" })
    });
    decoder.connect_element_added(|_, element| {
        // gst-libav would give grey frames for those that depend on frames before the file's start.
        if element.has_property("output-corrupt") {
            element.set_property("output-corrupt", false);
        }
    });
    let source = source(setup, packets, timeline)?;
    pipeline::chain(&**pipeline, &[source.upcast(), decoder.clone().upcast()])?;
    Ok(decoder.upcast())
}

fn source(
    setup: &Arc<Setup>,
    packets: Packets,
    timeline: Arc<Mutex<Timeline>>,
) -> Result<gst_app::AppSrc> {
    let input_caps = &setup.input_caps;
    let description = &setup.description;
    let mut caps = input_caps.clone();
    for fields in caps.make_mut().iter_mut() {
        // Remove the container's values, so that the decoder's caps report only the stream's own.
        fields.remove_fields([colors::COLORIMETRY, colors::CHROMA_SITE, "codec-alpha"]);
        if description.field_order.is_some() || fields.get("interlace-mode") == Ok("progressive") {
            fields.remove_fields(["interlace-mode", "field-order"]);
        }
        if let Some(colors) = description
            .palette
            .as_ref()
            .filter(|_| fields.has_field(PALETTE))
        {
            fields.set(
                PALETTE,
                gst::Buffer::from_slice(bytemuck::cast_slice::<_, u8>(colors).to_vec()),
            );
        }
        // Packets are whole frames. Unless the caps say so, `avdec_mjpeg` refuses them.
        fields.set_if("parsed", true, fields.has_name("image/jpeg"));
        // `avidemux` gives a negative pixel aspect ratio for top-down RGB, and `matroskademux`
        // computes it without the crop.
        let ratio = fields.get::<gst::Fraction>("pixel-aspect-ratio");
        if ratio.is_ok_and(|ratio| ratio.numer() <= 0) || description.transform.is_cropped() {
            fields.remove_field("pixel-aspect-ratio");
        }
    }
    let mut packets = Selection::new(packets, setup.clone(), &mut timeline.lock())?;
    let raw = gst_video::VideoInfo::from_caps(input_caps)
        .ok()
        .filter(|info| info.n_planes() > 0);
    // AVI may have the parameter sets of a byte stream only in its header.
    let is_byte_stream = caps
        .iter()
        .any(|fields| fields.get("stream-format") == Ok("byte-stream"));
    let mut start = description.format.clone().filter(|_| is_byte_stream);
    // Theora's decoder reads its headers only from the stream.
    let is_theora = caps.iter().any(|fields| fields.has_name(THEORA.caps));
    let mut stream_headers = framing::stream_headers(&caps)
        .into_iter()
        .filter(move |_| is_theora);
    let is_mpeg = caps
        .iter()
        .any(|fields| matches!(fields.get("mpegversion"), Ok(1i32 | 2)));
    let mut lacks_end = false;
    pipeline::app_src(&caps, move || {
        if let Some(header) = stream_headers.next() {
            return Ok(Some(header));
        }
        let Some((
            Frame {
                timing, mut data, ..
            },
            headers,
        )) = packets.next()?
        else {
            return Ok(mem::take(&mut lacks_end).then(|| gst::Buffer::from_slice(SEQUENCE_END)));
        };
        lacks_end = is_mpeg && !data.ends_with(&SEQUENCE_END);
        if let Some(format) = start.take() {
            data = [format.config, data].concat().into();
        }
        let mut buffer = gst::Buffer::from_slice(data);
        buffer
            .make_mut()
            .set_pts(timeline.lock().packet(timing, headers));
        if let Some(info) = &raw {
            raw::add_video_meta(buffer.make_mut(), info);
        }
        Ok(Some(buffer))
    })
}
