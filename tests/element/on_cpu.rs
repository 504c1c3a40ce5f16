//! Tests of the element on the CPU back end: those of `on_gpu` that need no driver, and those of
//! the CPU's threads and the face detector.

#[cfg(unix)]
mod analytics;
mod animation;
#[cfg(target_os = "linux")]
mod bad_input;
mod blurs;
mod buffers;
mod conversion;
mod cpu_threads;
mod crop;
#[cfg(target_os = "linux")]
mod decoders;
mod denoise;
mod edges;
#[cfg(feature = "command")]
mod faces;
mod fill;
mod flow_errors;
mod formats;
#[cfg(all(feature = "gl", target_os = "linux"))]
mod gl;
mod hiding;
mod in_flight;
mod interlaced;
mod kernels;
mod large_frames;
mod lateness;
mod launch;
mod lens;
mod mask_streams;
mod masks;
mod negotiation;
mod playback;
mod pools;
#[cfg(feature = "command")]
#[path = "../common/portrait.rs"]
mod portrait;
mod properties;
mod random;
mod reference;
mod regions;
mod roi_meta;
#[cfg(target_os = "linux")]
mod stress;
#[allow(dead_code, unused_imports, reason = "`on_gpu` uses all of it")]
mod support;
mod warnings;

const BACKEND: &str = "cpu";
