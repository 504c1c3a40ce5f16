//! Threads that share one job with their caller.

use std::num::NonZero;
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Those that the process may use.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// For work that mostly moves bytes. With more, memory is the limit.
pub fn for_copying() -> usize {
    cores().min(4)
}

/// The default one is the caller alone.
#[derive(Default)]
pub struct Crew {
    /// All threads but the caller's. It is not rayon's global pool, which an application may be
    /// keeping busy.
    helpers: Option<ThreadPool>,
}

impl Crew {
    pub fn new(size: usize) -> Result<Self, ThreadPoolBuildError> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(size - 1)
            .thread_name(|index| format!("rustpostfx-{}", index + 1));
        Ok(Self {
            helpers: (size > 1).then(|| pool.build()).transpose()?,
        })
    }

    pub fn size(&self) -> usize {
        1 + (self.helpers.as_ref()).map_or(0, ThreadPool::current_num_threads)
    }

    /// Calls `work` for all `shares` at once. The calling thread is awake, so it takes one too.
    pub fn share<T: Send>(&self, shares: &mut [T], work: impl Fn(&mut T) + Sync) {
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
