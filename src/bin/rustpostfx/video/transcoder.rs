//! The pipeline of one track: its packets go in, and the container pulls the new ones out.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use gst::prelude::*;
use parking_lot::Mutex;

use super::timeline::Timeline;
use super::{Encoding, decode, encode, framing};
use crate::container::{Coding, Container, Frame, Replacement, VideoTrack};
use crate::effect::Effect;
use crate::monitor::Monitor;
use crate::orientation::Orientation;
use crate::pipeline::{self, Pipeline};

pub struct Setup {
    /// The caps of the track in its container.
    pub stored: gst::Caps,
    pub container: Container,
    pub orientation: Orientation,
    pub effect: Effect,
    pub encoding: Encoding,
    pub monitor: Arc<Monitor>,
}

struct Transcoder {
    pipeline: Pipeline,
    sink: gst_app::AppSink,
    timeline: Arc<Mutex<Timeline>>,
    monitor: Arc<Monitor>,
    plan: encode::Plan,
    /// The first sample, until it is handed out.
    first: Option<gst::Sample>,
    codec_data: Option<Bytes>,
}

/// Waits for the first new frame, which tells how to describe them all.
pub fn start(setup: Setup, track: VideoTrack) -> Result<Replacement> {
    let (pipeline, sink) = (Pipeline::default(), pipeline::app_sink()?);
    let (timeline, monitor) = (Arc::<Mutex<Timeline>>::default(), setup.monitor.clone());
    let decoder = decode::add(&pipeline, &setup.stored, track, timeline.clone())?;
    pipeline.add(&sink)?;

    // The encoder depends on the pixel format, which only the decoder knows.
    let plan = Arc::new(OnceLock::new());
    let shared = (plan.clone(), timeline.clone(), sink.clone());
    decoder.connect_pad_added(move |decoder, pad| {
        let (plan, timeline, sink) = &shared;
        let outcome = encode::connect(pad, sink, &setup, timeline).and_then(|new| {
            plan.set(new)
                .map_err(|_| anyhow!("The video changes its codec midway."))
        });
        outcome.unwrap_or_else(|error| pipeline::fail(decoder, &error));
    });
    pipeline.start(gst::State::Playing)?;

    let first = pipeline
        .pull(&sink, &monitor)?
        .context("No frame of the video can be decoded.")?;
    let plan: encode::Plan = *plan.get().context("The decoder gave no video.")?;
    let (codec, caps) = (
        plan.choice.encoder.codec,
        first.caps().context("The encoder gave no caps.")?,
    );
    let stated_bits = caps
        .structure(0)
        .and_then(|fields| fields.get::<i32>("bpp").ok());
    let content = super::choice::Content::of(plan.choice.format);
    let coding = Coding {
        codec,
        config: framing::config(codec, caps, &data_of(&first, &plan)?, content, plan.range)?,
        bits_per_pixel: stated_bits
            .map_or(if content.has_alpha { 32 } else { 24 }, |bits| bits as u16),
        keeps_codec: plan.choice.keeps_codec,
        keeps_colors: plan.keeps_colors,
        keeps_samples: plan.keeps_samples,
    };
    let codec_data = framing::codec_data(caps);
    let mut transcoder = Transcoder {
        pipeline,
        sink,
        timeline,
        monitor,
        plan,
        first: Some(first),
        codec_data,
    };
    let frames = std::iter::from_fn(move || transcoder.next_frame().transpose());
    Ok(Replacement {
        coding,
        frames: Box::new(frames.fuse()),
    })
}

fn data_of(sample: &gst::Sample, plan: &encode::Plan) -> Result<Bytes> {
    let buffer = sample.buffer().context("The encoder gave no data.")?;
    Ok(framing::as_stored(
        plan.choice.encoder.codec,
        buffer.map_readable()?.to_vec().into(),
    ))
}

impl Transcoder {
    fn next_frame(&mut self) -> Result<Option<Frame>> {
        let sample = match self.first.take() {
            Some(first) => Some(first),
            None => self.pipeline.pull(&self.sink, &self.monitor)?,
        };
        let Some(sample) = sample else {
            return self.timeline.lock().finish(&self.monitor).map(|()| None);
        };
        ensure!(
            sample.caps().and_then(framing::codec_data) == self.codec_data,
            "The encoder changed its configuration midway."
        );
        let buffer = sample.buffer().context("The encoder gave no data.")?;
        // Encoders move their time stamps, and say so in the segment.
        let segment = sample
            .segment()
            .and_then(|segment| segment.downcast_ref::<gst::ClockTime>());
        let time = segment.and_then(|segment| segment.to_running_time(buffer.pts()));
        let number = time.map(|time| self.plan.number_at(time));
        self.monitor.count_frame();
        Ok(Some(Frame {
            timing: self.timeline.lock().encoded(number)?,
            is_key: !buffer.flags().contains(gst::BufferFlags::DELTA_UNIT),
            data: data_of(&sample, &self.plan)?,
        }))
    }
}
