//! The plugin's elements. No other module of the library knows GStreamer.

mod clock;
mod error;
mod filter;
mod formats;
mod mask;
mod mask_meta;
mod planes;

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    filter::register(plugin)?;
    mask_meta::register();
    mask::register(plugin)
}
