//! Runs any plan on wgpu. It knows no effect and no GStreamer.

mod adapter;
mod device;
mod driver;
mod engine;
mod error;
mod error_tracker;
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

#[cfg(feature = "command")]
pub use adapter::describe_adapters;
pub use device::Gpu;
pub use engine::Engine;
pub use error::Error;
pub use submission::{HostFrame, Submission};
pub use transfer::Import;
