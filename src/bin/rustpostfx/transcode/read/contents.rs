//! Finds a file's tracks, tags and chapters with GStreamer's demuxers.

use std::sync::Arc;

use anyhow::{Context, Result};
use frame::time::Time;
use gst::prelude::*;
use parking_lot::Mutex;

use super::parse;
use super::parse::{Packet, discard, id_of, kind_of};
use crate::pipeline;
use crate::pipeline::POLL_INTERVAL;
use crate::transcode::MediaFile;
use crate::transcode::format::Format;

/// Probing ends when all tracks have a packet and the video has the first number of them, or else
/// when any track has the second.
const PACKETS_TO_PROBE: [u32; 2] = [32, 1000];

#[derive(Default, Clone)]
pub struct Contents {
    pub streams: Vec<Stream>,
    pub tags: gst::TagList,
    pub toc: Option<gst::Toc>,
    pub duration: Option<gst::ClockTime>,
}

#[derive(Clone)]
pub struct Stream {
    pub id: String,
    pub kind: gst::StreamType,
    pub caps: gst::Caps,
    pub tags: gst::TagList,
    pub packets: u32,
    /// The time of the first packet, and how much later that is than its decoding time.
    pub start: Option<(Time, Time)>,
    pub lacks_timestamps: bool,
}

impl Contents {
    fn observe(&mut self, index: usize, pad: &gst::Pad, data: &gst::PadProbeData, format: &Format) {
        let stream = &mut self.streams[index];
        match data {
            gst::PadProbeData::Buffer(buffer) => {
                let segment = pad.sticky_event::<gst::event::Segment>(0);
                let packet = Packet::new(
                    buffer.clone(),
                    segment.as_ref().map(|event| event.segment()),
                    format,
                );
                if !packet.is_header(&stream.caps) && stream.packets < PACKETS_TO_PROBE[1] {
                    let times = (packet.time.or(packet.decoding_time))
                        .zip(packet.decoding_time.or(packet.time));
                    stream.start = stream
                        .start
                        .or(times.map(|(shown, decoded)| (shown, shown - decoded)));
                    stream.lacks_timestamps |=
                        packet.time.is_none() && stream.packets < PACKETS_TO_PROBE[0];
                    stream.packets += 1;
                }
            }
            gst::PadProbeData::Event(event) => match event.view() {
                gst::EventView::Caps(caps) if stream.packets == 0 => {
                    stream.caps = caps.caps_owned()
                }
                gst::EventView::Toc(toc) => self.toc = Some(toc.toc_owned().0),
                gst::EventView::Tag(new) => {
                    let is_global = new.tag().scope() == gst::TagScope::Global;
                    let tags = if is_global {
                        &mut self.tags
                    } else {
                        &mut stream.tags
                    };
                    tags.make_mut()
                        .insert(new.tag(), gst::TagMergeMode::Replace);
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn is_complete(&self) -> bool {
        let is_known = |stream: &Stream| match stream.kind {
            gst::StreamType::VIDEO => stream.packets >= PACKETS_TO_PROBE[0],
            gst::StreamType::AUDIO => stream.packets > 0,
            _ => true,
        };
        let most = self.streams.iter().map(|stream| stream.packets).max();
        most >= Some(PACKETS_TO_PROBE[1]) || most > Some(0) && self.streams.iter().all(is_known)
    }
}

/// Reads the start of a file, to find its tracks and tags.
pub fn probe(source: &MediaFile, format: &'static Format) -> Result<Contents> {
    let contents = Arc::<Mutex<Contents>>::default();
    let shared = contents.clone();
    let pipeline = parse::start(parse::file(source)?, None, move |bin, pad| {
        let (contents, index) = (shared.clone(), shared.lock().streams.len());
        contents.lock().streams.push(Stream {
            id: id_of(pad),
            kind: kind_of(pad),
            caps: pad.current_caps().unwrap_or_else(|| pad.query_caps(None)),
            tags: gst::TagList::new(),
            packets: 0,
            start: None,
            lacks_timestamps: false,
        });
        pad.add_probe(gst::PadProbeType::DATA_DOWNSTREAM, move |pad, info| {
            (info.data.iter()).for_each(|data| contents.lock().observe(index, pad, data, format));
            gst::PadProbeReturn::Ok
        });
        discard(bin, pad)
    })?;
    while !contents.lock().is_complete() {
        match pipeline
            .next_message(POLL_INTERVAL)
            .as_ref()
            .map(|message| message.view())
        {
            Some(gst::MessageView::Eos(_)) => break,
            // A fault after the first packets is reported when they are read.
            Some(gst::MessageView::Error(_))
                if contents
                    .lock()
                    .streams
                    .iter()
                    .any(|stream| stream.packets > 0) =>
            {
                break;
            }
            Some(gst::MessageView::Error(error)) => {
                return Err(pipeline::error_in(error)).context("GStreamer cannot read the file");
            }
            _ => {}
        }
    }
    let duration = pipeline.query_duration();
    drop(pipeline);
    let contents = contents.lock().clone();
    Ok(Contents {
        duration,
        ..contents
    })
}
