//! The keyboard controls of the preview window, and the settings that they print.

use std::collections::BTreeSet;
use std::io;
use std::io::Write;

use frame::time::{SECOND, Time};
use gst::prelude::*;
use gstrustpostfx::strength_limit;

use crate::effect::boxes::Region;
use crate::effect::{Effect, Stats};
use crate::pipeline::number_property;

pub const HELP: &str = "\
In the window:
  Left, Right  Switch the mode      Space        Pause
  Up, Down     Change its strength  J, L         Go 5 s back or on
  Drag         Add a box            Comma, dot   Go a frame back or on
  Backspace    Remove the last box  Home         Go to the start
  Q            Quit";

const STEP: f64 = 1.25;
/// The smallest nonzero value: a step up from 0 gives it, and a step down past it gives 0.
const SMALLEST: f64 = 0.1;

pub enum Action {
    SwitchMode(isize),
    Stronger,
    Weaker,
    Pause,
    Seek(Time),
    StepFrames(i64),
    RemoveRegion,
    Quit,
}

impl Action {
    /// `key` is an X11 keysym name, as GStreamer's video sinks report it.
    pub fn for_key(key: &str) -> Option<Self> {
        Some(match key.to_lowercase().as_str() {
            "right" | "m" => Self::SwitchMode(1),
            "left" => Self::SwitchMode(-1),
            "up" | "plus" | "equal" | "kp_add" | "+" | "=" => Self::Stronger,
            "down" | "minus" | "kp_subtract" | "-" => Self::Weaker,
            "space" | " " => Self::Pause,
            "l" | "next" | "page_down" => Self::Seek(5 * SECOND),
            "j" | "prior" | "page_up" => Self::Seek(-5 * SECOND),
            "home" => Self::Seek(Time::MIN / 2),
            "period" | "." => Self::StepFrames(1),
            "comma" | "," => Self::StepFrames(-1),
            "backspace" | "delete" => Self::RemoveRegion,
            "q" | "escape" => Self::Quit,
            _ => return None,
        })
    }
}

/// Returns the strength that it had to lower, if any.
pub fn switch_mode(filter: &gst::Element, step: isize) -> Option<&'static str> {
    let (modes, index) = modes(filter);
    let index = (index as isize + step).rem_euclid(modes.len() as isize);
    let mode = &modes[index as usize];
    let exceeded =
        strength_limit(mode).filter(|&(name, limit)| filter.property::<f64>(name) > limit);
    if let Some((name, limit)) = exceeded {
        filter.set_property(name, limit);
    }
    filter.set_property_from_str("mode", mode);
    exceeded.map(|(name, _)| name)
}

/// Returns the strength that it has set, if the mode has one.
pub fn change_strength(filter: &gst::Element, is_stronger: bool) -> Option<&'static str> {
    let (modes, index) = modes(filter);
    let name = strength_of(&modes[index])?;
    // A step starts from the strength that the element has chosen.
    if let Some(chosen) = Stats::of(filter).strength() {
        filter.set_property_from_str(name, &chosen.to_string());
    }
    // A lower threshold draws more edges, so it counts as stronger.
    let limit = strength_limit(&modes[index]).map_or(f64::INFINITY, |(_, limit)| limit);
    step(filter, name, is_stronger != (name == "threshold"), limit);
    Some(name)
}

/// The property that is a mode's strength.
fn strength_of(mode: &str) -> Option<&'static str> {
    Some(match mode {
        "none" | "fill" => return None,
        "gaussian" | "bilateral" => "sigma",
        "box" | "motion" | "zoom" | "disc" | "median" => "radius",
        "dual" => "iterations",
        "sobel" => "gain",
        "outline" | "canny" => "threshold",
        "sharpen" => "amount",
        "pixelate" => "block-size",
        _ => "spacing",
    })
}

/// Returns the nicks of all modes, and the index of the current one.
fn modes(filter: &gst::Element) -> (Vec<String>, usize) {
    let value = filter.property_value("mode");
    let (class, current) = glib::EnumValue::from_value(&value).expect("the mode is an enum");
    let index = class
        .values()
        .iter()
        .position(|mode| mode == current)
        .unwrap_or(0);
    (
        class
            .values()
            .iter()
            .map(|mode| mode.nick().into())
            .collect(),
        index,
    )
}

fn step(filter: &gst::Element, name: &str, is_up: bool, limit: f64) {
    let spec = filter.find_property(name).expect("it is a property");
    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecDouble>() {
        let old: f64 = filter.property(name);
        let new = if is_up {
            (old * STEP).max(SMALLEST)
        } else {
            old / STEP
        };
        let new = if new < SMALLEST {
            0.0
        } else {
            (new * 100.0).round() / 100.0
        };
        filter.set_property(name, new.clamp(spec.minimum(), spec.maximum().min(limit)));
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
        let old = f64::from(filter.property::<u32>(name));
        let new = if is_up {
            (old * STEP).ceil()
        } else {
            (old / STEP).floor()
        };
        filter.set_property(name, (new as u32).clamp(spec.minimum(), spec.maximum()));
    }
}

pub fn print_line(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// The current mode's strength, if it is among the `given` ones.
pub fn given_strength(filter: &gst::Element, given: &BTreeSet<&str>) -> Option<&'static str> {
    let (modes, index) = modes(filter);
    strength_of(&modes[index]).filter(|name| given.contains(name))
}

/// Formats the current mode as a flag, and its strength if that is among the `given` ones.
pub fn describe(filter: &gst::Element, given: &BTreeSet<&str>) -> String {
    let (modes, index) = modes(filter);
    let strength = given_strength(filter, given)
        .and_then(|name| Some(format!(" --{name} {}", number_property(filter, name)?)));
    format!("--mode {}{}", modes[index], strength.unwrap_or_default())
}

/// Formats the rest of the effect as flags that `filter` and `batch` accept.
pub fn other_flags(filter: &gst::Element, given: &Effect, regions: &[Region]) -> Vec<String> {
    let (modes, _) = modes(filter);
    let is_strength = |name| modes.iter().any(|mode| strength_of(mode) == Some(name));
    let mut flags = Vec::new();
    let others =
        (given.properties.iter()).filter(|(name, _)| *name != "mode" && !is_strength(*name));
    flags.extend(others.map(|(name, value)| match value.parse::<u32>() {
        Ok(color) if name.ends_with("-color") => format!("--{name} {color:#010x}"),
        _ if value == "true" => format!("--{name}"),
        _ if value.contains(|c: char| !c.is_ascii_alphanumeric() && c != '.') => {
            format!("--{name}={}", glib::shell_quote(value).display())
        }
        _ => format!("--{name}={value}"),
    }));
    flags.extend(regions.iter().map(|region| format!("--region {region}")));
    for (name, path) in [("boxes", &given.box_path), ("mask", &given.mask_path)] {
        flags.extend(
            path.iter()
                .map(|path| format!("--{name} {}", glib::shell_quote(path).display())),
        );
    }
    flags
}
