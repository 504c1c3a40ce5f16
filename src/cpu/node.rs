//! A node of the graph, and how it pulls rows from its sources: each is computed on demand.

use std::array;
use std::ops::Range;

use fearless_simd::Level;
use frame::{PerAxis, Plane};

use super::Error;
use super::ring::{Ring, View};
use crate::plan::{Mask, mirrored};

/// An index into the graph's nodes. A node's sources come before it.
pub type NodeId = usize;

pub struct Node {
    pub stage: Box<dyn Stage>,
    pub sources: Vec<NodeId>,
    pub size: PerAxis<usize>,
    /// How many rows of each source it needs at once.
    pub rows_held: usize,
    /// How many rows of the frame, besides its own, one of its rows depends on.
    pub halo: usize,
    /// The stored node that it loads, if any.
    pub loads: Option<NodeId>,
    /// Whether its stage and all stages before it are [cheap](Stage::is_cheap).
    pub is_cheap: bool,
}

/// Computes rows of one channel from rows of others.
pub trait Stage: Send + Sync + 'static {
    /// Computes at most a batch of `rows`. Their values must not depend on how they are batched,
    /// or the output would depend on the number of threads.
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring);

    /// How many rows it prefers to compute at once.
    fn batch(&self) -> usize {
        1
    }

    /// The rows of its sources, before mirroring, that row `y` depends on.
    fn source_rows(&self, y: usize) -> Range<i32> {
        y as i32..y as i32 + 1
    }

    /// The same for a range of columns.
    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        columns.start as i32 - self.margin() as i32..(columns.end + self.margin()) as i32
    }

    /// How many source rows it takes at a time, if a batch depends on too many to hold.
    fn min_rows_held(&self) -> usize {
        1
    }

    /// How far it reads to the left and right of a sample.
    fn margin(&self) -> usize {
        0
    }

    /// Whether it works within one row, and so fast that computing a row twice beats storing it.
    fn is_cheap(&self) -> bool {
        false
    }

    /// What remains to be done once all its rows are stored, if a sample can depend on any other.
    fn finish(&self) -> Option<Finish> {
        None
    }
}

/// Changes a whole channel of this size in place.
pub type Finish = fn(&mut [u16], PerAxis<usize>) -> Result<(), Error>;

/// The rows of a source of this `height` that `rows` of the stage's result depend on.
pub fn mirrored_source_rows(stage: &dyn Stage, rows: Range<usize>, height: usize) -> Range<usize> {
    let [first, last] = [rows.start, rows.end - 1].map(|y| stage.source_rows(y));
    mirrored(first.start..last.end, height)
}

/// As many as a pixel has components.
pub const MAX_SOURCES: usize = 4;

/// All that the threads share while they work on a frame.
pub struct Context<'a> {
    pub level: Level,
    pub nodes: &'a [Node],
    pub input: &'a [u8],
    pub planes: &'a [Plane],
    pub mask: &'a Mask,
    /// The channels that earlier passes have stored, indexed by node.
    pub stores: &'a [&'a [u8]],
}

/// The rows that a stage can read. Its sources are numbered in the order they were given.
pub struct Sources<'a, 'ring> {
    pub context: &'a Context<'a>,
    pub ids: &'a [NodeId],
    /// The columns that the stage works on.
    pub blocks: Range<usize>,
    /// How many rows of a source can be held at once.
    pub rows_held: usize,
    /// One for each node before the stage.
    pub rings: &'a mut [Ring<'ring>],
    /// For each node, the rows that this band needs.
    pub needed: &'a [Range<usize>],
}

impl Sources<'_, '_> {
    pub fn level(&self) -> Level {
        self.context.level
    }

    /// Computes any missing `rows` of a source. They must fit `rows_held`.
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
            rows_held: node.rows_held,
            rings: earlier,
            needed: self.needed,
        };
        for y in rows {
            if !ring.holds(y) {
                let batch = y..self.needed[id].end.clamp(y + 1, y + node.stage.batch());
                node.stage.fill(batch.clone(), &mut sources, ring);
                batch.for_each(|y| ring.commit(y));
            }
        }
        ring.view(self.blocks.clone())
    }

    /// For a stage that reads `rows` out of order. If they fit `rows_held`, this computes them from
    /// top to bottom, as a streamed source needs.
    pub fn prefetch(&mut self, source: usize, rows: Range<usize>) {
        if rows.len() <= self.rows_held {
            self.fetch(source, rows);
        }
    }

    pub fn row(&mut self, source: usize, y: usize) -> &[f32] {
        self.fetch(source, y..y + 1).row(y)
    }

    /// A row of each of the first `N` sources.
    pub fn rows<const N: usize>(&mut self, rows: [usize; N]) -> [&[f32]; N] {
        self.fetch_each(&rows);
        array::from_fn(|source| self.view(source, self.blocks.clone()).row(rows[source]))
    }

    /// Computes row `rows[i]` of each source i, so that [`Self::view`] has them all at once.
    pub fn fetch_each(&mut self, rows: &[usize]) {
        if let &[y] = rows {
            self.fetch(0, y..y + 1);
            return;
        }
        let order = &mut array::from_fn::<_, MAX_SOURCES, _>(|source| source)[..rows.len()];
        order.sort_unstable_by_key(|&source| self.ids[source]);
        // Computing a row can evict rows of earlier nodes, so later nodes go first.
        for &source in order.iter().rev() {
            self.fetch(source, rows[source]..rows[source] + 1);
        }
    }

    /// The rows of a source that have been fetched.
    pub fn view(&self, source: usize, blocks: Range<usize>) -> View<'_> {
        self.rings[self.ids[source]].view(blocks)
    }
}
