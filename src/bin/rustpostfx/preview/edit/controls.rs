//! Changes the mode and the strength of one running effect.

use std::mem;

use anyhow::Result;
use gst::prelude::*;
use gstrustpostfx::{Strength, strengths};

use crate::effect::properties::{self, PropertyValue};
use crate::effect::{Effect, Stage, Stats};

/// Each may hold a copy of all tracks.
const MAX_UNDOS: usize = 32;
const STEP: f64 = 1.25;
/// The smallest nonzero value: a step up from 0 gives it, and a step down past it gives 0.
const SMALLEST: f64 = 0.1;

pub struct Controls {
    /// As the user has changed it so far.
    pub effect: Effect,
    stage: Stage,
    /// A strength that the present mode's limit has lowered, to be restored for the next mode.
    lowered: Option<(&'static str, f64)>,
    /// The effect before each change of its boxes, the latest last.
    history: Vec<Effect>,
}

impl Controls {
    pub fn new(effect: Effect, stage: Stage) -> Self {
        Self {
            effect,
            stage,
            lowered: None,
            history: Vec::new(),
        }
    }

    pub fn stats(&self) -> Stats {
        Stats::of(&self.stage.element)
    }

    /// Filters the effect's present boxes, from the next frame on.
    pub fn apply_boxes(&self) {
        self.stage.set_boxes(&self.effect);
    }

    pub fn remember_boxes(&mut self) {
        if self.history.len() == MAX_UNDOS {
            self.history.remove(0);
        }
        self.history.push(self.effect.clone());
    }

    /// Returns whether there was a change to undo.
    pub fn undo_boxes(&mut self) -> bool {
        let Some(before) = self.history.pop() else {
            return false;
        };
        self.effect = Effect {
            properties: mem::take(&mut self.effect.properties),
            // The box file may have been saved again since.
            box_path: None,
            anchors: Vec::new(),
            ..before
        };
        self.apply_boxes();
        true
    }

    /// Its nick.
    pub fn mode(&self) -> String {
        properties::nick_of(&self.stage.element, "mode")
    }

    fn spec(&self, name: &str) -> glib::ParamSpec {
        let spec = self.stage.element.find_property(name);
        spec.expect("it is a property")
    }

    pub fn is_inverted(&self) -> bool {
        self.stage.element.property("invert-regions")
    }

    /// Whether the property does anything in the present mode.
    pub fn uses(&self, name: &str) -> bool {
        properties::is_used_by(&self.spec(name), &self.mode())
    }

    fn strength(&self) -> Option<Strength> {
        strengths().remove(&self.mode())
    }

    /// The name of the mode's strength, if a flag or a key has set it. Otherwise the element may choose one.
    pub fn given_strength(&self) -> Option<&'static str> {
        let name = self.strength()?.property;
        self.effect.properties.contains_key(name).then_some(name)
    }

    /// The name of the mode's strength, and the value in use.
    pub fn strength_in_use(&self) -> Option<(&'static str, f64)> {
        let name = self.strength()?.property;
        Some((name, self.stats().strength().unwrap_or(self.number(name))))
    }

    /// Reads a property of any numeric type.
    fn number(&self, name: &str) -> f64 {
        let value = self.stage.element.property_value(name).transform::<f64>();
        value.map_or(0.0, |value| value.get().unwrap_or(0.0))
    }

    fn set(&mut self, name: &'static str, value: PropertyValue) -> Result<()> {
        self.effect.properties.insert(name, value);
        self.effect.configure(&self.stage.element)
    }

    pub fn switch_mode(&mut self, distance: isize) -> Result<()> {
        let class = glib::EnumClass::with_type(self.spec("mode").value_type());
        let class = class.expect("the mode is an enum");
        let modes = properties::choices(&class);
        let index = modes.iter().position(|mode| mode.nick() == self.mode());
        let index = (index.unwrap_or(0) as isize + distance).rem_euclid(modes.len() as isize);
        let mode = modes[index as usize].nick();
        let lowered_before = self.lowered.take();
        if let Some(strength) = strengths().get(mode)
            && let Some(limit) = strength.limit
            && self.number(strength.property) > limit
        {
            self.lowered = Some((strength.property, self.number(strength.property)));
            self.set(strength.property, PropertyValue::Number(limit))?;
        }
        self.set("mode", PropertyValue::Choice(mode.into()))?;
        // The old mode would have stopped the stream at this value.
        match lowered_before {
            Some((name, value)) => self.set(name, PropertyValue::Number(value)),
            None => Ok(()),
        }
    }

    pub fn change_strength(&mut self, is_stronger: bool) -> Result<()> {
        let Some((name, old)) = self.strength_in_use() else {
            return Ok(());
        };
        self.lowered = None;
        // A lower threshold draws more edges, so it counts as stronger.
        let is_up = is_stronger != (name == "threshold");
        let spec = self.spec(name);
        if let Some(spec) = spec.downcast_ref::<glib::ParamSpecDouble>() {
            let limit = self.strength().and_then(|strength| strength.limit);
            let new = step(old, is_up).clamp(spec.minimum(), limit.unwrap_or(spec.maximum()));
            self.set(name, PropertyValue::Number(new))?;
        } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
            let new = if is_up {
                (old * STEP).ceil()
            } else {
                old / STEP
            };
            let new = (new as u32).clamp(spec.minimum(), spec.maximum());
            self.set(name, PropertyValue::Whole(new))?;
        }
        Ok(())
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
