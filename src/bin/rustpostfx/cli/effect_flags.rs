//! The flags of the effect: where it applies, and one for each of the element's properties.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use clap::builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args, Command};

use super::person_flags::PersonFlags;
use crate::effect::boxes::{Anchor, Region};
use crate::effect::properties::{Properties, PropertyValue};
use crate::effect::{Effect, properties};
use crate::parse::{color, number};
use crate::transcode;

const HEADING: &str = "Where";

/// What was typed. [`Self::open`] makes an [`Effect`] of it.
#[derive(Args)]
pub struct EffectFlags {
    /// A box to filter, in pixels or percentages of the frame as it is displayed, also as WxH+X+Y.
    /// May be repeated. With no boxes and no mask, the whole frame is filtered
    #[arg(long, value_name = "X,Y,W,H[@START-END]", help_heading = HEADING)]
    #[arg(allow_hyphen_values = true, value_parser = Region::parse)]
    region: Vec<Region>,

    /// Boxes that move: CSV with the columns time or frame, x, y, width, height and id, or a MOT
    /// Challenge file. For batch, also a folder with a file for each input
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    boxes: Option<PathBuf>,

    /// A box at one time, whose subject is covered before and after that time too. It suits rigid
    /// things, such as a number plate or a line of text. May be repeated
    #[arg(long, value_name = "X,Y,W,H@TIME", help_heading = HEADING)]
    #[arg(allow_hyphen_values = true, value_parser = Anchor::parse)]
    follow: Vec<Anchor>,

    /// An image, or a video as long as the input, that is white where the frame is to be filtered
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    mask: Option<PathBuf>,

    #[command(flatten)]
    person: PersonFlags,

    #[command(flatten)]
    properties: PropertyFlags,
}

impl EffectFlags {
    /// Opens the mask, or the model that makes one. The box file is left to the caller, since each input may have its own.
    pub fn open(self) -> Result<Effect> {
        let mut effect = Effect {
            properties: self.properties.0,
            regions: self.region,
            anchors: self.follow,
            box_path: self.boxes,
            mask: self.mask.as_deref().map(transcode::open_mask).transpose()?,
            mask_path: self.mask,
            ..Effect::default()
        };
        self.person.apply(&mut effect)?;
        Ok(effect)
    }
}

/// Whether `word` could have been meant as one of these flags, or as the value of one.
pub fn looks_like_flag_or_value(word: &str) -> bool {
    let word = word.trim().to_lowercase().replace('_', "-");
    let is_part_of_numbers =
        |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,;:+-px%@<>()[]".contains(c);
    let is_named = |flag: &Arg| {
        let values = flag.get_possible_values();
        flag.get_long() == word.split(' ').next()
            || values.iter().any(|value| value.matches(&word, true))
    };
    let flags = EffectFlags::augment_args(Command::default());
    // Word processors turn hyphens into dashes.
    word.contains('=')
        || word.starts_with(['–', '—', '−'])
        || word.contains(|c: char| c.is_ascii_digit()) && word.chars().all(is_part_of_numbers)
        || color::parse(&word).is_ok()
        || flags.get_arguments().any(is_named)
}

/// These flags are made at run time, so clap cannot derive them.
struct PropertyFlags(Properties);

impl Args for PropertyFlags {
    fn augment_args(command: Command) -> Command {
        command.args(properties::specs().iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for PropertyFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Properties::new();
        for spec in properties::specs() {
            if let Some(value) = matches.get_one::<PropertyValue>(spec.name()) {
                given.insert(spec.name(), value.clone());
            }
        }
        if let Some(PropertyValue::Choice(mode)) = given.get("mode")
            && let Some(strength) = gstrustpostfx::strengths().get(mode)
            && let Some(&PropertyValue::Number(value)) = given.get(strength.property)
            && let Some(limit) = strength.limit.filter(|&limit| value > limit)
        {
            let name = strength.property;
            let text = format!("--{name} {value} is past the limit of {limit} for --mode {mode}.");
            return Err(clap::Error::raw(ErrorKind::ValueValidation, text));
        }
        Ok(Self(given))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// A flag that parses to a [`PropertyValue`].
fn flag(spec: &glib::ParamSpec) -> Arg {
    let name = spec.name();
    let blurb = spec.blurb().unwrap_or_default();
    let heading = if properties::decides_pixels(spec) {
        "Effect"
    } else {
        "Processor"
    };
    let flag = Arg::new(name).long(name).help_heading(heading);

    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecEnum>() {
        let class = spec.enum_class();
        let choices = class
            .values()
            .iter()
            .map(|value| PossibleValue::new(value.nick().to_owned()).help(value.name().to_owned()));
        let choices = PossibleValuesParser::new(choices);
        let default = class.value(spec.default_value_as_i32());
        let default = default.map_or("", |value| value.nick());
        flag.value_name("NAME")
            .ignore_case(true)
            .help(format!("{blurb} [default: {default}]"))
            .value_parser(choices.map(|nick| PropertyValue::Choice(nick.to_lowercase())))
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecDouble>() {
        let range = spec.minimum()..=spec.maximum();
        let flag = flag.value_name("NUMBER");
        number_flag(
            flag,
            blurb,
            range,
            spec.default_value(),
            PropertyValue::Number,
        )
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
        let default = spec.default_value();
        if name.ends_with("-color") {
            flag.value_name("COLOR")
                .help(format!("{blurb} or #rrggbb [default: {default:#010x}]"))
                .value_parser(color::parse.map(PropertyValue::Color))
        } else {
            let range = spec.minimum()..=spec.maximum();
            number_flag(
                flag.value_name("N"),
                blurb,
                range,
                default,
                PropertyValue::Whole,
            )
        }
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecBoolean>() {
        flag.value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .help(format!("{blurb} [default: {}]", spec.default_value()))
            .value_parser(BoolishValueParser::new().map(PropertyValue::Switch))
            .hide_possible_values(true)
    } else {
        flag.value_name("TEXT")
            .help(blurb.to_owned())
            .value_parser(clap::builder::StringValueParser::new().map(PropertyValue::Text))
    }
}

fn number_flag<T>(
    flag: Arg,
    blurb: &str,
    range: RangeInclusive<T>,
    default: T,
    to_value: fn(T) -> PropertyValue,
) -> Arg
where
    T: FromStr + PartialOrd + Display + Clone + Send + Sync + 'static,
{
    let limits = number::describe(&range);
    flag.allow_negative_numbers(true)
        .help(format!("{blurb} [{limits}; default: {default}]"))
        .value_parser(move |text: &str| number::parse(text, &range).map(to_value))
}
