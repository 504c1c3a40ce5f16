//! Tests that run on both back ends, because each makes its own pixels and holds its own memory.

pub mod animation;
mod blurs;
pub mod buffers;
pub mod conversion;
pub mod crop;
mod denoise;
mod edges;
mod fill;
pub mod formats;
#[cfg(all(feature = "gl", target_os = "linux"))]
pub mod gl;
pub mod hiding;
mod in_flight;
mod interlaced;
mod kernels;
mod large_frames;
mod lens;
pub mod masks;
pub mod random;
pub mod regions;
pub mod roi_meta;
mod slices;
pub mod streams;
#[cfg(target_os = "linux")]
mod stress;
