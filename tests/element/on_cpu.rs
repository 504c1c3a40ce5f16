//! The same tests on the CPU, but for those about a driver, and with those about threads.

#[cfg(unix)]
mod analytics;
mod animation;
mod bands;
mod blurs;
mod buffers;
mod conversion;
mod crop;
mod detector;
mod edges;
#[cfg(target_os = "linux")]
mod endurance;
#[cfg(target_os = "linux")]
mod faults;
mod fields;
mod fill;
mod flight;
mod formats;
mod kernels;
mod large;
mod lateness;
mod launch;
mod negotiation;
mod playback;
mod pools;
mod properties;
mod random;
mod reference;
mod refusals;
mod regions;
#[allow(dead_code, unused_imports, reason = "the other program uses it all")]
mod support;
mod warnings;

const BACKEND: &str = "cpu";
