//! Makes a flag of each of the element's properties.

use std::cmp::Ordering;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use gst::prelude::*;
use gstrustpostfx::strength_limit;

use super::settings::{ELEMENT, Effect};
use crate::effect::boxes::Region;
use crate::parse::{color, number};
use crate::pipeline;

const REGION: &str = "region";
const BOXES: &str = "boxes";
const MASK: &str = "mask";

fn properties() -> Vec<glib::ParamSpec> {
    let element = pipeline::make(ELEMENT).expect("the element is linked in");
    let is_wanted = |spec: &&glib::ParamSpec| {
        spec.owner_type() == element.type_()
            && spec.flags().contains(glib::ParamFlags::WRITABLE)
            // The command sends each frame's boxes as metas, and sets these properties itself.
            && !spec.name().starts_with("roi-")
            && !matches!(spec.name(), "regions" | "reference-height")
    };
    element
        .list_properties()
        .iter()
        .filter(is_wanted)
        .cloned()
        .collect()
}

fn flags() -> impl Iterator<Item = Arg> {
    let new = |name| Arg::new(name).long(name).help_heading("Where");
    let file = |name| (new(name).value_name("FILE")).value_parser(clap::value_parser!(PathBuf));
    let own = [
        (new(REGION).value_name("X,Y,W,H[@START-END]"))
            .help("A box to filter, in pixels or percentages of the frame as it is displayed, also as WxH+X+Y. May be repeated. With no boxes and no mask, the whole frame is filtered")
            .action(ArgAction::Append)
            .allow_hyphen_values(true)
            .value_parser(Region::parse),
        file(BOXES).help("Boxes that move: CSV with the columns time or frame, x, y, width, height and id, or a MOT Challenge file. For batch, also a folder with a file for each input"),
        file(MASK).help("An image, or a video as long as the input, that is white where the frame is to be filtered"),
    ];
    (own.into_iter()).chain(properties().into_iter().map(|spec| flag(&spec)))
}

fn flag(spec: &glib::ParamSpec) -> Arg {
    let (name, blurb) = (spec.name(), spec.blurb().unwrap_or_default());
    let is_effect_setting = spec.flags().contains(gst::PARAM_FLAG_CONTROLLABLE);
    let heading = if is_effect_setting {
        "Effect"
    } else {
        "Processor"
    };
    let flag = Arg::new(name).long(name).help_heading(heading);
    let with_default = |default: String| format!("{blurb} [default: {default}]");

    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecEnum>() {
        choice(flag, spec, with_default)
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecDouble>() {
        let range = spec.minimum()..=spec.maximum();
        number(
            flag.value_name("NUMBER"),
            blurb,
            range,
            spec.default_value(),
        )
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
        if name.ends_with("-color") {
            let default = spec.default_value();
            return (flag.value_name("COLOR"))
                .help(format!("{blurb} or #rrggbb [default: {default:#010x}]"))
                .value_parser(|text: &str| color::parse(text).map(|color| color.to_string()));
        }
        let range = spec.minimum()..=spec.maximum();
        number(flag.value_name("N"), blurb, range, spec.default_value())
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecBoolean>() {
        (flag
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"))
        .help(with_default(spec.default_value().to_string()))
        .value_parser(clap::builder::BoolishValueParser::new().map(|on| on.to_string()))
        .hide_possible_values(true)
    } else {
        flag.value_name("TEXT").help(blurb.to_owned())
    }
}

/// Whether `word` could have been meant as one of these flags, or as the value of one.
pub fn looks_like_flag_or_value(word: &str) -> bool {
    let word = word.trim().to_lowercase().replace('_', "-");
    let is_part_of_numbers =
        |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,;:+-px%@<>()[]".contains(c);
    let is_named = |flag: Arg| {
        flag.get_long() == word.split(' ').next()
            || (flag.get_possible_values().iter()).any(|value| value.matches(&word, true))
    };
    // Word processors turn hyphens into dashes.
    word.contains('=')
        || word.starts_with(['–', '—', '−'])
        || word.contains(|c: char| c.is_ascii_digit()) && word.chars().all(is_part_of_numbers)
        || color::parse(&word).is_ok()
        || flags().any(is_named)
}

fn number<T>(flag: Arg, blurb: &str, range: RangeInclusive<T>, default: T) -> Arg
where
    T: FromStr + PartialOrd + Display + Clone + Send + Sync + 'static,
{
    let limits = number::describe(&range);
    (flag.allow_negative_numbers(true))
        .help(format!("{blurb} [{limits}; default: {default}]"))
        .value_parser(move |text: &str| number::parse(text, &range).map(|n| n.to_string()))
}

fn choice(flag: Arg, spec: &glib::ParamSpecEnum, help: impl Fn(String) -> String) -> Arg {
    let class = spec.enum_class();
    let choices = (class.values().iter())
        .map(|value| PossibleValue::new(value.nick().to_owned()).help(value.name().to_owned()));
    let choices = PossibleValuesParser::new(choices);
    let default = class
        .value(spec.default_value_as_i32())
        .map(|value| value.nick().to_owned());
    (flag.value_name("NAME").ignore_case(true))
        .help(help(default.unwrap_or_default()))
        .value_parser(choices.map(|nick| nick.to_lowercase()))
}

impl Effect {
    /// The flags that decide the pixels, as `name=value`. One that repeats its default has no effect,
    /// unless it keeps the element from choosing a strength.
    pub fn pixel_settings(&self) -> anyhow::Result<Vec<String>> {
        let element = self.element()?;
        let mut settings = Vec::new();
        for spec in properties() {
            let name = spec.name();
            let is_default =
                element.property_value(name).compare(spec.default_value()) == Some(Ordering::Equal);
            let matters = spec.flags().contains(gst::PARAM_FLAG_CONTROLLABLE)
                && (!is_default || matches!(name, "sigma" | "radius" | "block-size"));
            let value = self.given(name).filter(|_| matters);
            settings.extend(value.map(|value| format!("{name}={value}")));
        }
        Ok(settings)
    }
}

impl clap::Args for Effect {
    fn augment_args(command: Command) -> Command {
        command.args(flags())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Effect {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |spec: &glib::ParamSpec| {
            let value = matches.try_get_one::<String>(spec.name()).ok()??;
            Some((spec.name(), value.clone()))
        };
        let effect = Self {
            properties: properties().iter().filter_map(given).collect(),
            regions: matches
                .get_many::<Region>(REGION)
                .unwrap_or_default()
                .copied()
                .collect(),
            box_path: matches.get_one(BOXES).cloned(),
            mask_path: matches.get_one(MASK).cloned(),
            ..Self::default()
        };
        if let Some((name, limit)) = strength_limit(effect.mode())
            && let Some(value) = effect
                .given(name)
                .filter(|value| value.parse().is_ok_and(|value: f64| value > limit))
        {
            let message = format!(
                "--{name} {value} is past the limit of {limit} for --mode {}.",
                effect.mode()
            );
            return Err(clap::Error::raw(
                clap::error::ErrorKind::ValueValidation,
                message,
            ));
        }
        Ok(effect)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
