//! Turns the table of properties into GObject's specs, getters and setters.

mod region_list;
mod table;
pub mod warnings;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use glib::prelude::*;

pub use region_list::BadRegions;
pub use table::PROPERTIES;

use super::device::Backend;
use super::roi::Wanted;
use crate::effects::{self, Mode, RegionStyle, Shape};
use region_list::RegionList;

#[derive(Clone)]
pub struct Settings {
    pub effect: effects::Settings,
    pub regions: RegionList,
    pub style: RegionStyle,
    pub roi_type: Option<String>,
    pub roi_hold_ms: u32,
    pub backend: Backend,
    pub adapter: Option<String>,
    /// 0 for automatic.
    pub threads: u32,
    pub zero_copy: bool,
    pub disable_passthrough: bool,
    /// 0 for automatic.
    pub frames_in_flight: u32,
    /// The properties that someone has set, to whatever value.
    assigned: BTreeSet<&'static str>,
    /// Those that are NaN, which has no nearest end to be clamped to, and so stops the stream.
    pub not_numbers: BTreeSet<&'static str>,
}

impl Settings {
    pub fn wanted(&self) -> Option<Wanted> {
        self.roi_type.as_deref().and_then(Wanted::new)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            effect: effects::Settings::default(),
            regions: RegionList::default(),
            style: RegionStyle::default(),
            roi_type: None,
            roi_hold_ms: 200,
            backend: Backend::Auto,
            adapter: None,
            threads: 0,
            zero_copy: true,
            disable_passthrough: false,
            frames_in_flight: 0,
            assigned: BTreeSet::new(),
            not_numbers: BTreeSet::new(),
        }
    }
}

type Place<T> = fn(&mut Settings) -> &mut T;

/// A property's type and range, and where its value is kept.
enum Field {
    Mode(Place<Mode>),
    Shape(Place<Shape>),
    Backend(Place<Backend>),
    Real(RangeInclusive<f64>, Place<f64>),
    Whole(RangeInclusive<u32>, Place<u32>),
    Color(Place<u32>),
    Switch(Place<bool>),
    Text(Place<Option<String>>),
    Regions(Place<RegionList>),
    Stats,
}

/// What a property bears on, and with that when it may change.
#[derive(Clone, Copy)]
enum Scope {
    /// The picture, in any mode.
    AnyMode,
    /// The picture, in these modes only.
    Modes(&'static [Mode]),
    /// The way that the next frame takes.
    Transfer,
    /// The next start.
    Startup,
    ReadOnly,
}

impl Scope {
    fn excludes(self, mode: Mode) -> bool {
        matches!(self, Self::Modes(modes) if !modes.contains(&mode))
    }

    fn flags(self) -> glib::ParamFlags {
        let live = glib::ParamFlags::READWRITE | gst::PARAM_FLAG_MUTABLE_PLAYING;
        match self {
            Self::AnyMode | Self::Modes(_) => live | gst::PARAM_FLAG_CONTROLLABLE,
            Self::Transfer => live,
            Self::Startup => glib::ParamFlags::READWRITE | gst::PARAM_FLAG_MUTABLE_READY,
            Self::ReadOnly => glib::ParamFlags::READABLE,
        }
    }
}

pub struct Property {
    name: &'static str,
    nick: &'static str,
    blurb: &'static str,
    scope: Scope,
    field: Field,
}

pub fn nick(choice: impl ToValue) -> String {
    let value = choice.to_value();
    let (_, entry) = glib::EnumValue::from_value(&value).expect("it is a GEnum");
    entry.nick().to_owned()
}

impl Property {
    /// GObject numbers properties from 1, in the order they were installed.
    pub fn with_id(id: usize) -> &'static Self {
        &PROPERTIES[id - 1]
    }

    pub fn spec(&self) -> glib::ParamSpec {
        let (name, defaults) = (self.name, &mut Settings::default());
        let blurb = match self.scope {
            Scope::Modes(modes) => {
                let nicks: Vec<String> = modes.iter().copied().map(nick).collect();
                format!("{} (modes: {})", self.blurb, nicks.join(", "))
            }
            _ => self.blurb.to_owned(),
        };
        let mut flags = self.scope.flags();
        // GObject then clamps a strength. Otherwise it would keep the last, which may hide nothing.
        let is_number = matches!(self.field, Field::Real(..) | Field::Whole(..));
        if is_number && flags.contains(gst::PARAM_FLAG_CONTROLLABLE) {
            flags |= glib::ParamFlags::LAX_VALIDATION;
        }
        macro_rules! described {
            ($builder:expr) => {
                ($builder.nick(self.nick).blurb(&blurb))
                    .flags(flags)
                    .build()
            };
        }
        macro_rules! number {
            ($spec:ty, $range:expr, $place:expr) => {
                described!(
                    <$spec>::builder(name)
                        .minimum(*$range.start())
                        .maximum(*$range.end())
                        .default_value(*$place(defaults))
                )
            };
        }
        macro_rules! choice {
            ($place:expr) => {
                described!(glib::ParamSpecEnum::builder_with_default(
                    name,
                    *$place(defaults)
                ))
            };
        }
        match &self.field {
            Field::Mode(place) => choice!(place),
            Field::Shape(place) => choice!(place),
            Field::Backend(place) => choice!(place),
            Field::Real(range, place) => number!(glib::ParamSpecDouble, range, place),
            Field::Whole(range, place) => number!(glib::ParamSpecUInt, range, place),
            Field::Color(place) => number!(glib::ParamSpecUInt, 0..=u32::MAX, place),
            Field::Switch(place) => {
                described!(glib::ParamSpecBoolean::builder(name).default_value(*place(defaults)))
            }
            Field::Text(_) => described!(glib::ParamSpecString::builder(name)),
            // It has no spec for its entries, so that GObject refuses none.
            Field::Regions(_) => described!(gst::ParamSpecArray::builder(name)),
            Field::Stats => described!(glib::ParamSpecBoxed::builder::<gst::Structure>(name)),
        }
    }

    pub fn set(&self, settings: &mut Settings, value: &glib::Value) {
        const CHECKED: &str = "GObject checks the type";
        settings.assigned.insert(self.name);
        match self.field {
            Field::Mode(place) => *place(settings) = value.get().expect(CHECKED),
            Field::Shape(place) => *place(settings) = value.get().expect(CHECKED),
            Field::Backend(place) => *place(settings) = value.get().expect(CHECKED),
            Field::Real(_, place) => {
                *place(settings) = value.get().expect(CHECKED);
                match place(settings).is_nan() {
                    true => settings.not_numbers.insert(self.name),
                    false => settings.not_numbers.remove(self.name),
                };
            }
            Field::Whole(_, place) | Field::Color(place) => {
                *place(settings) = value.get().expect(CHECKED)
            }
            Field::Switch(place) => *place(settings) = value.get().expect(CHECKED),
            Field::Text(place) => *place(settings) = value.get().expect(CHECKED),
            Field::Regions(place) => {
                *place(settings) = RegionList::new(value.get().expect(CHECKED))
            }
            Field::Stats => unreachable!("GObject does not set read-only properties"),
        }
    }

    pub fn get(&self, settings: &mut Settings, stats: impl Fn() -> gst::Structure) -> glib::Value {
        match self.field {
            Field::Mode(place) => place(settings).to_value(),
            Field::Shape(place) => place(settings).to_value(),
            Field::Backend(place) => place(settings).to_value(),
            Field::Real(_, place) => place(settings).to_value(),
            Field::Whole(_, place) | Field::Color(place) => place(settings).to_value(),
            Field::Switch(place) => place(settings).to_value(),
            Field::Text(place) => place(settings).to_value(),
            Field::Regions(place) => place(settings).as_set.to_value(),
            Field::Stats => stats().to_value(),
        }
    }
}
