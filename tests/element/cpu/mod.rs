//! Tests that run once, on the CPU: all that the back ends share, and what only the CPU does.

#[cfg(unix)]
mod analytics;
mod animation;
mod bad_input;
mod buffers;
mod crop;
#[cfg(target_os = "linux")]
mod decoders;
#[cfg(feature = "command")]
mod faces;
mod flow_errors;
mod formats;
mod hiding;
mod lateness;
mod manual;
mod mask_streams;
mod masks;
mod negotiation;
#[cfg(feature = "command")]
mod person;
mod playback;
mod pools;
mod presets;
mod properties;
mod regions;
mod roi_meta;
mod simulation;
mod strips;
mod threads;
mod warnings;
