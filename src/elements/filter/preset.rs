//! `GstPreset`: GStreamer's own implementation, which keeps presets in files, plus the built-in ones.
//!
//! The bindings cannot override this interface's functions.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};

use glib::StrV;
use glib::ffi::{GFALSE, gboolean, gpointer};
use glib::translate::{Borrowed, IntoGlib, ToGlibPtr, from_glib_borrow};
use gst::ffi::{GstPreset, GstPresetInterface};
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::RustPostFx;
use super::properties::presets::{self, BUILT_IN, Preset};

/// A saved preset has a value for every property. This meta names the strengths that nobody gave.
const AUTOMATIC: &str = "automatic";

/// It must be called before the type's first instance is made.
pub fn implement(element_type: glib::Type) {
    let info = glib::gobject_ffi::GInterfaceInfo {
        interface_init: Some(init),
        interface_finalize: None,
        interface_data: std::ptr::null_mut(),
    };
    let interface = gst::Preset::static_type();
    // SAFETY: both types are registered, and GObject copies `info`.
    unsafe {
        glib::gobject_ffi::g_type_add_interface_static(
            element_type.into_glib(),
            interface.into_glib(),
            &info,
        )
    };
}

unsafe extern "C" fn init(interface: gpointer, _: gpointer) {
    // SAFETY: GObject passes this type's own copy of the interface.
    let interface = unsafe { &mut *interface.cast::<GstPresetInterface>() };
    interface.get_preset_names = Some(preset_names);
    interface.get_property_names = Some(property_names);
    interface.load_preset = Some(load);
    interface.save_preset = Some(save);
    interface.get_meta = Some(meta);
}

unsafe fn borrow(element: *mut GstPreset) -> Borrowed<RustPostFx> {
    // SAFETY: the caller vouches for the type.
    unsafe { from_glib_borrow(element.cast::<<RustPostFx as ObjectType>::GlibType>()) }
}

fn presets_of(element: &RustPostFx) -> &gst::Preset {
    element.upcast_ref()
}

fn defaults() -> GstPresetInterface {
    *glib::Interface::<gst::Preset>::default().as_ref()
}

unsafe extern "C" fn preset_names(element: *mut GstPreset) -> *mut *mut c_char {
    // SAFETY: the arguments are passed on as they came, and the result is an owned list or null.
    let saved = unsafe { StrV::from_glib_full(defaults().get_preset_names.unwrap()(element)) };
    let all = saved
        .iter()
        .map(|name| name.as_str())
        .chain(BUILT_IN.iter().map(|preset| preset.name));
    StrV::from(Vec::from_iter(BTreeSet::from_iter(all))).into_raw()
}

unsafe extern "C" fn property_names(_: *mut GstPreset) -> *mut *mut c_char {
    StrV::from(Vec::from_iter(presets::property_names())).into_raw()
}

/// The values go through a second element, so that no frame is filtered with only some of them.
unsafe extern "C" fn load(element: *mut GstPreset, name: *const c_char) -> gboolean {
    let loaded: RustPostFx = glib::Object::new();
    // SAFETY: the caller passes an element of this type and a string, which are valid during the call.
    let (element, name) = unsafe {
        defaults().load_preset.unwrap()(loaded.as_ptr().cast(), name);
        (borrow(element), CStr::from_ptr(name).to_string_lossy())
    };
    let saved_meta = presets_of(&loaded).meta(&name, AUTOMATIC);
    let mut automatic = saved_meta.as_deref().unwrap_or_default();
    // A file can also have a preset with nothing but a comment.
    if loaded.imp().settings.lock().is_untouched() {
        let Some(preset) = Preset::named(&name) else {
            return false.into_glib();
        };
        preset
            .values()
            .for_each(|(name, value)| loaded.set_property_from_str(name, value));
        automatic = preset.automatic;
    }
    let mut values = loaded.imp().settings.lock().clone();
    // GStreamer 1.22 escapes a string twice when it saves it, and undoes that only once.
    if let Some(types) = values
        .roi_type
        .as_mut()
        .filter(|types| types.contains('\\'))
    {
        let unescaped = glib::Value::deserialize(&format!("\"{types}\""), String::static_type());
        *types = (unescaped.ok().and_then(|value| value.get().ok())).unwrap_or(types.clone());
    }
    element.imp().settings.lock().load(&mut values, automatic);
    presets::property_names().for_each(|name| element.notify(name));
    true.into_glib()
}

/// GStreamer cannot write an unset string, and would leave the one that the preset had before.
unsafe extern "C" fn save(element: *mut GstPreset, name: *const c_char) -> gboolean {
    // SAFETY: the caller passes an element of this type, which is valid during the call.
    let element = unsafe { borrow(element) };
    let mut settings = element.imp().settings.lock().clone();
    settings.roi_type.get_or_insert_default();
    let automatic = settings.automatic_strengths();
    let copy: RustPostFx = glib::Object::new();
    *copy.imp().settings.lock() = settings;
    // SAFETY: `copy` outlives the call, and `name` is a string that is valid during it.
    let (is_saved, name) = unsafe {
        let is_saved = defaults().save_preset.unwrap()(copy.as_ptr().cast(), name);
        (is_saved != GFALSE, CStr::from_ptr(name).to_string_lossy())
    };
    let save_meta = || presets_of(&copy).set_meta(&name, AUTOMATIC, Some(&automatic));
    (is_saved && save_meta().is_ok()).into_glib()
}

unsafe extern "C" fn meta(
    element: *mut GstPreset,
    name: *const c_char,
    tag: *const c_char,
    value: *mut *mut c_char,
) -> gboolean {
    // SAFETY: the caller passes an element, two strings, and a place for a string that it will own.
    unsafe {
        // It succeeds even if it finds nothing, which makes the Rust bindings panic.
        defaults().get_meta.unwrap()(element, name, tag, value);
        let built_in = Preset::named(&CStr::from_ptr(name).to_string_lossy());
        let is_missing = (*value).is_null() && CStr::from_ptr(tag) == c"comment";
        if let Some(preset) = built_in.filter(|_| is_missing) {
            *value = preset.comment.to_glib_full();
        }
        (!(*value).is_null()).into_glib()
    }
}
