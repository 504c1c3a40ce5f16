//! The element's properties that a user may set, and their values.

use std::collections::BTreeMap;
use std::fmt;

use gst::prelude::*;

use crate::pipeline;

pub const ELEMENT: &str = "rustpostfx";

/// Values by the name of their property.
pub type Properties = BTreeMap<&'static str, PropertyValue>;

/// A value that is within its property's range.
#[derive(Clone, PartialEq)]
pub enum PropertyValue {
    Number(f64),
    Whole(u32),
    /// `0xAARRGGBB`.
    Color(u32),
    Switch(bool),
    /// The nick of one of an enum's values.
    Choice(String),
    Text(String),
}

impl PropertyValue {
    pub fn set_on(&self, element: &gst::Element, name: &str) {
        match self {
            Self::Number(number) => element.set_property(name, number),
            Self::Whole(number) | Self::Color(number) => element.set_property(name, number),
            Self::Switch(is_on) => element.set_property(name, is_on),
            Self::Choice(nick) => element.set_property_from_str(name, nick),
            Self::Text(text) => element.set_property(name, text),
        }
    }
}

/// The records of `batch` hold this text, so it must not change.
impl fmt::Display for PropertyValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Whole(number) | Self::Color(number) => number.fmt(f),
            Self::Switch(is_on) => is_on.fmt(f),
            Self::Choice(text) | Self::Text(text) => text.fmt(f),
        }
    }
}

/// Describes the properties that a user may set.
pub fn specs() -> Vec<glib::ParamSpec> {
    let element = pipeline::make(ELEMENT).expect("the element is linked in");
    let mut specs = element.list_properties().to_vec();
    specs.retain(|spec| {
        spec.owner_type() == element.type_()
            && spec.flags().contains(glib::ParamFlags::WRITABLE)
            // The command sends each frame's boxes as metas, and sets these properties itself.
            && !spec.name().starts_with("roi-")
            && !matches!(spec.name(), "regions" | "reference-height")
    });
    specs
}

/// The nick of an enum property's value.
pub fn nick_of(element: &gst::Element, property: &str) -> String {
    let value = element.property_value(property);
    let (_, entry) = glib::EnumValue::from_value(&value).expect("the property is an enum");
    entry.nick().into()
}

/// An enum's values, with the modes that most people want first.
pub fn choices(class: &glib::EnumClass) -> Vec<&glib::EnumValue> {
    #[rustfmt::skip]
    const COMMON_MODES: [&str; 13] = [
        "gaussian", "pixelate", "fill", "box", "sobel", "outline", "canny", "sharpen", "bilateral",
        "median", "disc", "motion", "zoom",
    ];
    let mut values = Vec::from_iter(class.values());
    values.sort_by_key(|value| {
        let rank = COMMON_MODES.iter().position(|&nick| nick == value.nick());
        (value.nick() == "none", rank.unwrap_or(COMMON_MODES.len()))
    });
    values
}

/// Whether a property does anything in the mode with this nick. If only some modes use it, its
/// description ends with their list.
pub fn is_used_by(spec: &glib::ParamSpec, mode: &str) -> bool {
    let listed = spec.blurb().and_then(|blurb| blurb.rsplit_once("(modes: "));
    listed.is_none_or(|(_, modes)| modes.split([',', ' ', ')']).any(|nick| nick == mode))
}

/// The others choose the processor, and how frames get to it.
pub fn decides_pixels(spec: &glib::ParamSpec) -> bool {
    spec.flags().contains(gst::PARAM_FLAG_CONTROLLABLE)
}
