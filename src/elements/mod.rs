//! The plugin's elements. No other module of the library knows GStreamer.

/// A pad function that calls the element's `method`, and returns `failure` if that panics.
macro_rules! pad_function {
    ($method:ident, $failure:expr) => {
        |_, parent, item| {
            Self::catch_panic_pad_function(parent, || $failure, |imp| imp.$method(item))
        }
    };
}

mod buffers;
mod clock;
#[cfg(feature = "faces")]
mod detection;
mod error;
#[cfg(feature = "faces")]
mod faces;
mod filter;
mod formats;
#[cfg_attr(not(feature = "gl"), path = "gl/disabled.rs")]
mod gl;
mod mask;
mod metas;
#[cfg(feature = "faces")]
mod person;

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    filter::register(plugin)?;
    #[cfg(feature = "faces")]
    faces::register(plugin)?;
    #[cfg(feature = "faces")]
    person::register(plugin)?;
    metas::register();
    mask::register(plugin)
}
