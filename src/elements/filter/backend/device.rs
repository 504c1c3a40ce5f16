//! The GPU or the CPU that a stream runs on.

use std::num::NonZero;
use std::sync::Arc;

use crate::cpu::Cpu;
use crate::elements::error::Error;
use crate::gpu::Gpu;

#[derive(Clone)]
pub enum Device {
    Gpu(Arc<Gpu>),
    Cpu(Arc<Cpu>),
}

impl Device {
    pub fn cpu(threads: Option<NonZero<usize>>) -> Result<Self, Error> {
        Ok(Self::Cpu(Arc::new(Cpu::new(threads)?)))
    }

    pub fn gpu(&self) -> Option<Arc<Gpu>> {
        match self {
            Self::Gpu(gpu) => Some(Arc::clone(gpu)),
            Self::Cpu(_) => None,
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Gpu(gpu) => gpu.name().to_owned(),
            Self::Cpu(cpu) => cpu.name(),
        }
    }
}
