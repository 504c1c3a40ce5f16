//! Runs any plan on wgpu. It knows no effect and no GStreamer.

#![cfg_attr(
    not(feature = "gl"),
    allow(dead_code, reason = "only GL makes frames in device memory")
)]

mod adapter;
mod device;
mod driver;
mod engine;
mod error;
mod error_tracker;
mod memory;
mod pass_timer;
mod passes;
mod prerecorded;
mod program;
mod queue;
mod registry;
mod shaders;
mod submission;
mod transfer;
mod watchdog;

pub use adapter::describe_adapters;
pub use device::Gpu;
pub use engine::Engine;
pub use error::Error;
pub use memory::{Frame, HostFrame};
pub use submission::Submission;
pub use transfer::{DeviceFrame, Import};
#[cfg(feature = "gl")]
pub use {driver::Uuids, watchdog::TIMEOUT};
