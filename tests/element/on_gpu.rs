//! Tests of the element from outside, on the GPU. They are one program, and so share a device.

#[cfg(unix)]
mod analytics;
mod animation;
#[cfg(target_os = "linux")]
mod backends;
mod blurs;
mod buffers;
mod conversion;
mod crop;
mod detector;
#[cfg(target_os = "linux")]
mod driver;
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
mod manual;
mod negotiation;
mod playback;
mod pools;
mod properties;
mod random;
mod reference;
mod refusals;
mod regions;
mod support;
mod transfer;
mod validation;
mod warnings;

const BACKEND: &str = "gpu";
