//! A node of the graph, and how it pulls rows from its sources: each is computed on demand.

use std::array;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;
use frame::{PerAxis, Plane};

use super::Error;
use super::encoding::Encoding;
use super::ring::{BATCH, Ring, View};
use crate::plan::{Mask, mirrored};

/// The most rows of a channel that are held at once.
pub const MAX_ROWS_HELD: usize = 64;

/// An index into the graph's nodes. A node's sources come before it.
pub type NodeId = usize;

#[derive(Clone)]
pub struct Node {
    pub stage: Arc<dyn Stage>,
    pub sources: Vec<NodeId>,
    pub size: PerAxis<usize>,
    pub encoding: Encoding,
    /// How many rows of each source it needs at once.
    pub rows_held: usize,
    /// How many rows of the frame, besides its own, one of its rows depends on.
    pub halo: usize,
    /// The stored node that it loads, if any.
    pub loads: Option<NodeId>,
    /// What remains to be done once all its rows are stored, if a sample can depend on any other.
    pub finish: Option<Finish>,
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
        BATCH
    }

    /// How far from a sample it reads, along each axis.
    fn reach(&self) -> PerAxis<usize> {
        [0, 0]
    }

    /// The rows of its sources, before mirroring, that row `y` depends on.
    fn source_rows(&self, y: usize) -> Range<i32> {
        let [_, reach] = self.reach();
        y as i32 - reach as i32..(y + reach + 1) as i32
    }

    /// The same for a range of columns.
    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        let reach = self.reach()[0].max(self.margin());
        columns.start as i32 - reach as i32..(columns.end + reach) as i32
    }

    /// How many source rows it takes at a time, if a batch depends on too many to hold.
    fn min_rows_held(&self) -> usize {
        1
    }

    /// How many mirrored samples its sources need on each side of a row.
    fn margin(&self) -> usize {
        0
    }

    /// Whether it works within one row, and so fast that computing a row twice beats storing it.
    fn is_cheap(&self) -> bool {
        false
    }

    /// Where its rows lie in memory, if it only copies them.
    fn original<'a>(&self, _: &Context<'a>, _: Encoding) -> Option<(&'a [u8], Plane)> {
        None
    }

    /// Whether it writes through [`Ring::writer`], and can give this encoding without a further stage.
    fn can_write(&self, _: Encoding) -> bool {
        false
    }
}

/// Changes a whole channel of this size in place.
pub type Finish = fn(&mut [u16], PerAxis<usize>) -> Result<(), Error>;

/// The rows of a source of this `height` that `rows` of the stage's result depend on.
pub fn mirrored_source_rows(stage: &dyn Stage, rows: Range<usize>, height: usize) -> Range<usize> {
    let [first, last] = [rows.start, rows.end - 1].map(|y| stage.source_rows(y));
    mirrored(first.start..last.end, height)
}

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

impl Context<'_> {
    /// Computes a batch of a node's rows into its ring.
    pub fn fill(
        &self,
        id: NodeId,
        rows: Range<usize>,
        rings: &mut [Ring],
        needed: &[Range<usize>],
    ) {
        let node = &self.nodes[id];
        let (earlier, [ring, ..]) = rings.split_at_mut(id) else {
            unreachable!("each node has a ring")
        };
        let mut sources = Sources {
            context: self,
            ids: &node.sources,
            blocks: ring.blocks(),
            rows_held: node.rows_held,
            rings: earlier,
            needed,
        };
        node.stage.fill(rows, &mut sources, ring);
    }
}

/// The rows that a stage can read. Its sources are numbered in the order they were given.
pub struct Sources<'a, 'ring> {
    pub context: &'a Context<'a>,
    ids: &'a [NodeId],
    /// The columns that the stage works on.
    blocks: Range<usize>,
    /// How many rows of a source can be held at once.
    rows_held: usize,
    /// One for each node before the stage.
    rings: &'a mut [Ring<'ring>],
    /// For each node, the rows that this band needs.
    needed: &'a [Range<usize>],
}

impl Sources<'_, '_> {
    pub fn level(&self) -> Level {
        self.context.level
    }

    /// Computes any missing `rows` of a source. They must fit `rows_held`.
    pub fn fetch<T>(&mut self, source: usize, rows: Range<usize>) -> View<'_, T> {
        self.compute(source, rows);
        self.view(source)
    }

    fn compute(&mut self, source: usize, rows: Range<usize>) {
        let id = self.ids[source];
        let stage = &self.context.nodes[id].stage;
        let mut y = self.rings[id].first_missing(&rows);
        while y < rows.end {
            // A cheap stage may be read out of order, so it computes nothing ahead.
            let limit = if stage.is_cheap() {
                rows.end
            } else {
                self.needed[id].end.max(rows.end)
            };
            let batch = y..limit.min(y + stage.batch());
            y = batch.end;
            self.context
                .fill(id, batch.clone(), self.rings, self.needed);
            self.rings[id].commit(batch);
        }
    }

    /// For a stage that reads `rows` out of order. If they fit `rows_held`, this computes them from
    /// top to bottom, as a streamed source needs.
    pub fn prefetch(&mut self, source: usize, rows: Range<usize>) {
        if rows.len() <= self.rows_held {
            self.compute(source, rows);
        }
    }

    pub fn row(&mut self, source: usize, y: usize) -> &[f32] {
        self.fetch(source, y..y + 1).row(y)
    }

    /// A row of each of the first `N` sources.
    pub fn rows<const N: usize>(&mut self, rows: [usize; N]) -> [&[f32]; N] {
        self.compute_each(rows.map(|y| y..y + 1));
        array::from_fn(|source| self.view(source).row(rows[source]))
    }

    /// The same `rows` of each of the first `N` sources.
    pub fn fetch_each<T, const N: usize>(&mut self, rows: &Range<usize>) -> [View<'_, T>; N] {
        self.compute_each::<N>(array::from_fn(|_| rows.clone()));
        array::from_fn(|source| self.view(source))
    }

    fn compute_each<const N: usize>(&mut self, rows: [Range<usize>; N]) {
        let mut order: [usize; N] = array::from_fn(|source| source);
        order.sort_unstable_by_key(|&source| self.ids[source]);
        // Computing a row can evict rows of earlier nodes, so later nodes go first.
        for &source in order.iter().rev() {
            self.compute(source, rows[source].clone());
        }
    }

    pub fn size(&self, source: usize) -> PerAxis<usize> {
        self.context.nodes[self.ids[source]].size
    }

    pub fn encoding(&self, source: usize) -> Encoding {
        self.rings[self.ids[source]].encoding()
    }

    fn view<T>(&self, source: usize) -> View<'_, T> {
        self.rings[self.ids[source]].view(self.blocks.clone())
    }
}
