//! Runs any plan on wgpu. It knows no effect and no GStreamer.

mod adapter;
mod device;
mod engine;
mod error;
mod passes;
mod program;
mod shaders;
mod transfer;

pub use device::Gpu;
pub use engine::{Engine, Input, Output};
pub use error::Error;
pub use transfer::Import;
