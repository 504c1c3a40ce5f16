//! Stages that read from memory: the input frame, or a channel that an earlier pass stored.

use std::ops::Range;

use frame::Field;

use super::{Ring, Sources, Stage};
use crate::cpu::node::NodeId;
use crate::cpu::packing::Packing;

pub struct Read {
    pub field: Field,
    pub plane: usize,
    /// A field that has no row in the plane uses the other field's.
    pub last_row: u32,
    pub packing: Packing,
}

impl Stage for Read {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (context, columns) = (sources.context, result.columns());
        let row = self.field.frame_row(rows.start as u32).min(self.last_row);
        let start = context.planes[self.plane].row_start(row) + self.packing.step * columns.start;
        let samples = result.samples_mut(rows.start);
        (self.packing).unpack(context.level, &context.input[start..], samples);
    }

    fn is_cheap(&self) -> bool {
        true
    }
}

/// How the samples of a stored channel are kept.
#[derive(Clone, Copy)]
pub enum Storage {
    F32,
    /// Scaled to the channel's range of values, where floats would take too much memory.
    U16,
}

impl Storage {
    pub fn sample_bytes(self) -> usize {
        match self {
            Self::F32 => size_of::<f32>(),
            Self::U16 => size_of::<u16>(),
        }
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
        let (first, size) = (
            rows.start * width + columns.start,
            self.storage.sample_bytes(),
        );
        let bytes = &context.stores[self.stored][first * size..][..columns.len() * size];
        let samples = result.samples_mut(rows.start);
        match self.storage {
            Storage::F32 => bytemuck::cast_slice_mut(samples).copy_from_slice(bytes),
            Storage::U16 => Packing::U16.unpack(context.level, bytes, samples),
        }
    }

    fn is_cheap(&self) -> bool {
        true
    }
}
