//! Turns the table of properties into GObject's specs, getters and setters.

pub mod presets;
mod region_list;
mod roi_types;
mod table;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use glib::prelude::*;
use region_list::RegionList;
pub use roi_types::RoiTypes;
pub use table::PROPERTIES;
pub use warnings::Warnings;

use crate::effects::{self, Mode, RegionStyle, Shape, Subjects, nick};
use crate::elements::error::Error;
use crate::plan::Bounds;

pub const MAX_FRAMES_IN_FLIGHT: u32 = 8;

// The numbers are public interface, like the nicks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstRustPostFxBackend")]
pub enum BackendType {
    #[enum_value(
        name = "A hardware GPU, or the CPU if there is none or it fails",
        nick = "auto"
    )]
    Auto,
    #[enum_value(name = "A GPU, even one that is emulated in software", nick = "gpu")]
    Gpu,
    #[enum_value(name = "The CPU", nick = "cpu")]
    Cpu,
}

#[derive(Clone)]
pub struct Settings {
    pub effect: effects::Settings,
    regions: RegionList,
    /// 0 if regions are not scaled.
    reference_height: u32,
    pub style: RegionStyle,
    pub roi_type: Option<String>,
    pub roi_hold_ms: u32,
    pub backend: BackendType,
    pub adapter: Option<String>,
    /// 0 for automatic.
    pub threads: u32,
    pub zero_copy: bool,
    pub disable_passthrough: bool,
    /// 0 for automatic.
    pub frames_in_flight: u32,
    /// The properties that someone has set, to whatever value, other than through a preset.
    assigned: BTreeSet<&'static str>,
    /// The properties to which the current preset gives a value.
    in_preset: BTreeSet<&'static str>,
    /// The values that someone had set before the current preset changed them.
    replaced: BTreeMap<&'static str, glib::SendValue>,
    /// The properties that are NaN. It cannot be clamped to a range, so it stops the stream.
    nan_properties: BTreeSet<&'static str>,
}

impl Settings {
    pub fn adapter_name(&self) -> Option<&str> {
        self.adapter
            .as_deref()
            .filter(|name| !name.trim().is_empty())
    }

    pub fn roi_types(&self) -> Option<RoiTypes> {
        self.roi_type.as_deref().and_then(RoiTypes::parse)
    }

    /// What `regions` and `feather` are multiplied by, if players show this part of the frame.
    pub fn region_scale(&self, visible: Bounds) -> f64 {
        match self.reference_height {
            0 => 1.0,
            height => (visible.end[1] - visible.start[1]) as f64 / f64::from(height),
        }
    }

    pub fn listed_regions(&self, visible: Bounds) -> Result<Vec<Bounds>, Error> {
        self.regions.in_frame(visible, self.region_scale(visible))
    }

    /// Whether someone has chosen the property's value, by hand or through a preset.
    fn is_given(&self, name: &str) -> bool {
        self.assigned.contains(name) || self.in_preset.contains(name)
    }

    /// Makes the effect strong enough to hide `subjects`, unless its strength was given.
    pub fn choose_strength(&mut self, subjects: Subjects) {
        let strength = self.effect.hiding_strength();
        if strength.is_some_and(|(name, _)| !self.is_given(name)) {
            self.effect.strengthen_for(subjects);
        }
    }

    /// Keeps a sharp subject from leaving a halo.
    pub fn isolate_unless_given(&mut self) {
        self.effect.isolate |= !self.is_given("isolate");
    }

    /// Refuses the values that would otherwise give a weaker effect than was asked for.
    pub fn check(&self) -> Result<(), Error> {
        if let Some(name) = self.nan_properties.first() {
            return Err(Error::Settings(format!("{name} is not a number.")));
        }
        self.effect.check().map_err(Error::Settings)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            effect: effects::Settings::default(),
            regions: RegionList::default(),
            reference_height: 0,
            style: RegionStyle::default(),
            roi_type: None,
            roi_hold_ms: 200,
            backend: BackendType::Auto,
            adapter: None,
            threads: 0,
            zero_copy: true,
            disable_passthrough: false,
            frames_in_flight: 0,
            assigned: BTreeSet::new(),
            in_preset: BTreeSet::new(),
            replaced: BTreeMap::new(),
            nan_properties: BTreeSet::new(),
        }
    }
}

type Accessor<T> = fn(&mut Settings) -> &mut T;

/// A property's type and range, and where its value is kept.
enum Kind {
    Mode(Accessor<Mode>),
    Shape(Accessor<Shape>),
    Backend(Accessor<BackendType>),
    Double(RangeInclusive<f64>, Accessor<f64>),
    UInt(RangeInclusive<u32>, Accessor<u32>),
    Color(Accessor<u32>),
    Boolean(Accessor<bool>),
    String(Accessor<Option<String>>),
    Regions(Accessor<RegionList>),
    Stats,
}

/// What a property affects, which decides when it may change.
#[derive(Clone, Copy)]
enum Scope {
    /// The pixels, in any mode.
    AnyMode,
    /// The pixels, in these modes only.
    Modes(&'static [Mode]),
    /// How the next frame is transferred and scheduled.
    Transfer,
    /// The back end, which is chosen when the element starts.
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
    kind: Kind,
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
        // This clamps a value that is out of range. Ignoring it would keep the previous strength,
        // which may hide nothing.
        let is_number = matches!(self.kind, Kind::Double(..) | Kind::UInt(..));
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
            ($spec:ty, $range:expr, $field:expr) => {
                described!(
                    <$spec>::builder(name)
                        .minimum(*$range.start())
                        .maximum(*$range.end())
                        .default_value(*$field(defaults))
                )
            };
        }
        macro_rules! choice {
            ($field:expr) => {
                described!(glib::ParamSpecEnum::builder_with_default(
                    name,
                    *$field(defaults)
                ))
            };
        }
        match &self.kind {
            Kind::Mode(field) => choice!(field),
            Kind::Shape(field) => choice!(field),
            Kind::Backend(field) => choice!(field),
            Kind::Double(range, field) => number!(glib::ParamSpecDouble, range, field),
            Kind::UInt(range, field) => number!(glib::ParamSpecUInt, range, field),
            Kind::Color(field) => number!(glib::ParamSpecUInt, 0..=u32::MAX, field),
            Kind::Boolean(field) => {
                described!(glib::ParamSpecBoolean::builder(name).default_value(*field(defaults)))
            }
            Kind::String(_) => described!(glib::ParamSpecString::builder(name)),
            // The array has no element spec, so a malformed list reaches `RegionList` and stops the
            // stream.
            Kind::Regions(_) => described!(gst::ParamSpecArray::builder(name)),
            Kind::Stats => described!(glib::ParamSpecBoxed::builder::<gst::Structure>(name)),
        }
    }

    pub fn set(&self, settings: &mut Settings, value: &glib::Value) {
        const CHECKED: &str = "GObject checks the type";
        settings.assigned.insert(self.name);
        settings.replaced.remove(self.name);
        match self.kind {
            Kind::Mode(field) => *field(settings) = value.get().expect(CHECKED),
            Kind::Shape(field) => *field(settings) = value.get().expect(CHECKED),
            Kind::Backend(field) => *field(settings) = value.get().expect(CHECKED),
            Kind::Double(_, field) => {
                *field(settings) = value.get().expect(CHECKED);
                match field(settings).is_nan() {
                    true => settings.nan_properties.insert(self.name),
                    false => settings.nan_properties.remove(self.name),
                };
            }
            Kind::UInt(_, field) | Kind::Color(field) => {
                *field(settings) = value.get().expect(CHECKED)
            }
            Kind::Boolean(field) => *field(settings) = value.get().expect(CHECKED),
            Kind::String(field) => *field(settings) = value.get().expect(CHECKED),
            Kind::Regions(field) => *field(settings) = RegionList::new(value.get().expect(CHECKED)),
            Kind::Stats => unreachable!("GObject does not set read-only properties"),
        }
    }

    /// `None` for `stats`, which is not a setting.
    pub fn get(&self, settings: &mut Settings) -> Option<glib::SendValue> {
        Some(match self.kind {
            Kind::Mode(field) => field(settings).to_send_value(),
            Kind::Shape(field) => field(settings).to_send_value(),
            Kind::Backend(field) => field(settings).to_send_value(),
            Kind::Double(_, field) => field(settings).to_send_value(),
            Kind::UInt(_, field) | Kind::Color(field) => field(settings).to_send_value(),
            Kind::Boolean(field) => field(settings).to_send_value(),
            Kind::String(field) => field(settings).to_send_value(),
            Kind::Regions(field) => field(settings).as_set.to_send_value(),
            Kind::Stats => return None,
        })
    }
}
