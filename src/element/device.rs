//! Whether a stream runs on a GPU or on the CPU.

use std::num::NonZero;
use std::sync::Arc;

use super::error::Error;
use super::properties::Settings;
use crate::cpu::Cpu;
use crate::gpu::Gpu;

// The numbers are public interface, like the nicks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstRustPostFxBackend")]
pub enum Backend {
    #[enum_value(
        name = "A hardware GPU, or the CPU if there is none or it fails",
        nick = "auto"
    )]
    Auto,
    #[enum_value(name = "A GPU, even one that is emulated in software", nick = "gpu")]
    Gpu,
    #[enum_value(name = "The CPU", nick = "cpu")]
    Cpu,
}

pub enum Device {
    Gpu(Arc<Gpu>),
    Cpu(Arc<Cpu>),
}

impl Device {
    pub fn backend(&self) -> Backend {
        match self {
            Self::Gpu(_) => Backend::Gpu,
            Self::Cpu(_) => Backend::Cpu,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Gpu(gpu) => gpu.name().to_owned(),
            Self::Cpu(cpu) => cpu.name(),
        }
    }
}

/// What was asked for when the element started.
pub struct Choice {
    backend: Backend,
    /// Empty for any.
    adapter: String,
    threads: Option<NonZero<usize>>,
}

impl Choice {
    pub fn new(settings: &Settings) -> Self {
        let adapter = settings.adapter.clone().unwrap_or_default();
        Self {
            backend: match settings.backend {
                Backend::Auto if !adapter.trim().is_empty() => Backend::Gpu,
                backend => backend,
            },
            adapter,
            threads: NonZero::new(settings.threads as usize),
        }
    }

    pub fn complaint(&self) -> Option<String> {
        let is_ignored = self.backend == Backend::Cpu && !self.adapter.trim().is_empty();
        is_ignored.then(|| "backend=cpu ignores adapter.".into())
    }

    pub fn open(&self) -> Result<Device, Error> {
        let gpu = match self.backend {
            Backend::Auto => Gpu::shared_hardware()?,
            Backend::Gpu => Some(Gpu::shared(&self.adapter)?),
            Backend::Cpu => None,
        };
        gpu.map_or_else(|| self.open_cpu(), |gpu| Ok(Device::Gpu(gpu)))
    }

    pub fn open_cpu(&self) -> Result<Device, Error> {
        Ok(Device::Cpu(Arc::new(Cpu::new(self.threads)?)))
    }

    /// Whether the CPU may take over from a GPU that fails.
    pub fn is_automatic(&self) -> bool {
        self.backend == Backend::Auto
    }
}
