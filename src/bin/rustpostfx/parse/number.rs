//! Numbers as people type them.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

pub fn describe<T: Display>(range: &RangeInclusive<T>) -> String {
    format!("{} to {}", range.start(), range.end())
}

/// A comma may stand for the decimal point, unless it could also mark thousands.
pub fn parse<T>(text: &str, range: &RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let text = text.trim();
    if let Some((whole, rest)) = text.split_once(',')
        && whole != "0"
        && rest.len() == 3
    {
        return Err(
            "the comma could mark thousands or decimals; leave it out, or write a point".into(),
        );
    }
    let takes_fractions = "0.5".parse::<T>().is_ok();
    let kind = if takes_fractions {
        "number"
    } else {
        "whole number"
    };
    match text.replace(',', ".").parse() {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => Err(format!("it is not a {kind} from {}", describe(range))),
    }
}
