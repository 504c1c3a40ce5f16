//! The keyboard controls of the preview window.

use gst::prelude::*;

pub const HELP: &str =
    "Keys in the window: Left and Right switch the mode, Up and Down its strength, Q quits.";

const STEP: f64 = 1.25;
/// The smallest nonzero value: a step up from 0 gives it, and a step down past it gives 0.
const SMALLEST: f64 = 0.1;

#[derive(Clone, Copy)]
pub enum Action {
    SwitchMode(isize),
    Stronger,
    Weaker,
    Quit,
}

impl Action {
    /// `key` is an X11 keysym name, as GStreamer's video sinks report it.
    pub fn for_key(key: &str) -> Option<Self> {
        Some(match key.to_lowercase().as_str() {
            "right" | "m" | "space" => Self::SwitchMode(1),
            "left" => Self::SwitchMode(-1),
            "up" | "plus" | "equal" | "kp_add" | "+" | "=" => Self::Stronger,
            "down" | "minus" | "kp_subtract" | "-" => Self::Weaker,
            "q" | "escape" => Self::Quit,
            _ => return None,
        })
    }

    pub fn apply(self, filter: &gst::Element) {
        let (modes, index) = modes(filter);
        match (self, strength_of(&modes[index])) {
            (Self::SwitchMode(step), _) => {
                let index = (index as isize + step).rem_euclid(modes.len() as isize);
                filter.set_property_from_str("mode", &modes[index as usize]);
            }
            // A lower threshold draws more edges, so it counts as stronger.
            (Self::Stronger, Some(name)) => step(filter, name, name != "threshold"),
            (Self::Weaker, Some(name)) => step(filter, name, name == "threshold"),
            _ => {}
        }
    }
}

/// The property that is a mode's strength.
fn strength_of(mode: &str) -> Option<&'static str> {
    Some(match mode {
        "none" | "fill" => return None,
        "gaussian" => "sigma",
        "box" => "radius",
        "dual" => "iterations",
        "sobel" => "gain",
        "outline" => "threshold",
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

fn step(filter: &gst::Element, name: &str, is_up: bool) {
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
        filter.set_property(name, new.clamp(spec.minimum(), spec.maximum()));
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

/// Formats the current mode and strength as flags that `batch` accepts.
pub fn describe(filter: &gst::Element) -> String {
    let (modes, index) = modes(filter);
    let strength = strength_of(&modes[index]).and_then(|name| {
        let value: f64 = filter
            .property_value(name)
            .transform::<f64>()
            .ok()?
            .get()
            .ok()?;
        Some(format!(" --{name} {value}"))
    });
    format!("--mode {}{}", modes[index], strength.unwrap_or_default())
}
