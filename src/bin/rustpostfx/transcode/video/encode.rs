//! The second half of a track's pipeline: from raw frames through the filter to new packets.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use frame::{DisplayTransform, Orientation};
use gst::prelude::*;
use gst_video::{VideoCapsBuilder, VideoInfo};
use parking_lot::Mutex;

use super::choice::{self, Choice};
use super::colors::{self, Colors};
use super::normalize::Normalizer;
use super::rate::Rate;
use super::setup::Setup;
use super::timeline::Timeline;
use super::traits::FormatTraits;
use super::{framing, pacing};
use crate::effect::{self, FilterBin, OBLIQUE};
use crate::monitor::{VideoLoss, Warning};
use crate::pipeline;

/// What has been chosen for the elements after the decoder.
#[derive(Clone)]
pub struct EncoderChain {
    pub choice: Choice,
    pub colors: Colors,
    /// The frames that the encoder gets.
    pub info: VideoInfo,
    pub keeps_pixel_format: bool,
    pub normalizer: Arc<Mutex<Normalizer>>,
}

impl EncoderChain {
    /// Links the decoder's `pad` to `sink`, which is already in the pipeline.
    pub fn connect(
        pad: &gst::Pad,
        sink: &gst_app::AppSink,
        setup: &Arc<Setup>,
        timeline: &Arc<Mutex<Timeline>>,
    ) -> Result<Self> {
        let caps = pad.current_caps().context("The decoder gave no caps.")?;
        let mut normalizer = Normalizer::new(caps, setup.clone(), timeline.clone())?;
        let transform = display_transform(&normalizer, setup)?;
        let applied = if setup.target.is_original() {
            DisplayTransform::default()
        } else {
            transform
        };
        let first = normalizer.first.clone();
        let [width, height] = applied.displayed_size(normalizer.size);
        let [across, down] = applied
            .orientation
            .transpose([first.par().numer(), first.par().denom()]);
        let info_in = |format| {
            VideoInfo::builder(format, width, height)
                .fps(first.fps())
                .par((across, down))
                .interlace_mode(first.interlace_mode())
                .field_order(first.field_order())
                .build()
        };
        let decoded = info_in(first.format())?;
        let choice = choice::choose(&decoded, setup)?;
        let info = info_in(choice.format)?;
        let colors = Colors::new(normalizer.first_tags, &decoded, &choice, setup);
        let keeps_pixel_format =
            FormatTraits::of(choice.format) == FormatTraits::of(first.format());
        if keeps_pixel_format && colors.is_converted && !setup.target.takes_images() {
            setup.warn(VideoLoss::ColorsConverted {
                encoder: choice.encoder.element.into(),
            });
        }

        let mut elements = geometry_elements(&normalizer, applied)?;
        let kept = if setup.target.is_original() {
            transform
        } else {
            DisplayTransform::default()
        };
        elements.extend(filter_elements(
            &info,
            &colors,
            kept,
            setup,
            timeline.clone(),
        )?);
        let queue = pipeline::short_queue()?;
        if setup.target.needs_constant_rate() {
            let timeline = timeline.clone();
            let total = move || timeline.lock().kept();
            pacing::fill_gaps(&pipeline::pad(&queue, "src")?, Rate(info.fps()), total);
        }
        let extras = settings_for_stream(&choice, &colors, &info, setup);
        elements.extend([queue, setup.task.encoding.make(&choice.encoder, &extras)?]);
        elements.extend(framing::parser(choice.encoder.codec, &setup.target)?);

        let bin = sink
            .parent()
            .and_downcast::<gst::Bin>()
            .context("The pipeline is gone.")?;
        pipeline::chain(&bin, &elements)?;
        elements[elements.len() - 1].link(sink)?;
        for element in elements.iter().rev() {
            element.sync_state_with_parent()?;
        }
        normalizer.keeps_captions = choice.encoder.element == "x264enc";
        let normalizer = normalizer.attach(pad);
        pad.link(&pipeline::pad(&elements[0], "sink")?)?;
        Ok(Self {
            choice,
            colors,
            info,
            keeps_pixel_format,
            normalizer,
        })
    }
}

/// Returns how a player crops and turns the frames.
fn display_transform(normalizer: &Normalizer, setup: &Setup) -> Result<DisplayTransform> {
    let in_stream = normalizer.first_headers.orientation;
    let transform = setup
        .description
        .transform
        .within(normalizer.size)
        .with_stream_orientation(in_stream);
    let has_regions = setup.task.stack.has_regions();
    if setup.target.is_original() {
        if has_regions && in_stream != Orientation::default() {
            setup.warn(Warning::OrientationInStream);
        }
    } else if transform.orientation.is_oblique {
        ensure!(!has_regions, OBLIQUE);
        setup.warn(VideoLoss::ObliqueRotation);
    }
    Ok(transform)
}

/// Returns the elements that give all frames one size, and then crop and turn them by `applied`.
fn geometry_elements(
    normalizer: &Normalizer,
    applied: DisplayTransform,
) -> Result<Vec<gst::Element>> {
    let mut elements = vec![pipeline::short_queue()?];
    if normalizer.left_crop > 0 {
        let crop = pipeline::make("videocrop")?;
        crop.set_property("left", normalizer.left_crop as i32);
        elements.push(crop);
    }
    let [width, height] = normalizer.size.map(u32::cast_signed);
    let scaled = VideoCapsBuilder::new()
        .width(width)
        .height(height)
        .pixel_aspect_ratio(normalizer.first.par());
    elements.extend([
        pipeline::make("videoscale")?,
        pipeline::caps_filter(&scaled.build())?,
    ]);
    if applied.is_cropped() || applied.orientation.to_exif() != 1 {
        elements.extend(pipeline::display_elements(Some(applied))?);
    }
    Ok(elements)
}

/// Returns the effects, which give frames like `info`. A player will still crop and turn them by `kept`.
fn filter_elements(
    info: &VideoInfo,
    colors: &Colors,
    kept: DisplayTransform,
    setup: &Setup,
    timeline: Arc<Mutex<Timeline>>,
) -> Result<Vec<gst::Element>> {
    let rate = Rate(info.fps());
    let positions = move |buffer: &gst::BufferRef| {
        timeline
            .lock()
            .positions_of(rate.number_at(buffer.pts().unwrap_or_default()))
    };
    let area = u64::from(info.width()) * u64::from(info.height());
    let pixels = setup
        .frames_to_filter(rate)
        .map(|frames| frames.saturating_mul(area));
    let stack = setup.task.stack.for_job(pixels);
    let filter = FilterBin::locating(&stack, kept, positions.clone())?;
    // The filter converts, since `videoconvert` would only relabel a range.
    let coded = VideoCapsBuilder::new()
        .format(info.format())
        .field(colors::COLORIMETRY, colors.encoded.to_string());
    let mut elements = vec![filter, pipeline::caps_filter(&coded.build())?];
    if stack.has_regions() && setup.target.is_original() {
        let is_shown = move |buffer: &gst::BufferRef| !positions(buffer).is_empty();
        elements.push(effect::cover_unseen(info, kept, is_shown)?);
    }
    Ok(elements)
}

fn settings_for_stream(
    choice: &Choice,
    colors: &Colors,
    info: &VideoInfo,
    setup: &Setup,
) -> String {
    let element = choice.encoder.element;
    match element {
        "x264enc" | "x265enc" => {
            let mut options = colors.options_for(element);
            // AVI has no timestamps, so B-frames would lag behind the audio. At the cuts of an edit
            // list, B-frames make players late.
            let has_cuts = setup.description.has_multiple_edits && setup.target.is_original();
            if !setup.target.takes_b_frames() || has_cuts {
                options.push("bframes=0".into());
            }
            let mut settings = "";
            if element == "x264enc" {
                options.push(format!("sar={}/{}", info.par().numer(), info.par().denom()));
                settings = "insert-vui=false";
            }
            format!("{settings} option-string={}", options.join(":"))
        }
        "avenc_prores_ks" if choice.keeps_codec => {
            let variant = setup.prores_variant();
            variant.map_or(String::new(), |variant| format!("profile={variant}"))
        }
        _ => String::new(),
    }
}
