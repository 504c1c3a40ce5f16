//! The keys of the preview window, the effect that they change, and the flags that give the same.

use std::collections::BTreeSet;
use std::io::{self, Write};

use detect::SELFIE_SEGMENTER;
use frame::time::{SECOND, Time};
use gst::prelude::*;
use gstrustpostfx::{Strength, strengths};

use crate::effect::boxes::Region;
use crate::effect::properties::PropertyValue;
use crate::effect::{Effect, FilterBin, Stats};

pub const KEYS: &str = "\
In the window:
  Left, Right  Switch the mode      Space        Pause
  Up, Down     Change its strength  J, L         Go 5 s back or on
  Drag         Add a box            Comma, dot   Go a frame back or on
  Backspace    Remove the last box  Home         Go to the start
  Q            Quit";

const STEP: f64 = 1.25;
/// The smallest nonzero value: a step up from 0 gives it, and a step down past it gives 0.
const SMALLEST: f64 = 0.1;

/// What a key does.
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

/// The running effect, as the user has changed it so far.
pub struct Controls {
    filter: FilterBin,
    /// As the flags gave it, but with the current regions.
    pub effect: Effect,
    face_flags: Vec<String>,
    /// The properties that a flag or a key has set. The element may choose another strength itself.
    given: BTreeSet<&'static str>,
}

impl Controls {
    pub fn new(filter: FilterBin, effect: Effect, face_flags: Vec<String>) -> Self {
        Self {
            given: effect.properties.keys().copied().collect(),
            filter,
            effect,
            face_flags,
        }
    }

    pub fn stats(&self) -> Stats {
        Stats::of(&self.filter.element)
    }

    /// Shows the regions from the next frame on, with one that is still being `dragged`.
    pub fn show_regions(&self, dragged: Option<Region>) {
        let regions = self.effect.regions.iter().copied().chain(dragged);
        self.filter.set_regions(regions.collect());
    }

    /// The nick of the mode that lies `distance` after the current one.
    fn mode_at(&self, distance: isize) -> String {
        let value = self.filter.element.property_value("mode");
        let (class, current) = glib::EnumValue::from_value(&value).expect("the mode is an enum");
        let modes = class.values();
        let index = modes.iter().position(|mode| mode == current).unwrap_or(0);
        let index = (index as isize + distance).rem_euclid(modes.len() as isize);
        modes[index as usize].nick().into()
    }

    fn strength(&self) -> Option<Strength> {
        strengths().remove(&self.mode_at(0))
    }

    /// Reads a property of any numeric type.
    fn number(&self, name: &str) -> f64 {
        let value = self.filter.element.property_value(name).transform::<f64>();
        value.map_or(0.0, |value| value.get().unwrap_or(0.0))
    }

    pub fn switch_mode(&mut self, distance: isize) {
        let mode = self.mode_at(distance);
        if let Some(strength) = strengths().get(&mode)
            && let Some(limit) = strength.limit
            && self.number(strength.property) > limit
        {
            self.filter.element.set_property(strength.property, limit);
            self.given.insert(strength.property);
        }
        self.filter.element.set_property_from_str("mode", &mode);
    }

    pub fn change_strength(&mut self, is_stronger: bool) {
        let Some(strength) = self.strength() else {
            return;
        };
        let name = strength.property;
        // A step starts from the strength that the element has chosen.
        let old = self.stats().strength().unwrap_or(self.number(name));
        // A lower threshold draws more edges, so it counts as stronger.
        let is_up = is_stronger != (name == "threshold");
        let element = &self.filter.element;
        let spec = element.find_property(name).expect("it is a property");
        if let Some(spec) = spec.downcast_ref::<glib::ParamSpecDouble>() {
            let limit = strength.limit.unwrap_or(spec.maximum());
            element.set_property(name, step(old, is_up).clamp(spec.minimum(), limit));
        } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
            let new = if is_up {
                (old * STEP).ceil()
            } else {
                old / STEP
            };
            element.set_property(name, (new as u32).clamp(spec.minimum(), spec.maximum()));
        }
        self.given.insert(name);
    }

    /// The property that is the current mode's strength, if a flag or a key has set it.
    pub fn given_strength(&self) -> Option<&'static str> {
        let name = self.strength()?.property;
        self.given.contains(name).then_some(name)
    }

    /// The flags for the current mode and its given strength.
    pub fn mode_flags(&self) -> String {
        let mode = self.mode_at(0);
        match self.given_strength() {
            Some(name) => format!("--mode {mode} --{name} {}", self.number(name)),
            None => format!("--mode {mode}"),
        }
    }

    /// The flags with which `filter` and `batch` give the current effect.
    pub fn all_flags(&self) -> String {
        let effect = &self.effect;
        let mut flags = vec![self.mode_flags()];
        let strengths = strengths();
        for (&name, value) in &effect.properties {
            if name != "mode" && strengths.values().all(|each| each.property != name) {
                flags.push(flag(name, value));
            }
        }
        for region in &effect.regions {
            flags.push(format!("--region {region}"));
        }
        for anchor in &effect.anchors {
            flags.push(format!("--follow {anchor}"));
        }
        let mut person_model = effect.person_model.clone();
        if person_model
            .take_if(|path| *path == SELFIE_SEGMENTER.path())
            .is_some()
        {
            flags.push("--blur-background".into());
        }
        for (name, path) in [
            ("boxes", &effect.box_path),
            ("mask", &effect.mask_path),
            ("person-model", &person_model),
        ] {
            if let Some(path) = path {
                flags.push(format!("--{name} {}", glib::shell_quote(path).display()));
            }
        }
        flags.extend_from_slice(&self.face_flags);
        flags.join(" ")
    }
}

/// The next value up or down, with two decimals.
fn step(old: f64, is_up: bool) -> f64 {
    let new = if is_up {
        (old * STEP).max(SMALLEST)
    } else {
        old / STEP
    };
    if new < SMALLEST {
        return 0.0;
    }
    (new * 100.0).round() / 100.0
}

fn flag(name: &str, value: &PropertyValue) -> String {
    match value {
        PropertyValue::Color(color) => format!("--{name} {color:#010x}"),
        PropertyValue::Switch(true) => format!("--{name}"),
        PropertyValue::Text(text) => format!("--{name}={}", glib::shell_quote(text).display()),
        _ => format!("--{name}={value}"),
    }
}

pub fn print_line(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
