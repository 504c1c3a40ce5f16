//! Tests of the element from outside, on the GPU. They are one program, and so share a device.

mod animation;
#[cfg(target_os = "linux")]
mod backends;
mod blurs;
mod buffers;
mod conversion;
mod detector;
#[cfg(target_os = "linux")]
mod driver;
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
mod manual;
mod negotiation;
mod playback;
mod properties;
mod random;
mod reference;
mod refusals;
mod regions;
mod support;
mod transfer;
mod validation;

const BACKEND: &str = "gpu";
