//! The threads and the vector instructions that a stream may use.

use std::num::NonZero;
use std::thread;

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Error;

/// With more, a frame is too little work to share.
const MOST_AUTOMATIC_THREADS: usize = 16;

pub struct Cpu {
    /// All threads but the caller's. It is not rayon's global pool, which an application may be
    /// keeping busy.
    helpers: Option<ThreadPool>,
    pub(super) level: Level,
}

impl Cpu {
    /// With no `threads`, it takes one for each core that the process may use.
    pub fn new(threads: Option<NonZero<usize>>) -> Result<Self, Error> {
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        let threads = threads.map_or_else(|| cores().min(MOST_AUTOMATIC_THREADS), NonZero::get);
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads - 1)
            .thread_name(|index| format!("rustpostfx-{}", index + 1));
        Ok(Self {
            helpers: (threads > 1).then(|| pool.build()).transpose()?,
            level: Level::new(),
        })
    }

    pub fn name(&self) -> String {
        match self.threads() {
            1 => "CPU, 1 thread".into(),
            threads => format!("CPU, {threads} threads"),
        }
    }

    pub(super) fn threads(&self) -> usize {
        1 + (self.helpers.as_ref()).map_or(0, ThreadPool::current_num_threads)
    }

    /// Calls `work` for all `shares` at once. The calling thread is awake, so it takes one too.
    pub(super) fn share<T: Send>(&self, shares: &mut [T], work: impl Fn(&mut T) + Sync) {
        match (&self.helpers, shares) {
            (Some(helpers), [own, others @ ..]) => helpers.in_place_scope(|scope| {
                for other in others {
                    scope.spawn(|_| work(other));
                }
                work(own);
            }),
            (_, shares) => shares.iter_mut().for_each(work),
        }
    }
}
