//! Reads tracks with GStreamer's demuxers and parsers.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use gst::prelude::*;
use parking_lot::Mutex;

use crate::container::{Clock, Container, Description, Frame, Timing};
use crate::file::{Salvageable, Source};
use crate::format::{Format, Reader};
use crate::monitor::Monitor;
use crate::pipeline::{self, POLL_INTERVAL, Pipeline};
use crate::time::{SECOND, Time};
use crate::video::Track;

/// Probing ends when all tracks have a packet and the video has the first number of them, or else
/// when any track has the second.
const PACKETS_TO_PROBE: [u32; 2] = [32, 1000];

#[derive(Default, Clone)]
pub struct Contents {
    pub streams: Vec<Stream>,
    pub tags: gst::TagList,
    pub toc: Option<gst::Toc>,
    duration: Option<gst::ClockTime>,
}

#[derive(Clone)]
pub struct Stream {
    id: String,
    pub kind: gst::StreamType,
    pub caps: gst::Caps,
    pub tags: gst::TagList,
    packets: u32,
    /// The time of the first packet, and how much later that is than its decoding time.
    start: Option<(Time, Time)>,
    lacks_timestamps: bool,
}

/// A packet, with its presentation and decoding times on the container's clock.
pub struct Packet {
    pub buffer: gst::Buffer,
    pub time: Option<Time>,
    decoding_time: Option<Time>,
}

fn start_pipeline(
    source: &Source,
    sink: Option<&gst_app::AppSink>,
    on_pad: impl Fn(&gst::Bin, &gst::Pad) -> Result<()> + Send + Sync + 'static,
) -> Result<Pipeline> {
    let (file, parser) = (pipeline::make("filesrc")?, pipeline::make("parsebin")?);
    let handler = file.dynamic_cast_ref::<gst::URIHandler>();
    (handler.context("filesrc is not GStreamer's own.")?)
        .set_uri(&pipeline::uri_of(&source.path)?)?;
    parser.connect_pad_added(move |parser, pad| {
        let outcome = parser.parent().and_downcast().map(|bin| on_pad(&bin, pad));
        outcome
            .into_iter()
            .for_each(|outcome| outcome.unwrap_or_else(|error| pipeline::fail(parser, error)));
    });
    let pipeline = Pipeline::of(&[file, parser])?;
    pipeline.add_many(sink)?;
    pipeline.start(gst::State::Playing)?;
    Ok(pipeline)
}

/// With an unlinked pad, a demuxer may stop before it has found its other tracks.
fn discard(bin: &gst::Bin, pad: &gst::Pad) -> Result<()> {
    let sink = pipeline::make("fakesink")?;
    sink.set_properties(&[("sync", &false), ("async", &false)]);
    bin.add(&sink)?;
    sink.sync_state_with_parent()?;
    Ok(pad.link(&pipeline::pad(&sink, "sink")?).map(drop)?)
}

fn kind_of(pad: &gst::Pad) -> gst::StreamType {
    (pad.stream()).map_or(gst::StreamType::UNKNOWN, |stream| stream.stream_type())
}

impl Packet {
    fn new(buffer: gst::Buffer, segment: Option<&gst::Segment>, format: &Format) -> Self {
        // `matroskademux` starts its running time at the first block, and the command's own reader
        // does not.
        let is_matroska = matches!(
            format.reader,
            Reader::Container(Container::Matroska | Container::WebM)
        );
        let [time, decoding_time] = [buffer.pts(), buffer.dts()].map(|time| {
            let time = match segment.and_then(|segment| segment.downcast_ref::<gst::ClockTime>()) {
                Some(segment) if !is_matroska => segment.to_running_time_full(time)?,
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
    fn is_header(&self, caps: &gst::Caps) -> bool {
        self.buffer.flags().contains(gst::BufferFlags::HEADER)
            && caps.iter().any(|fields| fields.has_field("streamheader"))
    }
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
pub fn probe(source: &Source, format: &'static Format) -> Result<Contents> {
    let contents = Arc::<Mutex<Contents>>::default();
    let shared = contents.clone();
    let pipeline = start_pipeline(source, None, move |bin, pad| {
        let (contents, index) = (shared.clone(), shared.lock().streams.len());
        contents.lock().streams.push(Stream {
            id: pad.stream_id().unwrap_or_default().into(),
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

/// An iterator over one track's packets.
pub struct Demuxer {
    pipeline: Pipeline,
    sink: gst_app::AppSink,
    source: Source,
    format: &'static Format,
    pub caps: gst::Caps,
    has_ended: bool,
}

impl Demuxer {
    pub fn open(
        source: &Source,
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
        let pipeline = start_pipeline(source, Some(&sink), move |bin, pad| {
            let id = String::from(pad.stream_id().unwrap_or_default());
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

pub fn videos(source: &Source, format: &'static Format) -> Result<Vec<Track>> {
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
