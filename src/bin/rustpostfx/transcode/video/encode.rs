//! The second half of a track's pipeline: from raw frames through the filter to new packets.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use frame::{DisplayTransform, Orientation};
use gst::prelude::*;
use gst_video::{VideoCapsBuilder, VideoInfo};
use parking_lot::Mutex;

use super::choice::{Choice, FormatTraits};
use super::colors::Colors;
use super::normalize::Normalizer;
use super::setup::Setup;
use super::target::Target;
use super::timeline::{Rate, Timeline};
use super::{choice, colors, framing, release};
use crate::effect::{FilterBin, OBLIQUE};
use crate::{effect, pipeline};

#[derive(Clone)]
pub struct Plan {
    pub choice: Choice,
    pub colors: Colors,
    pub keeps_pixel_format: bool,
    pub normalizer: Arc<Mutex<Normalizer>>,
}

/// Links the decoder's `pad` to `sink`, which is already in the pipeline.
pub fn connect(
    pad: &gst::Pad,
    sink: &gst_app::AppSink,
    setup: &Arc<Setup>,
    timeline: &Arc<Mutex<Timeline>>,
) -> Result<Plan> {
    let caps = pad.current_caps().context("The decoder gave no caps.")?;
    let mut normalizer = Normalizer::new(caps, setup.clone(), timeline.clone())?;
    let ([width, height], first, monitor) = (normalizer.size, &normalizer.first, setup.monitor());
    let in_stream = normalizer.first_headers.orientation;
    if in_stream != Orientation::default()
        && setup.task.effect.has_regions()
        && setup.target.is_original()
    {
        monitor.warn(
            "The video stream signals a rotation or mirroring, which some players ignore. Regions refer to the rotated frame.",
        );
    }
    let transform =
        (setup.description.transform.within(normalizer.size)).with_stream_orientation(in_stream);
    let (applied, kept) = match setup.target.is_original() {
        true => (DisplayTransform::default(), transform),
        false => (transform, DisplayTransform::default()),
    };
    if applied.orientation.is_oblique {
        ensure!(!setup.task.effect.has_regions(), OBLIQUE);
        monitor.warn("The video is now rotated by the nearest multiple of 90°.");
    }
    let [new_width, new_height] = applied.displayed_size(normalizer.size);
    let [numerator, denominator] =
        (applied.orientation).transpose([first.par().numer(), first.par().denom()]);
    let info = VideoInfo::builder(first.format(), new_width, new_height)
        .fps(first.fps())
        .par((numerator, denominator))
        .interlace_mode(first.interlace_mode())
        .build()?;
    let choice = choice::choose(&info, setup)?;
    let colors = Colors::new(normalizer.first_tags, &info, &choice, setup);
    let keeps_pixel_format = FormatTraits::of(choice.format) == FormatTraits::of(info.format());
    if keeps_pixel_format && colors.is_converted && !matches!(setup.target, Target::Images(_)) {
        monitor.warn(format!(
            "The colour range or matrix is converted: {} cannot signal the old one.",
            choice.encoder.element
        ));
    }
    let scaled = (VideoCapsBuilder::new()
        .width(width as i32)
        .height(height as i32))
    .pixel_aspect_ratio(first.par());
    let coded = (VideoCapsBuilder::new().format(choice.format))
        .field(colors::COLORIMETRY, colors.encoded.to_string());
    let (timeline, rate) = (timeline.clone(), Rate(first.fps()));
    let positions = move |buffer: &gst::BufferRef| {
        (timeline.lock()).positions_of(rate.number_at(buffer.pts().unwrap_or_default()))
    };
    let pixels = (setup.frames_to_filter(rate))
        .map(|frames| frames.saturating_mul(u64::from(width) * u64::from(height)));
    let extras = settings_for_stream(&choice, &colors, &info, setup);
    let encoder = setup.task.encoding.make(&choice.encoder, &extras)?;
    if choice.encoder.copies_frames {
        release::after_copy(&encoder)?;
    }

    let mut elements = vec![pipeline::short_queue()?];
    if normalizer.left_crop > 0 {
        elements.push(pipeline::make("videocrop")?);
        elements[1].set_property("left", normalizer.left_crop as i32);
    }
    elements.extend([
        pipeline::make("videoscale")?,
        pipeline::caps_filter(&scaled.build())?,
    ]);
    if applied.is_cropped() || applied.orientation.to_exif() != 1 {
        elements.extend(pipeline::display_elements(Some(applied))?);
    }
    // The filter converts, since `videoconvert` would only relabel a range.
    let locate = positions.clone();
    let effect = setup.task.effect.for_job(pixels);
    let filter = FilterBin::new(&effect, kept, move |_, buffer| locate(buffer))?;
    elements.extend([filter.bin.upcast(), pipeline::caps_filter(&coded.build())?]);
    if effect.has_regions() && setup.target.is_original() {
        let stored = VideoInfo::builder(choice.format, width, height)
            .interlace_mode(first.interlace_mode())
            .build()?;
        let is_shown = move |buffer: &gst::BufferRef| !positions(buffer).is_empty();
        elements.push(effect::cover_unseen(&stored, kept, is_shown)?);
    }
    elements.extend([pipeline::short_queue()?, encoder]);
    elements.extend(framing::parser(choice.encoder.codec, &setup.target)?);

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

    normalizer.keeps_captions = choice.encoder.element == "x264enc";
    let normalizer = normalizer.attach(pad);
    pad.link(&pipeline::pad(&elements[0], "sink")?)?;
    Ok(Plan {
        choice,
        colors,
        keeps_pixel_format,
        normalizer,
    })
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
            // `matroskademux` calls the variant `format`.
            let stated = |name| setup.input_caps.structure(0)?.get::<&str>(name).ok();
            let variant = stated("variant").or(stated("format"));
            variant.map_or(String::new(), |variant| format!("profile={variant}"))
        }
        _ => String::new(),
    }
}
