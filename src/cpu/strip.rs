//! Where whole rows would not stay in cache, a band is computed in vertical strips, from left to right.

use std::ops::Range;

use super::node::Node;
use super::ring::{BLOCK, LINE_BYTES, RingLayout, whole_blocks};
use super::target::Target;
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
    /// For each node, the columns that the strip depends on.
    pub columns: Vec<Range<usize>>,
}

impl Strip {
    pub fn split(
        nodes: &[Node],
        targets: &[Target],
        pixels: Range<usize>,
        width: usize,
    ) -> Vec<Self> {
        let end = pixels.end.min(targets[0].width(nodes));
        let strip = |first: usize| Self::new(nodes, targets, first..end.min(first + width));
        (pixels.start..end).step_by(width).map(strip).collect()
    }

    pub fn best_width(nodes: &[Node], rings: &[RingLayout], targets: &[Target]) -> usize {
        let width = |count: usize| {
            targets[0]
                .width(nodes)
                .div_ceil(count)
                .next_multiple_of(UNIT)
        };
        let work = |width: usize| {
            let strips = Self::split(nodes, targets, 0..usize::MAX, width);
            strips.iter().map(|strip| strip.work(nodes)).sum::<usize>() as f64
        };
        let bytes: usize = rings.iter().map(|ring| ring.lines() * LINE_BYTES).sum();
        let is_input = |(node, _): &(&Node, &RingLayout)| node.sources.is_empty();
        let inputs = nodes.iter().zip(rings).filter(is_input);
        let widest = inputs.map(|(_, ring)| ring.width).max().unwrap_or(0);
        let most = bytes.div_ceil(CACHE_BYTES).min(widest / MIN_PIXELS);
        let mut narrowest_first = (2..=most).rev().map(width);
        let allowed = work(width(1)) * (1.0 + MAX_OVERLAP);
        (narrowest_first.find(|&width| work(width) <= allowed)).unwrap_or(width(1))
    }

    fn new(nodes: &[Node], targets: &[Target], pixels: Range<usize>) -> Self {
        let mut columns = vec![0..0; nodes.len()];
        for target in targets {
            columns[target.node] = target.columns(nodes, &pixels);
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if !columns[id].is_empty() {
                let positions = node.stage.source_columns(columns[id].clone());
                for &source in &node.sources {
                    let samples = mirrored(positions.clone(), nodes[source].size[0]);
                    grow(&mut columns[source], samples);
                }
            }
        }
        Self { columns }
    }

    fn work(&self, nodes: &[Node]) -> usize {
        let samples = |(node, columns): (&Node, _)| node.size[1] * whole_blocks(columns).len();
        nodes.iter().zip(&self.columns).map(samples).sum()
    }
}
