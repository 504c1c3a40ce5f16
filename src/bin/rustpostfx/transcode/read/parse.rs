//! Runs `parsebin`, and puts the times of its packets on the container's clock.

use anyhow::{Context, Result};
use frame::time::Time;
use gst::prelude::*;

use crate::pipeline;
use crate::pipeline::Pipeline;
use crate::transcode::MediaFile;
use crate::transcode::format::Format;

/// A packet, with its presentation and decoding times on the container's clock.
pub struct Packet {
    pub buffer: gst::Buffer,
    pub time: Option<Time>,
    pub decoding_time: Option<Time>,
}

impl Packet {
    pub fn new(buffer: gst::Buffer, segment: Option<&gst::Segment>, format: &Format) -> Self {
        // `matroskademux` starts its running time at the first block, and the command's own reader
        // does not.
        let [time, decoding_time] = [buffer.pts(), buffer.dts()].map(|time| {
            let time = match segment.and_then(|segment| segment.downcast_ref::<gst::ClockTime>()) {
                Some(segment) if !format.is_matroska() => segment.to_running_time_full(time)?,
                _ => gst::Signed::Positive(time?),
            };
            let length = time.abs().nseconds().min(1 << 59) as Time;
            Some(if time.is_negative() { -length } else { length })
        });
        Self {
            buffer,
            time,
            decoding_time,
        }
    }

    /// Xiph's codecs have header packets, which are in the caps too.
    pub fn is_header(&self, caps: &gst::Caps) -> bool {
        self.buffer.flags().contains(gst::BufferFlags::HEADER)
            && caps.iter().any(|fields| fields.has_field("streamheader"))
    }
}

pub fn file(source: &MediaFile) -> Result<gst::Element> {
    let file = pipeline::make("filesrc")?;
    let handler = file.dynamic_cast_ref::<gst::URIHandler>();
    (handler.context("filesrc is not GStreamer's own.")?)
        .set_uri(&pipeline::uri_of(&source.path)?)?;
    Ok(file)
}

/// Returns the part of a stream's ID that does not depend on the source element.
pub fn id_of(pad: &gst::Pad) -> String {
    let id = pad.stream_id().unwrap_or_default();
    id.split_once('/').unwrap_or_default().1.into()
}

pub fn start(
    input: gst::Element,
    sink: Option<&gst_app::AppSink>,
    on_pad: impl Fn(&gst::Bin, &gst::Pad) -> Result<()> + Send + Sync + 'static,
) -> Result<Pipeline> {
    let parser = pipeline::make("parsebin")?;
    parser.connect_pad_added(move |parser, pad| {
        let outcome = parser.parent().and_downcast().map(|bin| on_pad(&bin, pad));
        outcome
            .into_iter()
            .for_each(|outcome| outcome.unwrap_or_else(|error| pipeline::fail(parser, error)));
    });
    let pipeline = Pipeline::of(&[input, parser])?;
    pipeline.add_many(sink)?;
    pipeline.start(gst::State::Playing)?;
    Ok(pipeline)
}

/// With an unlinked pad, a demuxer may stop before it has found its other tracks.
pub fn discard(bin: &gst::Bin, pad: &gst::Pad) -> Result<()> {
    let sink = pipeline::make("fakesink")?;
    sink.set_properties(&[("sync", &false), ("async", &false)]);
    bin.add(&sink)?;
    sink.sync_state_with_parent()?;
    Ok(pad.link(&pipeline::pad(&sink, "sink")?).map(drop)?)
}

pub fn kind_of(pad: &gst::Pad) -> gst::StreamType {
    (pad.stream()).map_or(gst::StreamType::UNKNOWN, |stream| stream.stream_type())
}
