//! The pipeline of one track: its packets go in, and the container pulls the new ones out.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use gst::prelude::*;
use parking_lot::Mutex;

use super::choice::FormatTraits;
use super::setup::Setup;
use super::timeline::{Rate, Timeline};
use super::{decode, encode, framing};
use crate::bitstream::{Headers, Parser};
use crate::container::{CodecParameters, Frame, Replacement, VideoTrack};
use crate::pipeline::{self, Pipeline};

/// A track has frames that are larger than its first.
#[derive(Debug, thiserror::Error)]
#[error("The video grows to {}x{}.", size[0], size[1])]
pub struct LargerFrames {
    pub track: u64,
    pub size: [u32; 2],
}

struct Transcoder {
    track: u64,
    pipeline: Pipeline,
    sink: gst_app::AppSink,
    timeline: Arc<Mutex<Timeline>>,
    setup: Arc<Setup>,
    plan: encode::Plan,
    rate: Rate,
    codec_data: Option<Bytes>,
    /// Parses and rewrites the headers of the encoded stream.
    parser: Parser,
}

/// Starts the pipeline and waits for the first encoded frame, which gives the codec parameters.
pub fn start(setup: Setup, track: VideoTrack) -> Result<Replacement> {
    let (pipeline, sink) = (Pipeline::default(), pipeline::app_sink()?);
    let (timeline, setup, id) = (Arc::<Mutex<Timeline>>::default(), Arc::new(setup), track.id);
    let decoder = decode::add(&pipeline, &setup, track, timeline.clone())?;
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
        outcome.unwrap_or_else(|error| pipeline::fail(decoder, &error));
    });
    pipeline.start(gst::State::Playing)?;

    let first = pipeline
        .pull(&sink, &setup.monitor)?
        .context("No frame of the video can be decoded.")?;
    let plan: encode::Plan = plan.get().context("The decoder gave no video.")?.clone();
    let caps = first.caps().context("The encoder gave no caps.")?;
    let codec_data = framing::codec_data(caps);
    let rate = Rate(plan.normalizer.lock().first.fps());
    let mut transcoder = Transcoder {
        track: id,
        parser: framing::header_parser(&caps.to_owned()),
        pipeline,
        sink,
        timeline,
        setup,
        plan,
        rate,
        codec_data,
    };
    let (frame, stated) = transcoder.finish_frame(&first)?;
    let parameters = transcoder.parameters(caps, &frame, &stated)?;
    let rest = std::iter::from_fn(move || transcoder.next_frame().transpose());
    Ok(Replacement {
        parameters,
        frames: Box::new([Ok(frame)].into_iter().chain(rest.fuse())),
    })
}

impl Transcoder {
    /// `stated` are the headers parsed from the `first` encoded frame.
    fn parameters(
        &self,
        caps: &gst::CapsRef,
        first: &Frame,
        stated: &Headers,
    ) -> Result<CodecParameters> {
        let (setup, encode::Plan { choice, colors, .. }) = (&self.setup, &self.plan);
        let (codec, traits) = (choice.encoder.codec, FormatTraits::of(choice.format));
        let stated_bits = (caps.structure(0)).and_then(|fields| fields.get::<i32>("bpp").ok());
        let is_order_stated =
            choice.encoder.signals_field_order || setup.description.field_order.is_some();
        Ok(CodecParameters {
            codec,
            config: framing::config(codec, caps, &first.data, traits, colors.tags)?,
            bits_per_pixel: stated_bits
                .map_or(if traits.has_alpha { 32 } else { 24 }, |bits| bits as u16),
            keeps_codec: choice.keeps_codec,
            keeps_pixel_format: self.plan.keeps_pixel_format,
            color: colors.for_container(stated.color.unwrap_or_default(), choice, setup),
            field_order: (self.plan.normalizer.lock().field_order).filter(|_| !is_order_stated),
            size: setup.largest_size,
        })
    }

    fn next_frame(&mut self) -> Result<Option<Frame>> {
        if let Some(sample) = self.pipeline.pull(&self.sink, &self.setup.monitor)? {
            return Ok(Some(self.finish_frame(&sample)?.0));
        }
        match (self.track, self.plan.normalizer.lock().larger_size) {
            (track, Some(size)) => Err(LargerFrames { track, size }.into()),
            _ => self
                .timeline
                .lock()
                .finish(&self.setup.monitor)
                .map(|()| None),
        }
    }

    /// Gives an encoded frame the timing and the headers of its input frame. Also returns the
    /// headers that the result signals.
    fn finish_frame(&mut self, sample: &gst::Sample) -> Result<(Frame, Headers)> {
        ensure!(
            sample.caps().and_then(framing::codec_data) == self.codec_data,
            "The encoder changed its configuration midway."
        );
        let buffer = sample.buffer().context("The encoder gave no data.")?;
        // Encoders offset their timestamps and adjust the segment to match.
        let segment = sample
            .segment()
            .and_then(|segment| segment.downcast_ref::<gst::ClockTime>());
        let time = segment.and_then(|segment| segment.to_running_time(buffer.pts()));
        let number = time.map(|time| self.rate.number_at(time));
        let (timing, mut wanted) = self.timeline.lock().encoded(number)?;
        wanted.color = Some(self.plan.colors.in_stream);

        let is_key = !buffer.flags().contains(gst::BufferFlags::DELTA_UNIT);
        let data = (self.parser).write(buffer.map_readable()?.to_vec().into(), is_key, &wanted);
        let (stated, monitor) = (self.parser.parse(&data), &self.setup.monitor);
        if stated.orientation != wanted.orientation {
            monitor.warn_dropped("the rotation or mirroring inside the video stream");
        }
        if is_key && stated.hdr.len() < wanted.hdr.len() {
            monitor.warn_dropped("the HDR metadata inside the video stream");
        }
        monitor.count_frame();
        let frame = Frame {
            timing,
            is_key,
            data,
        };
        Ok((frame, stated))
    }
}
