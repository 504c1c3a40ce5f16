//! Where whole rows would not stay in cache, a band is computed in vertical strips, from left to right.

use std::ops::Range;

use super::node::{Node, NodeId};
use super::ring::{BLOCK, CacheLine, RingLayout, whole_blocks};
use crate::plan::{grow, mirrored};

/// What the rings of a strip should fit in: the second-level cache of a recent core.
const CACHE_BYTES: usize = 1 << 20;

/// Narrower strips lose more in starting each row than they gain.
const MIN_PIXELS: usize = 1900;

/// Neighbouring strips both compute the columns near their border. This limits the added work.
const MAX_OVERLAP: f64 = 0.25;

/// Strips are a multiple of this many pixels, which is whole blocks of subsampled channels too.
pub const UNIT: usize = 2 * BLOCK;

pub struct Strip {
    /// Its columns of the widest output.
    pixels: Range<usize>,
    full_width: usize,
    /// For each node, the columns that the strip depends on.
    pub columns: Vec<Range<usize>>,
}

impl Strip {
    pub fn split(
        nodes: &[Node],
        outputs: &[NodeId],
        columns: Range<usize>,
        width: usize,
    ) -> Vec<Self> {
        let full_width = nodes[outputs[0]].size[0];
        let strip = |first: usize| {
            Self::new(
                nodes,
                outputs,
                first..columns.end.min(first + width),
                full_width,
            )
        };
        Vec::from_iter(
            (columns.start..columns.end.min(full_width))
                .step_by(width)
                .map(strip),
        )
    }

    pub fn best_width(nodes: &[Node], rings: &[RingLayout], outputs: &[NodeId]) -> usize {
        let width =
            |count: usize| (nodes[outputs[0]].size[0].div_ceil(count)).next_multiple_of(UNIT);
        let work = |width: usize| {
            let strips = Self::split(nodes, outputs, 0..usize::MAX, width);
            strips.iter().map(|strip| strip.work(nodes)).sum::<usize>() as f64
        };
        let bytes: usize = rings
            .iter()
            .map(|r| r.lines() * size_of::<CacheLine>())
            .sum();
        let widest = rings.iter().map(|ring| ring.width).max().unwrap_or(0);
        let most = bytes.div_ceil(CACHE_BYTES).min(widest / MIN_PIXELS);
        let mut narrowest_first = (2..=most).rev().map(width);
        let allowed = work(width(1)) * (1.0 + MAX_OVERLAP);
        (narrowest_first.find(|&width| work(width) <= allowed)).unwrap_or(width(1))
    }

    fn new(nodes: &[Node], outputs: &[NodeId], pixels: Range<usize>, full_width: usize) -> Self {
        let mut strip = Self {
            pixels,
            full_width,
            columns: vec![0..0; nodes.len()],
        };
        for &id in outputs {
            let columns = strip.columns_of(nodes[id].size[0]);
            grow(&mut strip.columns[id], columns);
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if !strip.columns[id].is_empty() {
                let positions = node.stage.source_columns(strip.columns[id].clone());
                for &source in &node.sources {
                    grow(
                        &mut strip.columns[source],
                        mirrored(positions.clone(), nodes[source].size[0]),
                    );
                }
            }
        }
        strip
    }

    /// Its columns of an output of this `width`, which may be subsampled.
    pub fn columns_of(&self, width: usize) -> Range<usize> {
        let shift = u32::from(width < self.full_width);
        self.pixels.start >> shift..width.min(self.pixels.end >> shift)
    }

    fn work(&self, nodes: &[Node]) -> usize {
        let samples = |(node, columns): (&Node, _)| node.size[1] * whole_blocks(columns).len();
        nodes.iter().zip(&self.columns).map(samples).sum()
    }
}
