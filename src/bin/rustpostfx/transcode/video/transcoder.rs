//! The pipeline of one track: its packets go in, and a container pulls the new ones out.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use frame::ColorTags;
use frame::time::Time;
use gst::prelude::*;
use gst_video::VideoInfo;
use parking_lot::Mutex;
use remux::bitstream::Parser;
use remux::codec::{RAW, THEORA};
use remux::{CodecParameters, Container, Frame, Packets, Replacement};

use super::choice::FormatTraits;
use super::setup::Setup;
use super::timeline::{Rate, Timeline};
use super::{decode, encode, framing};
use crate::pipeline;
use crate::pipeline::{Pipeline, raw};

/// A track has frames that are larger than its first.
#[derive(Debug, thiserror::Error)]
#[error("The video grows to {}x{}.", size[0], size[1])]
pub struct LargerFrames {
    pub track: u64,
    pub size: [u32; 2],
}

pub struct Encoded {
    /// Uncompressed frames have no padding.
    pub frame: Frame,
    /// These are times in the input file, and are not set for `Target::Original`.
    pub time: Time,
    pub decoding_time: Time,
    pub duration: Time,
    /// The colour tags that the frame's stream signals.
    stated: ColorTags,
}

/// An iterator over the new frames, in decoding order.
pub struct Transcoder {
    track: u64,
    pipeline: Pipeline,
    sink: gst_app::AppSink,
    timeline: Arc<Mutex<Timeline>>,
    setup: Arc<Setup>,
    plan: encode::Plan,
    /// The rate that the encoder sees.
    rate: Rate,
    /// The stream's own frame rate.
    pub stated_rate: Rate,
    caps: gst::Caps,
    /// Parses and rewrites the headers of the encoded stream.
    parser: Parser,
    first: Option<Encoded>,
    has_ended: bool,
}

impl Transcoder {
    /// Starts the pipeline and waits for the first encoded frame, which gives the codec parameters.
    pub fn start(setup: Setup, track: u64, packets: Packets) -> Result<Self> {
        let (pipeline, sink) = (Pipeline::default(), pipeline::app_sink()?);
        let (timeline, setup) = (Arc::new(Mutex::new(Timeline::new(&setup))), Arc::new(setup));
        let decoder = decode::add(&pipeline, &setup, packets, timeline.clone())?;
        pipeline.add(&sink)?;

        // The encoder depends on the pixel format, which only the decoder knows.
        let plan = Arc::new(OnceLock::new());
        let shared = (plan.clone(), timeline.clone(), sink.clone(), setup.clone());
        decoder.connect_pad_added(move |decoder, pad| {
            let (plan, timeline, sink, setup) = &shared;
            let outcome = encode::connect(pad, sink, setup, timeline).and_then(|new| {
                plan.set(new)
                    .map_err(|_| anyhow!("The video changes its codec midway."))
            });
            outcome.unwrap_or_else(|error| pipeline::fail(decoder, error));
        });
        pipeline.start(gst::State::Playing)?;

        let (first, plan) = (pull(&pipeline, &sink, &setup)?, plan.get());
        let Some((first, plan)) = first.zip(plan.cloned()) else {
            plan.map(|plan| check_size(track, plan)).transpose()?;
            bail!(timeline.lock().explain_no_frames());
        };
        let caps = first.caps_owned().context("The encoder gave no caps.")?;
        let normalizer = plan.normalizer.lock();
        let (rate, stated_rate) = (Rate(normalizer.first.fps()), normalizer.stated_rate);
        drop(normalizer);
        let buffer = first.buffer().context("The encoder gave no data.")?;
        let delay =
            (buffer.pts().opt_saturating_sub(buffer.dts())).map_or(0, |time| rate.number_at(time));
        (timeline.lock()).delay_presentation(delay.min(16), stated_rate.frame_duration());
        let mut transcoder = Self {
            parser: framing::header_parser(&caps),
            track,
            pipeline,
            sink,
            timeline,
            setup,
            plan,
            rate,
            stated_rate,
            caps,
            first: None,
            has_ended: false,
        };
        transcoder.first = Some(transcoder.finish_frame(&first)?);
        Ok(transcoder)
    }

    fn first(&self) -> &Encoded {
        self.first.as_ref().expect("no frame was taken yet")
    }

    pub fn first_time(&self) -> Time {
        self.first().time
    }

    fn config(&self) -> Result<Bytes> {
        let (encode::Plan { choice, colors, .. }, first) = (&self.plan, &self.first().frame.data);
        let traits = FormatTraits::of(choice.format);
        framing::config(choice.encoder.codec, &self.caps, first, traits, colors.tags)
    }

    /// Describes the new stream for a muxer.
    pub fn caps(&self) -> Result<gst::Caps> {
        let (mut caps, input) = (self.caps.clone(), self.setup.input_caps.structure(0));
        for fields in caps.make_mut().iter_mut() {
            fields.set("framerate", self.stated_rate.0);
            self.plan.colors.write_to(fields);
            for name in ["mastering-display-info", "content-light-level"] {
                fields.set_if_some(name, input.and_then(|input| input.get::<&str>(name).ok()));
            }
            let choice = &self.plan.choice;
            let traits = FormatTraits::of(choice.format);
            framing::complete_caps(fields, choice.encoder.codec, traits, self.config()?);
        }
        Ok(caps)
    }

    /// Describes uncompressed frames.
    pub fn video_info(&self) -> Result<VideoInfo> {
        Ok(VideoInfo::from_caps(&self.caps)?)
    }

    pub fn into_replacement(self, container: Container) -> Result<Replacement> {
        let (setup, encode::Plan { choice, colors, .. }) = (&self.setup, &self.plan);
        let (codec, traits) = (choice.encoder.codec, FormatTraits::of(choice.format));
        let stated_bits = (self.caps.structure(0)).and_then(|fields| fields.get::<i32>("bpp").ok());
        let is_order_stated =
            choice.encoder.signals_field_order || setup.description.field_order.is_some();
        let parameters = CodecParameters {
            codec,
            config: self.config()?,
            bits_per_pixel: stated_bits
                .map_or(if traits.has_alpha { 32 } else { 24 }, |bits| bits as u16),
            keeps_codec: choice.keeps_codec,
            keeps_pixel_format: self.plan.keeps_pixel_format,
            color: colors.for_container(container, self.first().stated, choice, setup),
            field_order: (self.plan.normalizer.lock().field_order).filter(|_| !is_order_stated),
            size: setup.largest_size,
        };
        Ok(Replacement {
            parameters,
            frames: Box::new(self.map(|encoded| Ok(encoded?.frame))),
        })
    }

    fn next_frame(&mut self) -> Result<Option<Encoded>> {
        if self.first.is_some() || self.has_ended {
            return Ok(self.first.take());
        }
        if let Some(sample) = pull(&self.pipeline, &self.sink, &self.setup)? {
            return self.finish_frame(&sample).map(Some);
        }
        self.has_ended = true;
        check_size(self.track, &self.plan)?;
        (self.timeline.lock().finish(&self.setup.source)).map(|()| None)
    }

    /// Gives an encoded frame the timing and the headers of its input frame.
    fn finish_frame(&mut self, sample: &gst::Sample) -> Result<Encoded> {
        ensure!(
            sample.caps().and_then(framing::codec_data) == framing::codec_data(&self.caps),
            "The encoder changed its configuration midway."
        );
        let buffer = sample.buffer().context("The encoder gave no data.")?;
        // Encoders offset their timestamps and adjust the segment to match.
        let segment = sample
            .segment()
            .and_then(|segment| segment.downcast_ref::<gst::ClockTime>());
        let time = segment.and_then(|segment| segment.to_running_time(buffer.pts()));
        let number = time.map(|time| self.rate.number_at(time));
        let input = self.timeline.lock().encoded(number)?;
        let (timing, mut wanted) = (input.timing, input.headers);
        wanted.color = Some(self.plan.colors.in_stream);
        if !self.setup.target.is_original() {
            wanted.orientation = Default::default();
        }

        let is_raw = *self.plan.choice.encoder.codec == RAW;
        let data = match is_raw {
            true => raw::rows_of(&self.video_info()?, buffer)?,
            false => buffer.map_readable()?.to_vec(),
        };
        let is_key = !buffer.flags().contains(gst::BufferFlags::DELTA_UNIT);
        let data = self.parser.write(data.into(), is_key, &wanted);
        let (stated, monitor) = (self.parser.parse(&data), self.setup.monitor());
        if stated.orientation != wanted.orientation {
            monitor.warn_dropped("the rotation or mirroring inside the video stream");
        }
        if is_key && stated.hdr.len() < wanted.hdr.len() {
            monitor.warn_dropped("the HDR metadata inside the video stream");
        }
        monitor.count_frame();
        let time = input.positions.first().map_or(0, |position| position.time);
        let clock = &self.setup.description.clock;
        Ok(Encoded {
            frame: Frame {
                timing,
                is_key,
                data,
            },
            time,
            decoding_time: self.timeline.lock().next_decoding_time().min(time),
            duration: (timing.duration).map_or(self.stated_rate.frame_duration(), |duration| {
                clock.to_time(duration as i64)
            }),
            stated: stated.color.unwrap_or_default(),
        })
    }
}

impl Iterator for Transcoder {
    type Item = Result<Encoded>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_frame().transpose()
    }
}

/// Returns the next sample that is a frame. Theora's header packets are in the caps too.
fn pull(
    pipeline: &Pipeline,
    sink: &gst_app::AppSink,
    setup: &Setup,
) -> Result<Option<gst::Sample>> {
    let is_header = |sample: &gst::Sample| {
        let caps = sample.caps().and_then(|caps| caps.structure(0));
        caps.is_some_and(|fields| fields.has_name(THEORA.caps))
            && (sample.buffer()).is_some_and(|data| data.flags().contains(gst::BufferFlags::HEADER))
    };
    loop {
        let sample = pipeline.pull(sink, setup.monitor())?;
        if !sample.as_ref().is_some_and(is_header) {
            return Ok(sample);
        }
    }
}

fn check_size(track: u64, plan: &encode::Plan) -> Result<()> {
    match plan.normalizer.lock().larger_size {
        Some(size) => Err(LargerFrames { track, size }.into()),
        None => Ok(()),
    }
}
