//! Black-box tests of the element on the GPU back end. They are one binary, to share a device.

#[cfg(unix)]
mod analytics;
mod animation;
#[cfg(target_os = "linux")]
mod backends;
#[cfg(target_os = "linux")]
mod bad_input;
mod blurs;
mod buffers;
mod conversion;
mod crop;
mod denoise;
#[cfg(target_os = "linux")]
mod driver_faults;
mod edges;
mod fill;
mod flow_errors;
mod formats;
#[cfg(all(feature = "gl", target_os = "linux"))]
mod gl;
#[cfg(all(feature = "gl", target_os = "linux"))]
mod gl_sharing;
mod hiding;
mod in_flight;
mod interlaced;
mod kernels;
mod large_frames;
mod lateness;
mod launch;
mod lens;
mod manual;
mod mask_streams;
mod masks;
mod negotiation;
mod playback;
mod pools;
mod presets;
mod properties;
mod random;
mod reference;
mod regions;
mod roi_meta;
#[cfg(target_os = "linux")]
mod stress;
mod support;
mod transfer;
mod validation;
mod warnings;

const BACKEND: &str = "gpu";
