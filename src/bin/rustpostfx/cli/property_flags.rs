//! A flag for each of the element's properties.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::builder::{BoolishValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args, Command};

use crate::effect::properties::{self, Properties, PropertyValue};
use crate::parse::{color, number};

pub const EFFECT_HEADING: &str = "Effect";

/// Each effect has its own.
pub type PixelFlags = PropertyFlags<true>;
/// All effects share them.
pub type ProcessorFlags = PropertyFlags<false>;

/// These flags are made at run time, so clap cannot derive them.
pub struct PropertyFlags<const DECIDES_PIXELS: bool> {
    pub given: Properties,
}

impl<const DECIDES_PIXELS: bool> PropertyFlags<DECIDES_PIXELS> {
    fn specs() -> Vec<glib::ParamSpec> {
        let mut specs = properties::specs();
        specs.retain(|spec| properties::decides_pixels(spec) == DECIDES_PIXELS);
        specs
    }
}

impl<const DECIDES_PIXELS: bool> Args for PropertyFlags<DECIDES_PIXELS> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::specs().iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const DECIDES_PIXELS: bool> clap::FromArgMatches for PropertyFlags<DECIDES_PIXELS> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Properties::new();
        for spec in Self::specs() {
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
        Ok(Self { given })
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
        EFFECT_HEADING
    } else {
        "Processor"
    };
    let flag = Arg::new(name).long(name).help_heading(heading);

    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecEnum>() {
        let class = spec.enum_class();
        let choices = properties::choices(&class)
            .into_iter()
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
            let blurb = blurb.replace("0xAARRGGBB", "0xAARRGGBB or #rrggbb");
            flag.value_name("COLOR")
                .help(format!("{blurb} [default: {default:#010x}]"))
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
