//! Threads that split one job with their caller.

use std::num::NonZero;
use std::thread;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// The number of cores that the process may use.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// The number of threads for work that mostly moves bytes. With more, memory is the limit.
pub fn for_copying() -> usize {
    cores().min(4)
}

/// The calling thread and any helpers. It avoids rayon's global pool, which the application may
/// be keeping busy.
#[derive(Default)]
pub struct Workers(Option<ThreadPool>);

impl Workers {
    pub fn new(count: usize) -> Result<Self, ThreadPoolBuildError> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(count - 1)
            .thread_name(|index| format!("rustpostfx-{}", index + 1));
        (count > 1).then(|| pool.build()).transpose().map(Self)
    }

    pub fn count(&self) -> usize {
        1 + self.0.as_ref().map_or(0, ThreadPool::current_num_threads)
    }

    /// Calls `work` for all `items` in parallel. The caller is awake already, so it takes one too.
    pub fn for_each<T: Send>(&self, items: &mut [T], work: impl Fn(&mut T) + Sync) {
        match (&self.0, items) {
            (Some(helpers), [own, others @ ..]) => helpers.in_place_scope(|scope| {
                for other in others {
                    scope.spawn(|_| work(other));
                }
                work(own);
            }),
            (_, items) => items.iter_mut().for_each(work),
        }
    }

    /// Each of the `states` belongs to a thread, which takes jobs until none is left.
    pub fn share<S: Send, J: Send>(
        &self,
        states: &mut [S],
        jobs: Vec<J>,
        work: impl Fn(&mut S, J) + Sync,
    ) {
        let jobs = Mutex::new(jobs.into_iter());
        let next = || jobs.lock().next();
        self.for_each(states, |state| {
            while let Some(job) = next() {
                work(state, job);
            }
        });
    }
}
