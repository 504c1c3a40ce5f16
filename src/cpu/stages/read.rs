//! Stages that read from memory: the input frame, or a channel that an earlier pass stored.

use std::ops::Range;

use fearless_simd::dispatch;
use frame::{Field, Plane};

use super::{BATCH, Encoding, Ring, Sources, Stage, Unpack};
use crate::cpu::node::{Context, NodeId};

pub struct Read {
    pub field: Field,
    pub unpack: Unpack,
    /// A field that has no row in the plane uses the other field's.
    pub last_row: u32,
}

impl Stage for Read {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let context = sources.context;
        let plane = context.planes[self.unpack.component.plane];
        let blocks = result.blocks();
        let to_next_batch = plane.stride * (BATCH as isize * self.field.row_step as isize);
        dispatch!(context.level, simd => for y in rows {
            let row = self.field.frame_row(y as u32).min(self.last_row);
            let bytes = &context.input[plane.row_start(row)..];
            self.unpack.row(simd, bytes, &blocks, to_next_batch, result.writer(y));
        });
    }

    fn is_cheap(&self) -> bool {
        true
    }

    fn original<'a>(&self, context: &Context<'a>, encoding: Encoding) -> Option<(&'a [u8], Plane)> {
        let plane = context.planes[self.unpack.component.plane];
        let rows = Plane {
            offset: plane.row_start(self.field.first_row.min(self.last_row)),
            stride: plane.stride * self.field.row_step as isize,
        };
        let is_dense = self.unpack.component.step == 1 && encoding == Encoding::Byte;
        is_dense.then_some((context.input, rows))
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        self.unpack.can_write(encoding)
    }
}

pub struct Load {
    pub stored: NodeId,
}

impl Stage for Load {
    fn original<'a>(&self, context: &Context<'a>, encoding: Encoding) -> Option<(&'a [u8], Plane)> {
        let stride = (context.nodes[self.stored].size[0] * encoding.bytes()) as isize;
        // A resampling reads pairs of fixed-point samples as aligned words.
        let is_aligned = encoding.bytes() != 2 || stride % 4 == 0;
        is_aligned.then_some((context.stores[self.stored], Plane { offset: 0, stride }))
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let [width, _] = sources.context.nodes[self.stored].size;
        let store = sources.context.stores[self.stored];
        let columns = result.columns();
        let size = result.encoding().bytes();
        for y in rows {
            let bytes = &store[(y * width + columns.start) * size..][..columns.len() * size];
            result.writer(y).bytes[..bytes.len()].copy_from_slice(bytes);
        }
    }

    fn is_cheap(&self) -> bool {
        true
    }
}
