//! Copies frames on several threads, since one alone is far slower than the bus.

use std::sync::LazyLock;

use frame::{Layout, Plane};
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
    /// Fills the start of `target` with `source`.
    pub fn copy(&self, source: &[u8], target: &mut [u8]) {
        self.in_bands((&mut target[..source.len()]).into(), 1, |start, band| {
            band.copy_from_slice(&source[start..][..band.len()]);
        });
    }

    /// Copies these `planes` of `source` to a frame that has the default planes of `layout`.
    pub fn copy_planes(
        &self,
        source: &[u8],
        planes: &[Plane],
        mut target: WriteOnly<[u8]>,
        layout: &Layout,
    ) {
        for (index, (from, to)) in planes.iter().zip(&layout.planes).enumerate() {
            let row_bytes = layout.row_bytes(index) as usize;
            let stride = to.stride as usize;
            let end = to.row_start(layout.rows(index) - 1) + row_bytes;
            let may_fill_rows = stride == row_bytes || !layout.keeps_padding;
            let is_one_block = from.stride == to.stride && may_fill_rows;
            self.in_bands(target.slice(to.offset..end), stride, |start, band| {
                let step = if is_one_block { band.len() } else { stride };
                let length = if is_one_block { band.len() } else { row_bytes };
                for at in (0..band.len()).step_by(step) {
                    let first = from.row_start(((start + at) / stride) as u32);
                    let row = &source[first..][..length];
                    band.slice(at..at + length).copy_from_slice(row);
                }
            });
        }
    }

    /// Calls `fill` with each band of `target` and its start, which is a multiple of `stride`.
    fn in_bands(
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
