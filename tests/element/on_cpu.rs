//! The same tests on the CPU, but for those about a driver, and with those about threads.

mod animation;
mod bands;
mod blurs;
mod buffers;
mod detector;
mod edges;
#[cfg(target_os = "linux")]
mod endurance;
#[cfg(target_os = "linux")]
mod faults;
mod fields;
mod flight;
mod formats;
mod kernels;
mod large;
mod lateness;
mod launch;
mod negotiation;
mod playback;
mod properties;
mod random;
#[allow(dead_code, unused_imports, reason = "only the GPU converts to RGB")]
mod reference;
mod refusals;
mod regions;
#[allow(dead_code, unused_imports, reason = "the other program uses it all")]
mod support;

const BACKEND: &str = "cpu";
