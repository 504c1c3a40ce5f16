//! Parses the values of flags.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// X, Y, width and height, in the frame as it is displayed.
pub type Region = [i32; 4];

pub fn describe<T: Display>(range: &RangeInclusive<T>) -> String {
    format!("{} to {}", range.start(), range.end())
}

/// A comma may stand for the decimal point, unless it could also mark thousands.
pub fn number<T>(text: &str, range: &RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let text = text.trim();
    if text
        .split_once(',')
        .is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3)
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
    (text.replace(',', ".").parse().ok())
        .filter(|number| range.contains(number))
        .ok_or_else(|| format!("it is not a {kind} from {}", describe(range)))
}

pub fn color(text: &str) -> Result<u32, String> {
    const OPAQUE: u32 = 0xff00_0000;
    let text = text.trim().to_lowercase();
    let digits = (text.strip_prefix('#').or(text.strip_prefix("0x"))).unwrap_or(&text);
    let value = |digits: &str| {
        let is_plain = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        u32::from_str_radix(digits, 16).ok().filter(|_| is_plain)
    };
    let color = match digits.len() {
        3 if text.starts_with('#') => value(&String::from_iter(
            digits.chars().flat_map(|digit| [digit; 2]),
        ))
        .map(|rgb| rgb | OPAQUE),
        6 => value(digits).map(|rgb| rgb | OPAQUE),
        8 if text.starts_with("0x") => value(digits),
        8 => return Err("the opacity could be first or last; write 0xAARRGGBB".into()),
        _ => (digits == "0").then_some(0),
    };
    color.ok_or_else(|| "write '#rrggbb', or 0xAARRGGBB to give an opacity".into())
}

pub fn region(text: &str) -> Result<Region, String> {
    let parts = text.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';'));
    let numbers: Result<Vec<i32>, _> = parts
        .filter(|part| !part.is_empty())
        .map(str::parse)
        .collect();
    match numbers.as_deref() {
        Ok(&[x, y, width, height]) if width > 0 && height > 0 => Ok([x, y, width, height]),
        Ok([_, _, _, _]) => Err("the width and the height must be positive".into()),
        _ => {
            Err("write four whole numbers: left, top, width and height, as in 40,40,100,80".into())
        }
    }
}
