//! Runs any plan on wgpu. It knows no effect and no GStreamer.

mod adapter;
mod device;
mod engine;
mod error;
mod health;
mod job;
mod passes;
mod program;
mod queue;
mod recordings;
mod shaders;
mod stopwatch;
mod transfer;
mod watchdog;

#[cfg(feature = "command")]
pub use adapter::describe_adapters;
pub use device::Gpu;
pub use engine::Engine;
pub use error::Error;
pub use job::{Input, Job, Output};
pub use stopwatch::Laps;
pub use transfer::Import;
