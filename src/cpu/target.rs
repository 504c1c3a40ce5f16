//! One plane of what a pass writes.

use std::ops::Range;

use super::bands::RowsMut;
use super::node::{Node, NodeId};

pub struct Target {
    /// It writes straight to the plane, so no other node reads it.
    pub node: NodeId,
    /// The node's samples for every two pixels of a row.
    pub samples_per_pair: usize,
    /// 1 if it has half as many rows as the frame, and otherwise 0.
    pub row_shift: u32,
}

impl Target {
    /// The pixels of a row, or one more.
    pub fn width(&self, nodes: &[Node]) -> usize {
        2 * nodes[self.node].size[0] / self.samples_per_pair
    }

    /// The node's columns that hold these `pixels`, of which the first is even.
    pub fn columns(&self, nodes: &[Node], pixels: &Range<usize>) -> Range<usize> {
        let end = pixels.end.div_ceil(2) * self.samples_per_pair;
        pixels.start / 2 * self.samples_per_pair..end.min(nodes[self.node].size[0])
    }

    /// Gives the memory that holds no samples a value. Padding becomes zero, and spare rows
    /// repeat the last.
    pub fn fill_spare(&self, nodes: &[Node], rows: &mut RowsMut) {
        let Node { size, encoding, .. } = nodes[self.node];
        let row_bytes = size[0] * encoding.bytes();
        if rows.length > row_bytes {
            rows.iter().for_each(|row| row[row_bytes..].fill(0));
        }
        let mut rows = rows.iter().skip(size[1] - 1);
        if let Some(last) = rows.next() {
            rows.for_each(|spare| spare.copy_from_slice(last));
        }
    }
}
