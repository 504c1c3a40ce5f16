//! Reads one track with GStreamer's demuxers and parsers.

use anyhow::{Context, Result, anyhow};
use frame::time::{SECOND, Time};
use gst::prelude::*;
use remux::file::Salvageable;
use remux::{Clock, Description, Frame, Timing};

use super::contents::{Contents, Stream, probe};
use super::parse;
use super::parse::{Packet, discard, id_of, kind_of};
use crate::monitor::Monitor;
use crate::pipeline;
use crate::pipeline::Pipeline;
use crate::transcode::MediaFile;
use crate::transcode::format::Format;
use crate::transcode::video::Track;

/// An iterator over one track's packets.
pub struct Demuxer {
    pipeline: Pipeline,
    sink: gst_app::AppSink,
    source: MediaFile,
    format: &'static Format,
    pub caps: gst::Caps,
    has_ended: bool,
}

impl Demuxer {
    pub fn open(
        source: &MediaFile,
        format: &'static Format,
        stream: &Stream,
        all: &Contents,
    ) -> Result<Self> {
        let (sink, wanted, caps) = (
            pipeline::app_sink()?,
            stream.id.clone(),
            stream.caps.clone(),
        );
        // While it waited for its first packet, the other tracks' sinks would block the demuxer.
        sink.set_property("async", false);
        let known = Vec::from_iter(all.streams.iter().map(|stream| stream.id.clone()));
        // With the parameter sets in the stream, they can change midway.
        let parser = match caps.structure(0).map(|fields| fields.name().as_str()) {
            Some("video/x-h264") => Some("h264parse"),
            Some("video/x-h265") => Some("h265parse"),
            _ => None,
        };
        let (target, shared) = (sink.clone(), source.clone());
        let pipeline = parse::start(input(source, format)?, Some(&sink), move |bin, pad| {
            let id = id_of(pad);
            if !known.contains(&id) || id == wanted && pipeline::pad(&target, "sink")?.is_linked() {
                return match kind_of(pad) {
                    gst::StreamType::VIDEO => shared.tolerate(anyhow!(Salvageable(
                        "The file changes its tracks midway.".into()
                    ))),
                    _ => {
                        shared
                            .monitor
                            .warn_dropped("a track that begins later in the file");
                        Ok(())
                    }
                };
            } else if id != wanted {
                return discard(bin, pad);
            }
            let mut first: gst::Element = target.clone().upcast();
            if let Some(parser) = parser {
                first = pipeline::make(parser)?;
                first.set_property("config-interval", -1);
                bin.add(&first)?;
                let caps = gst::Caps::builder(caps.structure(0).map_or("", |fields| fields.name()));
                let caps = caps
                    .field("stream-format", "byte-stream")
                    .field("alignment", "au");
                first.link_filtered(&target, &caps.build())?;
                first.sync_state_with_parent()?;
            }
            Ok(pad.link(&pipeline::pad(&first, "sink")?).map(drop)?)
        })?;
        Ok(Self {
            pipeline,
            sink,
            source: source.clone(),
            format,
            caps: stream.caps.clone(),
            has_ended: false,
        })
    }

    fn read(&mut self) -> Result<Option<Packet>> {
        // The demuxer's warnings are about all tracks, and would repeat for each.
        while let Some(sample) = self.pipeline.pull(&self.sink, &Monitor::default())? {
            self.source.monitor.heartbeat();
            self.caps = sample.caps_owned().context("A track has no caps.")?;
            let buffer = sample.buffer_owned().context("A packet has no data.")?;
            let packet = Packet::new(buffer, sample.segment(), self.format);
            if !packet.is_header(&self.caps) {
                return Ok(Some(packet));
            }
        }
        Ok(None)
    }
}

fn input(source: &MediaFile, format: &Format) -> Result<gst::Element> {
    // `matroskademux` stops at the first fault, or at the end of the first recording.
    if !(source.salvage && format.is_matroska()) {
        return parse::file(source);
    }
    let mut pieces = remux::salvaged_stream(source)?;
    let caps = gst::Caps::new_empty_simple("video/x-matroska");
    let input = pipeline::app_src(&caps, move || {
        Ok(pieces.next().transpose()?.map(gst::Buffer::from_slice))
    })?;
    input.set_format(gst::Format::Bytes);
    Ok(input.upcast())
}

impl Iterator for Demuxer {
    type Item = Result<Packet>;

    fn next(&mut self) -> Option<Self::Item> {
        let packet = (!self.has_ended).then(|| self.read())?;
        self.has_ended = !matches!(packet, Ok(Some(_)));
        let packet = packet.or_else(|error| {
            let error = match error.is::<Salvageable>() {
                true => error,
                false => anyhow!(Salvageable(format!(
                    "GStreamer cannot read the whole file: {error:#}"
                ))),
            };
            self.source.tolerate(error).map(|()| None)
        });
        packet.transpose()
    }
}

pub fn videos(source: &MediaFile, format: &'static Format) -> Result<Vec<Track>> {
    let contents = probe(source, format)?;
    let of_kind = |kind| {
        (contents.streams.iter()).filter(move |stream| stream.kind == kind && stream.packets > 0)
    };
    let start_of = |kind| {
        of_kind(kind)
            .filter_map(|stream| Some(stream.start?.0))
            .min()
    };
    let first_frame = start_of(gst::StreamType::VIDEO).unwrap_or(0);
    let clock = Clock::default().starting_at(
        first_frame,
        start_of(gst::StreamType::AUDIO).unwrap_or(first_frame),
    );
    let open = |(id, stream): (u64, &Stream)| {
        let mut demuxer = Demuxer::open(source, format, stream, &contents)?;
        let first = demuxer.next();
        let caps = demuxer.caps.clone();
        let rate = (caps
            .structure(0)
            .and_then(|fields| fields.get::<gst::Fraction>("framerate").ok()))
        .filter(|rate| rate.numer() > 0)
        .unwrap_or(25.into());
        let duration = (SECOND * Time::from(rate.denom()) / Time::from(rate.numer())).max(1);
        // MPEG-PS and elementary streams give only some packets a presentation time.
        let (has_decoding_times, (start, delay)) =
            (stream.lacks_timestamps, stream.start.unwrap_or_default());
        let mut next_time = start;
        let packets = first.into_iter().chain(demuxer).map(move |packet| {
            let packet = packet?;
            let stated = match has_decoding_times {
                true => packet.decoding_time.map(|time| time + delay),
                false => packet.time,
            };
            let time = stated.unwrap_or(next_time);
            let length = (packet.buffer.duration())
                .map_or(duration, |length| length.nseconds().min(1 << 50) as Time);
            next_time = next_time.max(time + length);
            Ok(Frame {
                timing: Timing::at(time),
                is_key: !packet.buffer.flags().contains(gst::BufferFlags::DELTA_UNIT),
                data: packet.buffer.map_readable()?.to_vec().into(),
            })
        });
        Ok(Track {
            full_size: None,
            id,
            frames: (contents.duration).map_or(0, |length| length.nseconds() / duration as u64),
            description: Description {
                clock: clock.clone(),
                has_decoding_times,
                ..Description::default()
            },
            caps,
            packets: Box::new(packets),
        })
    };
    (0..)
        .zip(of_kind(gst::StreamType::VIDEO))
        .map(open)
        .collect()
}
