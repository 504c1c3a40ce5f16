//! The second half of a track's pipeline: from raw frames through the filter to new packets.

use std::sync::Arc;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_video::{VideoColorRange, VideoColorimetry, VideoInfo};
use parking_lot::Mutex;

use super::choice::{self, Choice, Content};
use super::colors::{self, Colors};
use super::framing;
use super::timeline::Timeline;
use super::transcoder::Setup;
use crate::container::Container;
use crate::monitor::Monitor;
use crate::pipeline;

#[derive(Clone, Copy)]
pub struct Plan {
    pub choice: Choice,
    pub range: VideoColorRange,
    pub keeps_colors: bool,
    pub keeps_samples: bool,
    /// The steady rate that the encoder sees.
    rate: gst::Fraction,
}

impl Plan {
    fn frame_nanoseconds(&self) -> f64 {
        1e9 * f64::from(self.rate.denom()) / f64::from(self.rate.numer())
    }

    fn time_of(&self, number: u64) -> gst::ClockTime {
        gst::ClockTime::from_nseconds((number as f64 * self.frame_nanoseconds()).round() as u64)
    }

    pub fn number_at(&self, time: gst::ClockTime) -> u64 {
        (time.nseconds() as f64 / self.frame_nanoseconds()).round() as u64
    }
}

/// Links the decoder's `pad` to `sink`, which is already in the pipeline.
pub fn connect(
    pad: &gst::Pad,
    sink: &gst_app::AppSink,
    setup: &Setup,
    timeline: &Arc<Mutex<Timeline>>,
) -> Result<Plan> {
    let mut caps = pad.current_caps().context("The decoder gave no caps.")?;
    let stated_rate = caps
        .structure(0)
        .and_then(|fields| fields.get("framerate").ok());
    caps.make_mut()
        .set("framerate", steady_rate(stated_rate.unwrap_or(0.into())));
    let info = VideoInfo::from_caps(&caps)
        .context("The decoder's pixel format is unknown to GStreamer")?;
    let monitor = &setup.monitor;
    let choice = choice::choose(
        &setup.stored,
        &info,
        setup.container,
        &setup.encoding,
        monitor,
    )?;
    let colors = Colors::new([&caps, &setup.stored], &info, &choice);
    let keeps_samples = Content::of(choice.format) == Content::of(info.format());
    if keeps_samples && !colors.are_kept() {
        monitor.warn(format!(
            "The colour range is converted: {} cannot state the old one.",
            choice.encoder.element
        ));
    }
    let plan = Plan {
        choice,
        range: colors.encoded.range(),
        keeps_colors: colors.are_kept(),
        keeps_samples,
        rate: info.fps(),
    };
    if info.is_interlaced() {
        timeline.lock().set_interlaced();
    }

    let size = [info.width(), info.height()];
    let coded_as = |colorimetry: VideoColorimetry| {
        let caps = gst_video::VideoCapsBuilder::new()
            .format(choice.format)
            .width(size[0] as i32)
            .height(size[1] as i32)
            .pixel_aspect_ratio(info.par())
            .field(colors::FIELD, colorimetry.to_string());
        pipeline::caps_filter(&caps.build())
    };
    let extras = [
        colors.settings_for(choice.encoder.element),
        &settings_for_stream(&choice, setup),
    ];
    let mut elements = vec![
        pipeline::make("videoconvertscale")?,
        coded_as(colors.filtered())?,
        setup.effect.element_for(size, setup.orientation, monitor)?,
        coded_as(colors.encoded)?,
        short_queue()?,
        setup.encoding.make(&choice.encoder, &extras.join(" "))?,
    ];
    elements.extend(framing::parser(choice.encoder.codec, setup.container)?);
    elements.insert(0, short_queue()?);

    let bin = sink
        .parent()
        .and_downcast::<gst::Bin>()
        .context("The pipeline is gone.")?;
    pipeline::chain(&bin, &elements)?;
    elements[elements.len() - 1].link(sink)?;
    elements
        .iter()
        .rev()
        .try_for_each(|element| element.sync_state_with_parent())?;

    caps.make_mut()
        .set(colors::FIELD, colors.decoded.to_string());
    let entrance = pipeline::pad(&elements[0], "sink")?;
    keep_caps_steady(&entrance, caps, monitor.clone());
    number_frames(&entrance, plan, timeline.clone(), monitor.clone());
    pad.link(&entrance)?;
    Ok(plan)
}

/// Encoders choose their level and their key frames by it. MPEG-4 has 16 bits for it.
fn steady_rate(stated: gst::Fraction) -> gst::Fraction {
    let rate = f64::from(stated.numer()) / f64::from(stated.denom());
    match stated.numer() {
        _ if !(1.0..=500.0).contains(&rate) => 30.into(),
        ..=0xffff => stated,
        _ => (rate.round() as i32).into(),
    }
}

fn settings_for_stream(choice: &Choice, setup: &Setup) -> String {
    let variant = setup
        .stored
        .structure(0)
        .and_then(|fields| fields.get::<&str>("variant").ok());
    match (choice.encoder.element, variant) {
        // AVI has no times, so frames out of order would lag behind the sound.
        ("x264enc", _) if setup.container == Container::Avi => "option-string=bframes=0".into(),
        ("avenc_prores_ks", Some(variant)) if choice.keeps_codec => format!("profile={variant}"),
        _ => String::new(),
    }
}

/// Lets the next element work beside the one before, and holds little memory.
fn short_queue() -> Result<gst::Element> {
    let queue = pipeline::make("queue")?;
    queue.set_properties(&[
        ("max-size-buffers", &3u32),
        ("max-size-bytes", &0u32),
        ("max-size-time", &0u64),
    ]);
    Ok(queue)
}

/// A track has one description, so later frames are converted to what the first was.
fn keep_caps_steady(pad: &gst::Pad, steady: gst::Caps, monitor: Arc<Monitor>) {
    pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
        if let Some(gst::EventView::Caps(event)) = info.event().map(|event| event.view())
            && let Some(new) = event.caps().structure(0)
        {
            let mut caps = steady.clone();
            for name in ["format", "width", "height"] {
                caps.make_mut().set_value_if_some(name, new.value(name).ok().cloned());
            }
            if caps != steady {
                monitor.warn("The video changes its size or format midway. All frames now have those of the first.");
            }
            info.data = Some(gst::PadProbeData::Event(gst::event::Caps::new(&caps)));
        }
        gst::PadProbeReturn::Ok
    });
}

fn number_frames(
    pad: &gst::Pad,
    plan: Plan,
    timeline: Arc<Mutex<Timeline>>,
    monitor: Arc<Monitor>,
) {
    pad.add_probe(gst::PadProbeType::BUFFER, move |pad, info| {
        let Some(buffer) = info.buffer_mut().map(gst::Buffer::make_mut) else {
            return gst::PadProbeReturn::Ok;
        };
        let number = match timeline.lock().decoded(buffer.pts()) {
            Ok(number) => number,
            Err(error) => {
                pad.parent_element()
                    .inspect(|element| pipeline::fail(element, &error));
                // GStreamer 1.22 prints a critical for `Drop`.
                return gst::PadProbeReturn::Handled;
            }
        };
        if buffer.flags().contains(gst::BufferFlags::CORRUPTED) {
            monitor.warn("The decoder found damage in some frames.");
        }
        if buffer.meta::<gst_video::VideoCaptionMeta>().is_some()
            && plan.choice.encoder.element != "x264enc"
        {
            monitor.left_out("the closed captions inside the video");
        }
        buffer.set_pts(plan.time_of(number));
        buffer.set_dts(None);
        buffer.set_duration(plan.time_of(number + 1) - plan.time_of(number));
        gst::PadProbeReturn::Ok
    });
}
