//! The threads and the vector instructions that a stream may use.

use std::num::NonZero;

use fearless_simd::Level;

use super::Error;
use crate::threads::{self, Workers};

/// A frame is too little work to split among more threads.
const MAX_AUTOMATIC_THREADS: usize = 16;

pub struct Cpu {
    pub(super) workers: Workers,
    pub(super) level: Level,
}

impl Cpu {
    /// With no `threads`, it takes one for each core that the process may use.
    pub fn new(threads: Option<NonZero<usize>>) -> Result<Self, Error> {
        let automatic = || threads::cores().min(MAX_AUTOMATIC_THREADS);
        Ok(Self {
            workers: Workers::new(threads.map_or_else(automatic, NonZero::get))?,
            level: Level::new(),
        })
    }

    pub fn name(&self) -> String {
        match self.workers.count() {
            1 => "CPU, 1 thread".into(),
            threads => format!("CPU, {threads} threads"),
        }
    }
}
