//! The one table of properties.

use std::ops::RangeInclusive;

use glib::prelude::*;
use gst::prelude::*;

use crate::effects::{self, Mode};

#[derive(Clone)]
pub struct Settings {
    pub effect: effects::Settings,
    pub adapter: Option<String>,
    pub zero_copy: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            effect: effects::Settings::default(),
            adapter: None,
            zero_copy: true,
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
    field: Field,
}

const ANY_COLOR: RangeInclusive<u32> = 0..=u32::MAX;

pub static PROPERTIES: &[Property] = &[
    Property {
        name: "mode",
        nick: "Mode",
        blurb: "The effect to apply",
        field: Field::Mode(|s| &mut s.effect.mode),
    },
    Property {
        name: "sigma",
        nick: "Sigma",
        blurb: "Standard deviation of the Gaussian, in pixels",
        field: Field::Real(0.0..=1024.0, |s| &mut s.effect.sigma),
    },
    Property {
        name: "radius",
        nick: "Radius",
        blurb: "Pixels that the box reaches on each side of its centre",
        field: Field::Real(0.0..=1024.0, |s| &mut s.effect.radius),
    },
    Property {
        name: "gain",
        nick: "Gain",
        blurb: "Multiplies the strength of edges",
        field: Field::Real(0.0..=64.0, |s| &mut s.effect.gain),
    },
    Property {
        name: "edge-color",
        nick: "Edge colour",
        blurb: "Colour and opacity of edges, as 0xAARRGGBB",
        field: Field::Whole(ANY_COLOR, |s| &mut s.effect.edge_color),
    },
    Property {
        name: "background-color",
        nick: "Background colour",
        blurb: "Colour and opacity laid over the picture behind the edges, as 0xAARRGGBB",
        field: Field::Whole(ANY_COLOR, |s| &mut s.effect.background_color),
    },
    Property {
        name: "adapter",
        nick: "Adapter",
        blurb: "Part of the name of the GPU to use, in any letter case; unset takes the best",
        field: Field::StartupText(|s| &mut s.adapter),
    },
    Property {
        name: "zero-copy",
        nick: "Zero copy",
        blurb: "Let the GPU read and write frames where they are, if it can",
        field: Field::Switch(|s| &mut s.zero_copy),
    },
    Property {
        name: "stats",
        nick: "Statistics",
        blurb: "The adapter in use, the frames filtered, and how many needed no copy in and out",
        field: Field::Stats,
    },
];

impl Property {
    /// GObject numbers properties from 1, in the order they were installed.
    pub fn with_id(id: usize) -> &'static Self {
        &PROPERTIES[id - 1]
    }

    pub fn spec(&self) -> glib::ParamSpec {
        let (name, defaults) = (self.name, &mut Settings::default());
        macro_rules! described {
            ($builder:expr) => {
                $builder.nick(self.nick).blurb(self.blurb).build()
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
