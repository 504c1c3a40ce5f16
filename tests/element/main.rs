//! Tests of the element from outside, in one program so that they share a device.

mod animation;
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
