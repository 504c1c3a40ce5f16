//! Which types of box `roi-type` asks for.

use std::ffi::CStr;

/// A type that fails to match leaves a face on show, so letter case, spaces around a name and
/// the choice of separator do not count.
pub struct Wanted(String);

impl Wanted {
    /// `None` if the text names nothing.
    pub fn new(text: &str) -> Option<Self> {
        let wanted = Self(text.trim().to_lowercase());
        let names_any = wanted.names().next().is_some();
        names_any.then_some(wanted)
    }

    pub fn includes(&self, roi_type: &str) -> bool {
        let roi_type = roi_type.trim().to_lowercase();
        // Some classifiers have commas in their labels.
        self.0 == roi_type || self.names().any(|name| name == "*" || name == roi_type)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.0.split([',', ';']).map(str::trim);
        names.filter(|name| !name.is_empty())
    }
}

/// Unlike the bindings' own function, this takes the missing and non-UTF-8 types that C allows.
pub fn text_of(quark: glib::ffi::GQuark) -> String {
    // SAFETY: a quark's text is either null or a C string that is never freed.
    unsafe {
        let text = glib::ffi::g_quark_to_string(quark);
        let text = text.as_ref().map_or(c"", |_| CStr::from_ptr(text));
        text.to_string_lossy().into_owned()
    }
}
