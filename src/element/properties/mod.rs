//! Turns the table of properties into GObject's specs, getters and setters.

mod table;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use glib::prelude::*;
use gst::prelude::*;

pub use table::PROPERTIES;

use crate::effects::{self, Mode};

pub struct Settings {
    pub effect: effects::Settings,
    pub adapter: Option<String>,
    pub zero_copy: bool,
    /// The properties that someone has set, to whatever value.
    assigned: BTreeSet<&'static str>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            effect: effects::Settings::default(),
            adapter: None,
            zero_copy: true,
            assigned: BTreeSet::new(),
        }
    }
}

type Place<T> = fn(&mut Settings) -> &mut T;

/// A property's type and range, and where its value is kept.
enum Field {
    Mode(Place<Mode>),
    Real(RangeInclusive<f64>, Place<f64>),
    Whole(RangeInclusive<u32>, Place<u32>),
    Switch(Place<bool>),
    /// Read once, when the element starts.
    StartupText(Place<Option<String>>),
    Stats,
}

pub struct Property {
    name: &'static str,
    nick: &'static str,
    blurb: &'static str,
    /// Those that use it; empty if it does not depend on the mode.
    modes: &'static [Mode],
    field: Field,
}

/// A complaint about the properties that were set but do nothing in the current mode.
pub fn ignored(settings: &Settings) -> Option<String> {
    let mode = settings.effect.mode;
    let names: Vec<&str> = (PROPERTIES.iter())
        .filter(|property| !property.modes.is_empty() && !property.modes.contains(&mode))
        .map(|property| property.name)
        .filter(|name| settings.assigned.contains(name))
        .collect();
    (!names.is_empty()).then(|| format!("mode={} ignores {}.", nick(mode), names.join(", ")))
}

fn nick(mode: Mode) -> String {
    let value = mode.to_value();
    let (_, entry) = glib::EnumValue::from_value(&value).expect("Mode is a GEnum");
    entry.nick().to_owned()
}

impl Property {
    /// GObject numbers properties from 1, in the order they were installed.
    pub fn with_id(id: usize) -> &'static Self {
        &PROPERTIES[id - 1]
    }

    pub fn spec(&self) -> glib::ParamSpec {
        let (name, defaults) = (self.name, &mut Settings::default());
        let modes: Vec<String> = self.modes.iter().copied().map(nick).collect();
        let blurb = match modes.as_slice() {
            [] => self.blurb.to_owned(),
            modes => format!("{} (modes: {})", self.blurb, modes.join(", ")),
        };
        macro_rules! described {
            ($builder:expr) => {
                $builder.nick(self.nick).blurb(&blurb).build()
            };
        }
        macro_rules! number {
            ($spec:ty, $range:expr, $place:expr) => {
                described!(
                    <$spec>::builder(name)
                        .minimum(*$range.start())
                        .maximum(*$range.end())
                        .default_value(*$place(defaults))
                        .mutable_playing()
                )
            };
        }
        match &self.field {
            Field::Mode(place) => described!(
                glib::ParamSpecEnum::builder_with_default(name, *place(defaults)).mutable_playing()
            ),
            Field::Real(range, place) => number!(glib::ParamSpecDouble, range, place),
            Field::Whole(range, place) => number!(glib::ParamSpecUInt, range, place),
            Field::Switch(place) => described!(
                (glib::ParamSpecBoolean::builder(name).default_value(*place(defaults)))
                    .mutable_playing()
            ),
            Field::StartupText(_) => {
                described!(glib::ParamSpecString::builder(name).mutable_ready())
            }
            Field::Stats => {
                described!(glib::ParamSpecBoxed::builder::<gst::Structure>(name).read_only())
            }
        }
    }

    pub fn set(&self, settings: &mut Settings, value: &glib::Value) {
        const CHECKED: &str = "GObject checks the type";
        settings.assigned.insert(self.name);
        match self.field {
            Field::Mode(place) => *place(settings) = value.get().expect(CHECKED),
            Field::Real(_, place) => *place(settings) = value.get().expect(CHECKED),
            Field::Whole(_, place) => *place(settings) = value.get().expect(CHECKED),
            Field::Switch(place) => *place(settings) = value.get().expect(CHECKED),
            Field::StartupText(place) => *place(settings) = value.get().expect(CHECKED),
            Field::Stats => unreachable!("GObject does not set read-only properties"),
        }
    }

    pub fn get(&self, settings: &mut Settings, stats: impl Fn() -> gst::Structure) -> glib::Value {
        match self.field {
            Field::Mode(place) => place(settings).to_value(),
            Field::Real(_, place) => place(settings).to_value(),
            Field::Whole(_, place) => place(settings).to_value(),
            Field::Switch(place) => place(settings).to_value(),
            Field::StartupText(place) => place(settings).to_value(),
            Field::Stats => stats().to_value(),
        }
    }
}
