//! The pipeline of one track: its packets go in, and a writer pulls the new ones out.

mod description;
mod images;

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use frame::ColorTags;
use frame::time::Time;
use gst::prelude::*;
use gst_video::VideoInfo;
use parking_lot::Mutex;
use remux::bitstream::{self, Parser};
use remux::codec::{Codec, RAW, THEORA};
use remux::{Frame, Packets};

use super::encode::EncoderChain;
use super::rate::Rate;
use super::setup::Setup;
use super::tally::Tally;
use super::target::Target;
use super::timeline::Timeline;
use super::{decode, framing};
use crate::monitor::VideoLoss;
use crate::pipeline::{self, Pipeline, raw};

/// A track has frames that are larger than its first.
#[derive(Debug, thiserror::Error)]
#[error("The video grows to {}x{}.", size[0], size[1])]
pub struct LargerFrames {
    pub track: u64,
    pub size: [u32; 2],
}

/// A frame that has left the encoder.
pub struct Encoded {
    /// With the input track's timestamp. Uncompressed frames have no padding.
    pub frame: Frame,
    /// When it is shown, as a time in the input file.
    pub time: Time,
    pub duration: Time,
    /// The colour tags that the frame's stream signals.
    stated: ColorTags,
}

/// An iterator over the new frames, in decoding order.
pub struct Transcoder {
    pipeline: Pipeline,
    sink: gst_app::AppSink,
    timeline: Arc<Mutex<Timeline>>,
    setup: Arc<Setup>,
    chain: EncoderChain,
    /// The stream's own frame rate.
    pub stated_rate: Rate,
    /// Of the encoded stream.
    caps: gst::Caps,
    /// Parses and rewrites the headers of the encoded stream.
    parser: Parser,
    pub tally: Arc<Mutex<Tally>>,
    first: Option<Encoded>,
    has_ended: bool,
}

impl Transcoder {
    /// Starts the pipeline and waits for the first encoded frame, which gives the codec parameters.
    pub fn start(setup: Setup, packets: Packets) -> Result<Self> {
        let pipeline = Pipeline::default();
        let sink = pipeline::app_sink()?;
        let timeline = Arc::new(Mutex::new(Timeline::new(&setup)));
        let setup = Arc::new(setup);
        let decoder = decode::add(&pipeline, &setup, packets, timeline.clone())?;
        pipeline.add(&sink)?;

        // The encoder depends on the pixel format, which only the decoder knows.
        let chain = Arc::new(OnceLock::new());
        decoder.connect_pad_added(glib::clone!(
            #[strong]
            chain,
            #[strong]
            sink,
            #[strong]
            setup,
            #[strong]
            timeline,
            move |decoder, pad| {
                let store = |new| {
                    chain
                        .set(new)
                        .map_err(|_| anyhow!("The video changes its codec midway."))
                };
                if let Err(error) =
                    EncoderChain::connect(pad, &sink, &setup, &timeline).and_then(store)
                {
                    pipeline::fail(decoder, error);
                }
            }
        ));
        pipeline.start(gst::State::Playing)?;

        let first = pull(&pipeline, &sink, &setup)?;
        let Some((first, chain)) = first.zip(chain.get().cloned()) else {
            if let Some(chain) = chain.get() {
                check_size(&setup, chain)?;
            }
            return Err(timeline.lock().explain_no_frames());
        };
        let caps = first.caps_owned().context("The encoder gave no caps.")?;
        let stated_rate = chain.normalizer.lock().stated_rate;
        let mut transcoder = Self {
            parser: framing::header_parser(&caps),
            pipeline,
            sink,
            timeline,
            setup,
            chain,
            stated_rate,
            caps,
            tally: Arc::default(),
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

    pub fn codec(&self) -> &'static Codec {
        self.chain.choice.encoder.codec
    }

    /// Describes the frames as the encoder gets them.
    pub fn video_info(&self) -> &VideoInfo {
        &self.chain.info
    }

    pub fn color(&self) -> ColorTags {
        self.chain.colors.tags
    }

    fn next_frame(&mut self) -> Result<Option<Encoded>> {
        if self.first.is_some() || self.has_ended {
            return Ok(self.first.take());
        }
        if let Some(sample) = pull(&self.pipeline, &self.sink, &self.setup)? {
            return self.finish_frame(&sample).map(Some);
        }
        self.has_ended = true;
        check_size(&self.setup, &self.chain)?;
        self.timeline.lock().finish(&self.setup.file)?;
        Ok(None)
    }

    /// Gives an encoded frame the timing and the headers of its input frame.
    fn finish_frame(&mut self, sample: &gst::Sample) -> Result<Encoded> {
        let setup = &self.setup;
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
        let number = time.map(|time| Rate(self.video_info().fps()).number_at(time));
        let input = self.timeline.lock().encoded(number)?;
        let mut wanted = input.headers;
        wanted.color = Some(self.chain.colors.in_stream);
        if !setup.target.is_original() {
            wanted.orientation = Default::default();
        }

        let data = if *self.codec() == RAW {
            raw::rows_of(&VideoInfo::from_caps(&self.caps)?, buffer)?
        } else if *self.codec() == THEORA && buffer.size() == 0 {
            let info = self.video_info();
            let chroma_shifts = [info.format_info().w_sub()[1], info.format_info().h_sub()[1]];
            bitstream::theora_repeat([info.width(), info.height()], chroma_shifts)
        } else {
            buffer.map_readable()?.to_vec()
        };
        let is_key = !buffer.flags().contains(gst::BufferFlags::DELTA_UNIT);
        let data = self.parser.write(data.into(), is_key, &wanted);
        let stated = self.parser.parse(&data);
        if stated.orientation != wanted.orientation {
            setup.warn(VideoLoss::StreamOrientation);
        }
        if is_key && stated.hdr.len() < wanted.hdr.len() {
            setup.warn(VideoLoss::HdrMetadata);
        }
        if !input.is_repeat {
            setup.file.monitor.count_frame();
        }
        let clock = &setup.description.clock;
        // The original container keeps the frames that its edit list hides, at their own timestamps.
        let stored_time = if setup.target.is_original() {
            clock.to_time(input.timing.time)
        } else {
            input.time
        };
        self.tally.lock().add(stored_time);
        // A search and a mask need the time that a held frame has in the whole file.
        let own_time = input
            .positions
            .first()
            .filter(|_| matches!(setup.target, Target::Images(_)));
        let time = own_time.map_or(input.time, |position| position.time);
        Ok(Encoded {
            frame: Frame {
                timing: input.timing,
                is_key,
                data,
            },
            time,
            duration: input.time + input.duration - time,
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
            && sample
                .buffer()
                .is_some_and(|data| data.flags().contains(gst::BufferFlags::HEADER))
    };
    loop {
        let sample = pipeline.pull(sink, &setup.file.monitor)?;
        if !sample.as_ref().is_some_and(is_header) {
            return Ok(sample);
        }
    }
}

fn check_size(setup: &Setup, chain: &EncoderChain) -> Result<()> {
    match chain.normalizer.lock().larger_size {
        Some(size) => Err(LargerFrames {
            track: setup.track,
            size,
        }
        .into()),
        None => Ok(()),
    }
}
