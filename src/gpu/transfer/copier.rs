//! Copies bytes on several threads, since one alone is far slower than the bus.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};
use wgpu::WriteOnly;

/// Past this, memory is the limit.
const MOST_THREADS: usize = 4;

/// A smaller share is done before another thread has woken up.
const SMALLEST_SHARE: usize = 512 << 10;

/// It starts its threads when they are first needed. Without them, the caller copies alone.
pub struct Copier(LazyLock<Option<ThreadPool>>);

impl Default for Copier {
    fn default() -> Self {
        Self(LazyLock::new(|| {
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            let helpers = NonZero::new(cores.min(MOST_THREADS) - 1)?;
            let pool = ThreadPoolBuilder::new().num_threads(helpers.get());
            pool.thread_name(|_| "rustpostfx-copy".into()).build().ok()
        }))
    }
}

impl Copier {
    pub fn copy(&self, from: &[u8], mut to: WriteOnly<[u8]>) {
        let shares = from.len() / SMALLEST_SHARE;
        let Some(helpers) = (shares > 1).then(|| self.0.as_ref()).flatten() else {
            return to.copy_from_slice(from);
        };
        let share = (from.len()).div_ceil(shares.min(1 + helpers.current_num_threads()));
        let (own, others) = from.split_at(share);
        let (mut own_target, mut rest) = to.split_at(share);
        helpers.in_place_scope(|scope| {
            for from in others.chunks(share) {
                let mut to = (rest.split_off(..from.len())).expect("both have one length");
                scope.spawn(move |_| to.copy_from_slice(from));
            }
            own_target.copy_from_slice(own);
        });
    }
}
