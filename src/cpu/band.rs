//! One thread's way through the graph: a row is made when it is asked for and not held.

use std::array;
use std::ops::Range;

use fearless_simd::Level;

use super::graph::{Node, NodeId};
use super::ring::{Ring, View};
use crate::frame::Plane;
use crate::plan::Mask;

/// As many as a pixel has components.
pub const MOST_SOURCES: usize = 4;

/// All that the threads share while they work on a frame.
pub struct Context<'a> {
    pub level: Level,
    pub nodes: &'a [Node],
    pub input: &'a [u8],
    pub planes: &'a [Plane],
    pub mask: &'a Mask,
    /// By the node that was stored.
    pub stores: &'a [Vec<u8>],
}

/// The rows that a stage can draw on. Its sources are numbered in the order they were given.
pub struct Sources<'a, 'ring> {
    pub context: &'a Context<'a>,
    pub ids: &'a [NodeId],
    /// The columns that the stage works on.
    pub blocks: Range<usize>,
    /// How many rows of a source can be held at once.
    pub window: usize,
    /// For each earlier node.
    pub rings: &'a mut [Ring<'ring>],
    /// For each node, the end of the rows that this band needs.
    pub ends: &'a [usize],
}

impl Sources<'_, '_> {
    pub fn level(&self) -> Level {
        self.context.level
    }

    /// Holds `rows` of a source at once. They must fit the window.
    pub fn fetch(&mut self, source: usize, rows: Range<usize>) -> View<'_> {
        let (context, id) = (self.context, self.ids[source]);
        let node = &context.nodes[id];
        let (earlier, [ring, ..]) = self.rings.split_at_mut(id) else {
            unreachable!("a source comes before its stage")
        };
        let mut sources = Sources {
            context,
            ids: &node.sources,
            blocks: ring.blocks(),
            window: node.window,
            rings: earlier,
            ends: self.ends,
        };
        for y in rows {
            if !ring.holds(y) {
                let batch = y..self.ends[id].clamp(y + 1, y + node.stage.batch());
                node.stage.fill(batch.clone(), &mut sources, ring);
                batch.for_each(|y| ring.commit(y));
            }
        }
        ring.view(self.blocks.clone())
    }

    pub fn row(&mut self, source: usize, y: usize) -> &[f32] {
        self.fetch(source, y..y + 1).row(y)
    }

    /// A row of each of the first `N` sources.
    pub fn rows<const N: usize>(&mut self, rows: [usize; N]) -> [&[f32]; N] {
        self.hold(&rows);
        array::from_fn(|source| self.view(source, self.blocks.clone()).row(rows[source]))
    }

    /// Holds a row of each of the first sources at once.
    pub fn hold(&mut self, rows: &[usize]) {
        if let &[y] = rows {
            self.fetch(0, y..y + 1);
            return;
        }
        let order = &mut array::from_fn::<_, MOST_SOURCES, _>(|source| source)[..rows.len()];
        order.sort_unstable_by_key(|&source| self.ids[source]);
        // Making a row can evict those of earlier nodes, and no others.
        for &source in order.iter().rev() {
            self.fetch(source, rows[source]..rows[source] + 1);
        }
    }

    /// What a source holds already.
    pub fn view(&self, source: usize, blocks: Range<usize>) -> View<'_> {
        self.rings[self.ids[source]].view(blocks)
    }
}
