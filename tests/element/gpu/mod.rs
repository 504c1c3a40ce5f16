//! Tests that run once, on the GPU: transfers, GL and the driver's faults.

#[cfg(target_os = "linux")]
mod backends;
#[cfg(target_os = "linux")]
mod driver_faults;
#[cfg(all(feature = "gl", target_os = "linux"))]
mod gl;
#[cfg(all(feature = "gl", target_os = "linux"))]
mod gl_sharing;
mod launch;
mod playback;
mod transfer;
mod validation;
mod weighted;
