//! The first half of a track's pipeline: from its packets to raw frames.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use gst::prelude::*;
use parking_lot::Mutex;

use super::timeline::Timeline;
use super::{codec_name, colors, framing};
use crate::container::VideoTrack;
use crate::packages;
use crate::pipeline::{self, Pipeline};

/// Returns the decoder, which has a pad once it knows its output.
pub fn add(
    pipeline: &Pipeline,
    stored: &gst::Caps,
    track: VideoTrack,
    timeline: Arc<Mutex<Timeline>>,
) -> Result<gst::Element> {
    // GStreamer's own JPEG decoder turns everything into 4:2:0.
    if let Some(better) =
        gst::ElementFactory::find("avdec_mjpeg").filter(|f| f.rank() != gst::Rank::NONE)
    {
        better.set_rank(gst::Rank::PRIMARY + 1);
    }
    let decoder = pipeline::make("decodebin")?;
    // Those in hardware may lower the bit depth or the chroma.
    decoder.set_property("force-sw-decoders", true);
    decoder.connect_closure(
        "unknown-type",
        false,
        glib::closure!(|decoder: gst::Element, _: gst::Pad, caps: gst::Caps| {
            pipeline::fail(&decoder, &missing_decoder(&caps));
        }),
    );
    let source = source(stored, track, timeline)?;
    pipeline::chain(&**pipeline, &[source.upcast(), decoder.clone()])?;
    Ok(decoder)
}

pub fn missing_decoder(caps: &gst::Caps) -> anyhow::Error {
    let decoder = match caps.structure(0).map(|fields| fields.name().as_str()) {
        Some("video/x-vp8") => "vp8dec",
        Some("video/x-vp9") => "vp9dec",
        Some("video/x-av1") => "av1dec",
        _ => "avdec_",
    };
    let (codec, package) = (
        codec_name(caps),
        packages::package_of(decoder).unwrap_or_default(),
    );
    anyhow!("No decoder for {codec} is installed. There is usually one in the package {package}.")
}

fn source(
    stored: &gst::Caps,
    track: VideoTrack,
    timeline: Arc<Mutex<Timeline>>,
) -> Result<gst_app::AppSrc> {
    let source: gst_app::AppSrc = pipeline::make_as("appsrc")?;
    let mut caps = stored.clone();
    for fields in caps.make_mut().iter_mut() {
        // The container keeps its colour tags, so the decoder is to report the stream's own.
        fields.remove_fields([colors::FIELD, "codec-alpha"]);
        // `avidemux` makes it negative for RGB that begins with the top row.
        if fields
            .get("pixel-aspect-ratio")
            .is_ok_and(|ratio: gst::Fraction| ratio.numer() <= 0)
        {
            fields.remove_field("pixel-aspect-ratio");
        }
    }
    source.set_caps(Some(&caps));
    source.set_format(gst::Format::Time);

    let (mut packets, may_be_blank) = (track.packets, framing::test_for_blanks(stored));
    let feed = move |source: &gst_app::AppSrc, _| {
        // These fail only while the pipeline stops.
        let _ = match packets.next() {
            Some(Ok((timing, data))) => {
                let stamp = timeline.lock().packet(timing, may_be_blank(&data));
                let mut buffer = gst::Buffer::from_slice(data);
                buffer.make_mut().set_pts(stamp);
                source.push_buffer(buffer)
            }
            Some(Err(error)) => return pipeline::fail(source, &error),
            None => source.end_of_stream(),
        };
    };
    source.set_callbacks(gst_app::AppSrcCallbacks::builder().need_data(feed).build());
    Ok(source)
}
