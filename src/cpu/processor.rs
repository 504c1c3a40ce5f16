//! The threads and the vector instructions that a stream may use.

use std::num::NonZero;

use fearless_simd::Level;

use super::Error;
use crate::threads::{self, Crew};

/// With more, a frame is too little work to share.
const MOST_AUTOMATIC_THREADS: usize = 16;

pub struct Cpu {
    pub(super) crew: Crew,
    pub(super) level: Level,
}

impl Cpu {
    /// With no `threads`, it takes one for each core that the process may use.
    pub fn new(threads: Option<NonZero<usize>>) -> Result<Self, Error> {
        let automatic = || threads::cores().min(MOST_AUTOMATIC_THREADS);
        Ok(Self {
            crew: Crew::new(threads.map_or_else(automatic, NonZero::get))?,
            level: Level::new(),
        })
    }

    pub fn name(&self) -> String {
        match self.crew.size() {
            1 => "CPU, 1 thread".into(),
            threads => format!("CPU, {threads} threads"),
        }
    }
}
