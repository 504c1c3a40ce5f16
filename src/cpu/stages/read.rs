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
        let (context, width) = (sources.context, result.width());
        let row = self.picture.frame_row(rows.start as u32).min(self.last_row);
        let bytes = &context.input[context.planes[self.plane].row_start(row)..];
        (self.packing).unpack(
            context.level,
            bytes,
            &mut result.row_mut(rows.start)[..width],
        );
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
        let (context, width) = (sources.context, result.width());
        let length = self.storage.row_bytes(width);
        let bytes = &context.stores[self.stored][rows.start * length..][..length];
        let samples = &mut result.row_mut(rows.start)[..width];
        match self.storage {
            Storage::Floats => bytemuck::cast_slice_mut(samples).copy_from_slice(bytes),
            Storage::Shorts => Packing::SHORTS.unpack(context.level, bytes, samples),
        }
    }

    fn is_cheap(&self) -> bool {
        true
    }
}
