//! What `--encoder` and `--quality` ask for.

use std::fmt;
use std::thread::available_parallelism;

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;

use super::encoders;
use super::encoders::{ENCODERS, Encoder};
use crate::pipeline;
use crate::pipeline::packages;
use crate::transcode::quality::Quality;

/// Other names of codecs and encoders.
const ALIASES: [(&str, &str); 9] = [
    ("avc", "h264"),
    ("hevc", "h265"),
    ("x264", "x264enc"),
    ("x265", "x265enc"),
    ("libx264", "x264enc"),
    ("libx265", "x265enc"),
    ("libvpx", "vp8enc"),
    ("libvpx-vp9", "vp9enc"),
    ("libaom-av1", "av1enc"),
];

#[derive(Clone, Default)]
pub struct Encoding {
    pub quality: Quality,
    pub request: Option<EncoderRequest>,
}

#[derive(Clone)]
pub struct EncoderRequest {
    /// The installed encoders that match the request, all for one codec.
    pub encoders: Vec<Encoder>,
    /// The codec or the element that was asked for.
    name: String,
    settings: String,
}

impl EncoderRequest {
    /// Parses a codec or element name, followed by any properties as `name=value`.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (name, settings) = text.split_once([' ', '\t', ',']).unwrap_or((text, ""));
        let name = name.to_lowercase().replace('.', "");
        let name = ALIASES
            .iter()
            .find(|(alias, _)| *alias == name)
            .map_or(&*name, |alias| alias.1);

        let matches_name =
            |encoder: &&Encoder| [encoder.element, encoder.codec.name].contains(&name);
        let mut encoders = Vec::from_iter(ENCODERS.iter().filter(matches_name).copied());
        if encoders.is_empty() {
            encoders.push(find_unknown(name)?);
        }
        let first = encoders[0];
        encoders.retain(|encoder| encoder.factory().is_some());
        ensure!(
            !encoders.is_empty(),
            "{} is not installed",
            packages::with_package(first.element)
        );
        if !settings.is_empty() {
            // Properties are specific to one element, so no other encoder can be used instead.
            encoders.truncate(1);
            apply(&pipeline::make(encoders[0].element)?, settings)?;
        }
        Ok(Self {
            encoders,
            name: name.into(),
            settings: settings.into(),
        })
    }

    pub fn follows_quality(&self) -> bool {
        self.encoders[0].levels.is_some()
    }
}

impl fmt::Display for EncoderRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)?;
        split(&self.settings).try_for_each(|setting| write!(formatter, " {setting}"))
    }
}

fn find_unknown(name: &str) -> Result<Encoder> {
    let mut codecs = Vec::from_iter(ENCODERS.iter().map(|encoder| encoder.codec.name));
    codecs.sort_unstable();
    codecs.dedup();
    let codecs = codecs.join(", ");
    let kind = gst::ElementFactoryType::VIDEO_ENCODER;
    let Some(factory) = gst::ElementFactory::find(name).filter(|factory| factory.has_type(kind))
    else {
        bail!("it is neither an installed video encoder of GStreamer nor one of {codecs}");
    };
    let output = encoders::template_caps(&factory, gst::PadDirection::Src);
    let codec =
        encoders::codec_of(&output).with_context(|| format!("it makes none of {codecs}"))?;
    Ok(Encoder::unknown(
        glib::Quark::from_str(name).as_str(),
        codec,
    ))
}

impl Encoding {
    /// Creates the encoder. `extras` are properties that this stream needs; the user's own override
    /// them.
    pub fn make(&self, encoder: &Encoder, extras: &str) -> Result<gst::Element> {
        let element = pipeline::make(encoder.element)?;
        let level = encoder
            .levels
            .map_or(0, |levels| self.quality.level(levels));
        let threads = available_parallelism().map_or(1, |cores| cores.get().min(16));
        let own = self
            .request
            .as_ref()
            .map_or("", |request| &request.settings);
        let mut names = split(own).filter_map(|setting| Some(setting.split_once('=')?.0));
        let has_bit_rate =
            names.any(|name| ["bitrate", "target-bitrate"].contains(&&*name.to_lowercase()));
        let quality = if has_bit_rate { "" } else { encoder.quality };
        let usual = [quality, encoder.settings]
            .join(" ")
            .replace("{level}", &level.to_string())
            .replace("{threads}", &threads.to_string());
        apply(&element, &[&usual, extras, own].join(" "))?;
        Ok(element)
    }
}

fn split(settings: &str) -> impl Iterator<Item = &str> {
    settings
        .split_whitespace()
        .map(|setting| setting.trim_matches(','))
}

fn apply(element: &gst::Element, settings: &str) -> Result<()> {
    let encoder = element
        .factory()
        .map(|factory| factory.name())
        .unwrap_or_default();
    for setting in split(settings) {
        let (name, text) = setting
            .split_once('=')
            .with_context(|| format!("write {setting:?} as name=value"))?;
        let spec = element
            .find_property(&name.to_lowercase())
            .filter(|spec| spec.flags().contains(glib::ParamFlags::WRITABLE))
            .with_context(|| format!("{encoder} has no property {name}"))?;
        // `option-string` of x264 and x265 is a list, so each value is appended to it.
        let before = (name == "option-string").then(|| element.property::<Option<String>>(name));
        let value = match before.flatten().filter(|before| !before.is_empty()) {
            Some(before) => Some(format!("{before}:{text}").to_value()),
            None => glib::Value::deserialize_with_pspec(text, &spec).ok(),
        };
        let value = value
            .filter(|value| spec.value_is_valid(value))
            .with_context(|| format!("{encoder} does not take {text:?} for {name}"))?;
        element.set_property_from_value(spec.name(), &value);
    }
    Ok(())
}
