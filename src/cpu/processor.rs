//! The threads and the vector instructions that a stream may use.

use std::num::NonZero;
use std::sync::Arc;

use fearless_simd::Level;
use parking_lot::{Condvar, Mutex};

use super::Error;
use crate::threads::{self, Workers};

/// A frame is too little work to split among more threads.
const MAX_AUTOMATIC_THREADS: usize = 16;

pub struct Cpu {
    pub(super) workers: Workers,
    pub(super) level: Level,
    usage: Mutex<Usage>,
    released: Condvar,
}

#[derive(Default)]
struct Usage {
    /// Those that are being filtered, or wait for threads.
    frames: usize,
    threads: usize,
}

impl Cpu {
    /// With no `threads`, it takes one for each core that the process may use.
    pub fn new(threads: Option<NonZero<usize>>) -> Result<Self, Error> {
        let automatic = || threads::cores().min(MAX_AUTOMATIC_THREADS);
        Ok(Self {
            workers: Workers::new(threads.map_or_else(automatic, NonZero::get))?,
            level: Level::new(),
            usage: Mutex::default(),
            released: Condvar::new(),
        })
    }

    pub fn threads(&self) -> usize {
        self.workers.count()
    }

    pub fn name(&self) -> String {
        match self.threads() {
            1 => "CPU, 1 thread".into(),
            threads => format!("CPU, {threads} threads"),
        }
    }
}

/// One frame's share of the threads. A lone frame gets all, and overlapping ones get equal parts,
/// which wait less for each other and compute fewer halos.
pub struct Team {
    pub cpu: Arc<Cpu>,
    /// It counts the caller's own.
    pub threads: usize,
    /// The most threads that a frame may use, even if more are free.
    pub limit: usize,
}

impl Team {
    /// The frame counts from now on, but has no threads yet.
    pub fn new(cpu: Arc<Cpu>) -> Self {
        cpu.usage.lock().frames += 1;
        Self {
            limit: cpu.threads(),
            cpu,
            threads: 0,
        }
    }

    pub fn wait_for_threads(&mut self) {
        let all = self.cpu.threads();
        let mut usage = self.cpu.usage.lock();
        self.cpu
            .released
            .wait_while(&mut usage, |usage| usage.threads == all);
        let share = all.div_ceil(usage.frames).min(self.limit);
        self.threads = share.min(all - usage.threads);
        usage.threads += self.threads;
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        let mut usage = self.cpu.usage.lock();
        usage.frames -= 1;
        usage.threads -= self.threads;
        self.cpu.released.notify_all();
    }
}
