//! Chooses the encoder and the pixel format that keep the most of a video.

use anyhow::{Result, bail, ensure};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use remux::codec;

use super::decoders::codec_name;
use super::encoders;
use super::encoders::{ENCODERS, Encoder};
use super::setup::Setup;
use super::target::Target;
use super::traits::FormatTraits;
use crate::monitor::VideoLoss;
use crate::pipeline;
use crate::pipeline::{Pipeline, packages};

/// The encoder for a track, and the pixel format that it is given.
#[derive(Clone, Copy)]
pub struct Choice {
    pub encoder: Encoder,
    pub format: VideoFormat,
    pub keeps_codec: bool,
}

pub fn choose(decoded: &VideoInfo, setup: &Setup) -> Result<Choice> {
    let traits = FormatTraits::of(decoded.format());
    let format = match setup.target {
        Target::Picture if traits.depth > 8 => VideoFormat::Rgba64Le,
        Target::Images(_) | Target::Picture if traits.has_alpha => VideoFormat::Rgba,
        Target::Picture => VideoFormat::Rgb,
        Target::Images(format) => format,
        Target::Raw(ref formats) => {
            let losses = |&&format: &&VideoFormat| {
                let offered = FormatTraits::of(format);
                (traits.loss(offered), offered.loss(traits))
            };
            let format = *formats.iter().min_by_key(losses).expect("there are some");
            if FormatTraits::of(format) != traits {
                warn_of_format(decoded, format, "the output", setup);
            }
            format
        }
        _ => return choose_encoder(decoded, setup),
    };
    Ok(Choice {
        encoder: Encoder::NONE,
        format,
        keeps_codec: false,
    })
}

fn choose_encoder(decoded: &VideoInfo, setup: &Setup) -> Result<Choice> {
    use codec::{AV1, FFV1, H264, H265, PRORES, VP9};
    let Setup {
        input_caps, target, ..
    } = setup;
    let encoding = &setup.task.encoding;
    // In another container an old codec is replaced, since few players would expect it there.
    let keeps_old_codecs = !matches!(
        target,
        Target::Packaged {
            is_same_format: false,
            ..
        }
    );
    let own_codec = encoders::codec_of(input_caps)
        .filter(|own| keeps_old_codecs || [&H264, &H265, &VP9, &AV1, &PRORES, &FFV1].contains(own));
    let is_own = |encoder: &Encoder| Some(encoder.codec) == own_codec;
    let mut candidates = match &encoding.request {
        Some(request) => request.encoders.clone(),
        None => ENCODERS
            .iter()
            .filter(|e| e.is_fallback || is_own(e))
            .copied()
            .collect(),
    };
    let codec = candidates[0].codec.name;
    candidates.retain(|encoder| target.takes(encoder.codec));
    ensure!(
        !candidates.is_empty(),
        "{} does not take {codec}. Choose another --encoder.",
        target.name()
    );

    candidates.retain(|encoder| encoder.is_fallback || accepts_caps(encoder, decoded));
    ensure!(
        !candidates.is_empty(),
        "The encoder for {codec} refuses this video. Choose another --encoder."
    );

    let traits = FormatTraits::of(decoded.format());
    // Players would not expect RGB, as from a GIF, in the new container either.
    let is_new_codec = !keeps_old_codecs && own_codec.is_none() && encoding.request.is_none();
    let mut wanted = traits;
    if is_new_codec && traits.is_rgb {
        wanted.is_rgb = false;
        wanted.subsampling = Some([1, 1]);
    }
    let choices = candidates.iter().flat_map(|&encoder| {
        let keeps_codec = is_own(&encoder);
        formats_of(&encoder, decoded)
            .into_iter()
            .map(move |format| Choice {
                encoder,
                format,
                keeps_codec,
            })
    });
    let best = choices.min_by_key(|choice| {
        let mut needed = wanted;
        let offered = FormatTraits::of(choice.format);
        // ProRes 4444 decodes to 12 bits and its encoder takes 10, but it should stay ProRes for
        // editing.
        if *choice.encoder.codec == PRORES {
            needed.depth = needed.depth.min(10);
        }
        // Few players take H.264 of more than 8 bits.
        let is_rare = *choice.encoder.codec == H264 && offered.depth > 8;
        (
            needed.loss(offered),
            !choice.keeps_codec,
            offered.is_rgb != wanted.is_rgb,
            offered.loss(wanted),
            is_rare,
        )
    });
    let own = ENCODERS.iter().find(|encoder| is_own(encoder));
    let Some(best) = best else {
        let wanted = own
            .filter(|_| encoding.request.is_none())
            .unwrap_or(&candidates[0]);
        bail!(
            "The video cannot be encoded: {}.",
            failure_reason(wanted, decoded)
        );
    };

    if !best.keeps_codec && encoding.request.is_none() && (keeps_old_codecs || own.is_some()) {
        let reason = match own.filter(|own| target.takes(own.codec)) {
            Some(own) => failure_reason(own, decoded),
            None => format!(
                "{} cannot be written to {}",
                codec_name(input_caps),
                target.name()
            ),
        };
        setup.warn(VideoLoss::Codec {
            codec: best.encoder.codec.name.into(),
            reason,
        });
    }
    if FormatTraits::of(best.format) != wanted {
        warn_of_format(decoded, best.format, best.encoder.element, setup);
    }
    Ok(best)
}

fn warn_of_format(decoded: &VideoInfo, new: VideoFormat, taker: &str, setup: &Setup) {
    setup.warn(VideoLoss::PixelFormat {
        old: decoded.format().to_string(),
        new: new.to_string(),
        taker: taker.into(),
    });
}

fn failure_reason(encoder: &Encoder, decoded: &VideoInfo) -> String {
    let format = decoded.format();
    let width = decoded.width();
    let height = decoded.height();
    let takes_format = !formats_of(encoder, decoded).is_empty();
    match encoder.factory() {
        Some(_) if takes_format && !accepts_caps(encoder, decoded) => {
            format!("the encoder {} does not start", encoder.element)
        }
        Some(_) => format!(
            "{} does not take this {format} video of {width}x{height}",
            encoder.element
        ),
        None => format!(
            "the encoder {} is not installed",
            packages::with_package(encoder.element)
        ),
    }
}

/// Tries the encoder, since those of old codecs refuse more than their template caps say, such as
/// most frame rates.
fn accepts_caps(encoder: &Encoder, decoded: &VideoInfo) -> bool {
    let trial = || {
        let format = *formats_of(encoder, decoded).first()?;
        let info = VideoInfo::builder(format, decoded.width(), decoded.height());
        let caps = info.fps(decoded.fps()).build().ok()?.to_caps().ok()?;
        let element = pipeline::make(encoder.element).ok()?;
        let pipeline = Pipeline::of(&[element.clone(), pipeline::make("fakesink").ok()?]).ok()?;
        pipeline.start(gst::State::Paused).ok()?;
        let events = [
            gst::event::StreamStart::new("trial"),
            gst::event::Caps::new(&caps),
        ];
        let sink_pad = element.static_pad("sink")?;
        Some(events.into_iter().all(|event| sink_pad.send_event(event)))
    };
    trial() == Some(true)
}

/// Returns the formats that the encoder accepts at this size, with the decoder's first.
fn formats_of(encoder: &Encoder, decoded: &VideoInfo) -> Vec<VideoFormat> {
    let Some(factory) = encoder.factory() else {
        return Vec::new();
    };
    let accepted = encoders::template_caps(&factory, gst::PadDirection::Sink);
    let size = [decoded.width(), decoded.height()];
    let is_accepted = |&format: &VideoFormat| {
        let mut subsampling = FormatTraits::of(format).subsampling.unwrap_or_default();
        subsampling[1] += u32::from(decoded.is_interlaced() && encoder.signals_field_order);
        let is_whole = (0..2).all(|axis| size[axis].trailing_zeros() >= subsampling[axis]);
        let caps = gst_video::VideoCapsBuilder::new()
            .format(format)
            .width(size[0] as i32)
            .height(size[1] as i32);
        // `jpegenc` accepts RGB, but converts it to YUV.
        let is_converted = *encoder.codec == codec::MJPEG && FormatTraits::of(format).is_rgb;
        (is_whole || !encoder.needs_even_size)
            && !is_converted
            && accepted.can_intersect(&caps.build())
    };
    [decoded.format()]
        .into_iter()
        .chain(VideoFormat::iter_raw())
        // A palette format would quantize the colours.
        .filter(|&format| format != VideoFormat::Rgb8p)
        .filter(is_accepted)
        .collect()
}
