//! The first half of a track's pipeline: from its packets to raw frames.

use std::sync::Arc;

use anyhow::Result;
use gst::prelude::*;
use parking_lot::Mutex;

use super::setup::Setup;
use super::timeline::Timeline;
use super::{colors, decoders, framing, raw};
use crate::container::VideoTrack;
use crate::pipeline::{self, Pipeline};

/// Adds the source and `decodebin`. Returns the latter, which gets a pad once it knows its caps.
pub fn add(
    pipeline: &Pipeline,
    setup: &Setup,
    track: VideoTrack,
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
            pipeline::fail(&decoder, &decoders::missing_decoder(&caps));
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
    let source = source(setup, track, timeline)?;
    pipeline::chain(&**pipeline, &[source.upcast(), decoder.clone().upcast()])?;
    Ok(decoder.upcast())
}

fn source(
    Setup {
        input_caps,
        description,
        ..
    }: &Setup,
    track: VideoTrack,
    timeline: Arc<Mutex<Timeline>>,
) -> Result<gst_app::AppSrc> {
    let source: gst_app::AppSrc = pipeline::make_as("appsrc")?;
    let mut caps = input_caps.clone();
    for fields in caps.make_mut().iter_mut() {
        // Remove the container's values, so that the decoder's caps report only the stream's own.
        fields.remove_fields([colors::COLORIMETRY, "chroma-site", "codec-alpha"]);
        if description.field_order.is_some() || fields.get("interlace-mode") == Ok("progressive") {
            fields.remove_fields(["interlace-mode", "field-order"]);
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
    source.set_caps(Some(&caps));
    source.set_format(gst::Format::Time);

    let (mut packets, mut parser) = (track.packets, framing::header_parser(input_caps));
    let raw = (gst_video::VideoInfo::from_caps(input_caps).ok()).filter(|info| info.n_planes() > 0);
    // AVI may have the parameter sets of a byte stream only in its header.
    let is_byte_stream = caps
        .iter()
        .any(|fields| fields.get("stream-format") == Ok("byte-stream"));
    let mut start = (description.format.clone()).filter(|_| is_byte_stream);
    let feed = move |source: &gst_app::AppSrc, _| {
        // Pushing a buffer or EOS fails only while the pipeline is stopping.
        let _ = match packets.next() {
            Some(Ok((timing, mut data))) => {
                if let Some(format) = start.take() {
                    data = [format.config, data].concat().into();
                }
                let pts = timeline.lock().packet(timing, parser.parse(&data));
                let mut buffer = gst::Buffer::from_slice(data);
                buffer.make_mut().set_pts(pts);
                if let Some(info) = &raw {
                    raw::add_video_meta(buffer.make_mut(), info);
                }
                source.push_buffer(buffer)
            }
            Some(Err(error)) => return pipeline::fail(source, &error),
            None => source.end_of_stream(),
        };
    };
    source.set_callbacks(gst_app::AppSrcCallbacks::builder().need_data(feed).build());
    Ok(source)
}
