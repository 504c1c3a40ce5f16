//! The built-in presets, and what loading any preset does to the settings.

use std::cmp::Ordering;

use gst::prelude::*;

use super::{PROPERTIES, Property, Scope, Settings};
use crate::effects;

pub struct Preset {
    pub name: &'static str,
    pub comment: &'static str,
    /// Properties and their values, as `gst-launch-1.0` takes them.
    values: &'static str,
    /// The strengths among them that the element may raise, separated by spaces.
    pub automatic: &'static str,
}

pub static BUILT_IN: &[Preset] = &[
    Preset {
        name: "anonymize",
        comment: "A coarse mosaic, with larger blocks for a larger face or box",
        values: "mode=pixelate block-size=64",
        automatic: "block-size",
    },
    Preset {
        name: "background-blur",
        comment: "Blurs everything but the regions or the white part of a mask",
        values: "mode=gaussian sigma=16 isolate=true invert-regions=true",
        automatic: "sigma",
    },
    Preset {
        name: "pencil-sketch",
        comment: "Grey strokes on white paper",
        values: "mode=sobel pre-blur=1 gain=2.5 edge-color=0xff303030 background-color=0xffffffff",
        automatic: "",
    },
    Preset {
        name: "smooth-skin",
        comment: "Evens out skin and camera noise, and keeps edges",
        values: "mode=bilateral sigma=3 range-sigma=0.05",
        automatic: "",
    },
    Preset {
        name: "tilt-shift",
        comment: "A sharp band across the frame, which makes a scene look like a model",
        values: "mode=gaussian sigma=8 graded=true invert-regions=true \
                 regions=<<0,500,1000000,160>> feather=400 reference-height=1080",
        automatic: "",
    },
];

impl Preset {
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim().to_lowercase().replace([' ', '_'], "-");
        BUILT_IN.iter().find(|preset| preset.name == name)
    }

    pub fn values(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.values
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
    }
}

/// A preset holds what decides the pixels, and nothing that depends on the machine.
fn saved_properties() -> impl Iterator<Item = &'static Property> {
    (PROPERTIES.iter())
        .filter(|property| matches!(property.scope, Scope::AnyMode | Scope::Modes(_)))
}

pub fn property_names() -> impl Iterator<Item = &'static str> {
    saved_properties().map(|property| property.name)
}

impl Settings {
    pub fn is_untouched(&self) -> bool {
        self.assigned.is_empty()
    }

    /// The strengths that nobody has given, separated by spaces.
    pub fn automatic_strengths(&self) -> String {
        let mut strengths = effects::strengths();
        strengths.retain(|_, strength| strength.is_automatic && !self.is_given(strength.property));
        Vec::from_iter(strengths.values().map(|strength| strength.property)).join(" ")
    }

    /// Takes the properties that are set in `preset`, and undoes the preset before it: a region that
    /// it left would keep the new effect from part of the frame. The `automatic` strengths do not
    /// count as given.
    pub fn load(&mut self, preset: &mut Self, automatic: &str) {
        self.in_preset = preset.assigned.clone();
        for name in automatic.split_whitespace() {
            self.in_preset.remove(name);
        }
        for property in saved_properties() {
            let name = property.name;
            let [current, new] =
                [&mut *self, preset].map(|from| property.get(from).expect("it is a setting"));
            let by_hand = self
                .assigned
                .contains(name)
                .then_some(current)
                .or(self.replaced.remove(name));
            match by_hand {
                Some(own)
                    if !preset.assigned.contains(name)
                        || own.compare(&new) == Some(Ordering::Equal) =>
                {
                    property.set(self, &own);
                }
                _ => {
                    property.set(self, &new);
                    self.assigned.remove(name);
                    self.replaced.extend(by_hand.map(|own| (name, own)));
                }
            }
        }
    }
}
