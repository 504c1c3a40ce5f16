//! Introspection of the element's properties.

use gst::prelude::*;

use super::new_element;

/// The nick of every mode.
pub fn modes() -> Vec<String> {
    let spec = new_element().find_property("mode").unwrap();
    let class = glib::EnumClass::with_type(spec.value_type()).unwrap();
    class.values().iter().map(|v| v.nick().to_owned()).collect()
}

pub fn own_properties() -> impl Iterator<Item = glib::ParamSpec> {
    let element = new_element();
    let all = element.list_properties().into_iter();
    all.filter(move |spec| spec.owner_type() == element.type_())
}

/// The modes that a property's blurb lists.
pub fn modes_using(spec: &glib::ParamSpec) -> Vec<String> {
    let Some((_, list)) = spec.blurb().unwrap().split_once("(modes: ") else {
        return vec![];
    };
    let nicks = list.trim_end_matches(')').split(", ");
    nicks.map(String::from).collect()
}

pub fn range(spec: &glib::ParamSpec) -> Option<[f64; 2]> {
    let double = spec.downcast_ref::<glib::ParamSpecDouble>();
    let uint = spec.downcast_ref::<glib::ParamSpecUInt>();
    (double.map(|spec| [spec.minimum(), spec.maximum()]))
        .or(uint.map(|spec| [spec.minimum(), spec.maximum()].map(f64::from)))
}
