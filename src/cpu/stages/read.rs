//! Rows from memory: the input frame's, and a store's.

use std::ops::Range;

use super::{Ring, Sources, Stage};
use crate::cpu::graph::{NodeId, Storage};
use crate::cpu::packing::Packing;
use crate::frame::Picture;

pub struct Read {
    pub picture: Picture,
    pub plane: usize,
    /// A field that has no row in the plane borrows the other field's.
    pub last_row: u32,
    pub packing: Packing,
}

impl Stage for Read {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (context, columns) = (sources.context, result.columns());
        let row = self.picture.frame_row(rows.start as u32).min(self.last_row);
        let start = context.planes[self.plane].row_start(row) + self.packing.step * columns.start;
        let samples = result.samples_mut(rows.start);
        (self.packing).unpack(context.level, &context.input[start..], samples);
    }

    fn is_cheap(&self) -> bool {
        true
    }
}

pub struct Load {
    pub stored: NodeId,
    pub storage: Storage,
}

impl Stage for Load {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (context, columns) = (sources.context, result.columns());
        let [width, _] = context.nodes[self.stored].size;
        let (first, size) = (rows.start * width + columns.start, self.storage.step());
        let bytes = &context.stores[self.stored][first * size..][..columns.len() * size];
        let samples = result.samples_mut(rows.start);
        match self.storage {
            Storage::Floats => bytemuck::cast_slice_mut(samples).copy_from_slice(bytes),
            Storage::Shorts => Packing::SHORTS.unpack(context.level, bytes, samples),
        }
    }

    fn is_cheap(&self) -> bool {
        true
    }
}
