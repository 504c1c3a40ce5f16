//! Copies frames on several threads, since one alone is far slower than the bus.

use std::sync::LazyLock;

use wgpu::WriteOnly;

use crate::threads::{self, Workers};

/// Fewer bytes are copied before another thread has woken up.
const MIN_BYTES_PER_THREAD: usize = 512 << 10;

/// It starts its threads when they are first needed. Without them, the caller copies alone.
pub struct Copier(LazyLock<Workers>);

impl Default for Copier {
    fn default() -> Self {
        Self(LazyLock::new(|| {
            Workers::new(threads::for_copying()).unwrap_or_default()
        }))
    }
}

impl Copier {
    /// Calls `fill` with each band of `target` and its start, which is a multiple of `stride`.
    pub fn in_bands(
        &self,
        mut target: WriteOnly<[u8]>,
        stride: usize,
        fill: impl Fn(usize, &mut WriteOnly<[u8]>) + Sync,
    ) {
        let (length, worthwhile) = (target.len(), target.len() / MIN_BYTES_PER_THREAD);
        if worthwhile < 2 {
            return fill(0, &mut target);
        }
        let band = (length.div_ceil(worthwhile.min(self.0.count()))).next_multiple_of(stride);
        let split = |start| Some((start, target.split_off(..band.min(length - start))?));
        let mut bands = Vec::from_iter((0..length).step_by(band).map_while(split));
        (self.0).for_each(&mut bands, |(start, band)| fill(*start, band));
    }
}
