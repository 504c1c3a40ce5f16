//! Where whole rows would not stay in cache, a band is made in strips, from left to right.

use std::ops::Range;

use super::graph::Node;
use super::pass::Target;
use super::ring::{BLOCK, Line, Shape, whole_blocks};
use crate::plan::{hull, mirrored};

/// What the rings of a strip should fit in: the second-level cache of a recent core.
const CACHE_BYTES: usize = 1 << 20;

/// Narrower strips lose more in starting each row than they gain.
const LEAST_PIXELS: usize = 1900;

/// Neighbours both make the columns within reach of their border. That may add this much work.
const MOST_OVERLAP: f64 = 0.25;

/// Whole blocks of every channel.
const UNIT: usize = 2 * BLOCK;

pub struct Strip {
    /// Of the widest channel that is written.
    pixels: Range<usize>,
    full_width: usize,
    /// For each node, those that go into it.
    pub columns: Vec<Range<usize>>,
}

impl Strip {
    pub fn split(nodes: &[Node], rings: &[Shape], targets: &[Target]) -> Vec<Self> {
        let full_width = nodes[targets[0].nodes[0]].size[0];
        let strips = |count: usize| {
            let width = full_width.div_ceil(count).next_multiple_of(UNIT);
            let strip = |first| Self::new(nodes, targets, first..first + width, full_width);
            Vec::from_iter((0..full_width).step_by(width).map(strip))
        };
        let work = |strips: &[Self]| strips.iter().map(|s| s.work(nodes)).sum::<usize>() as f64;

        let whole = strips(1);
        let bytes: usize = rings.iter().map(|r| r.lines() * size_of::<Line>()).sum();
        let widest = rings.iter().map(|ring| ring.width).max().unwrap_or(0);
        let most = bytes.div_ceil(CACHE_BYTES).min(widest / LEAST_PIXELS);
        let mut narrowest_first = (2..=most).rev().map(strips);
        let allowed = work(&whole) * (1.0 + MOST_OVERLAP);
        (narrowest_first.find(|strips| work(strips) <= allowed)).unwrap_or(whole)
    }

    fn new(nodes: &[Node], targets: &[Target], pixels: Range<usize>, full_width: usize) -> Self {
        let mut strip = Self {
            pixels,
            full_width,
            columns: vec![0..0; nodes.len()],
        };
        for &id in targets.iter().flat_map(|target| &target.nodes) {
            strip.require(id, strip.share_of(nodes[id].size[0]));
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if !strip.columns[id].is_empty() {
                let positions = node.stage.source_columns(strip.columns[id].clone());
                for &source in &node.sources {
                    strip.require(source, mirrored(positions.clone(), nodes[source].size[0]));
                }
            }
        }
        strip
    }

    /// Its columns of a written channel, which may have half as many.
    pub fn share_of(&self, width: usize) -> Range<usize> {
        let halvings = u32::from(width < self.full_width);
        self.pixels.start >> halvings..width.min(self.pixels.end >> halvings)
    }

    fn require(&mut self, id: usize, columns: Range<usize>) {
        let both = [self.columns[id].clone(), columns];
        self.columns[id] = hull(both.into_iter().filter(|range| !range.is_empty()));
    }

    fn work(&self, nodes: &[Node]) -> usize {
        let samples = |(node, columns): (&Node, _)| node.size[1] * whole_blocks(columns).len();
        nodes.iter().zip(&self.columns).map(samples).sum()
    }
}
