//! A pass writes one stored channel or one field of the output, in independent bands of rows.

use std::ops::Range;

use frame::Field;

use super::area::Area;
use super::bands::RowsMut;
use super::node::{Context, Node, NodeId, mirrored_source_rows};
use super::ring::{BATCH, CacheLine, Ring, RingLayout};
use super::strip::Strip;
use super::target::Target;
use crate::plan::grow;

#[derive(Clone, Copy)]
pub enum Destination {
    Store { id: NodeId, bytes: usize },
    Output(Field),
}

pub struct Pass {
    pub destination: Destination,
    /// One for each plane of the destination.
    pub targets: Vec<Target>,
    /// One for each node. It has no rows if the pass does not use that node.
    rings: Vec<RingLayout>,
    strip_width: usize,
}

/// Consecutive rows of pixels, and their memory in each plane.
pub struct Band<'a> {
    pub rows: Range<usize>,
    pub planes: Vec<RowsMut<'a>>,
}

impl Pass {
    pub fn new(nodes: &[Node], destination: Destination, targets: Vec<Target>) -> Self {
        let mut rings = vec![RingLayout::default(); nodes.len()];
        let require = |rings: &mut [RingLayout], id: NodeId, rows_held: usize, margin: usize| {
            // The last row held may be the first of a batch.
            let stage = &nodes[id].stage;
            let ahead = if stage.is_cheap() {
                0
            } else {
                stage.batch() - 1
            };
            rings[id] = RingLayout {
                width: nodes[id].size[0],
                margin: rings[id].margin.max(margin),
                rows: rings[id].rows.max(rows_held + ahead),
                encoding: nodes[id].encoding,
            };
        };
        for target in &targets {
            require(&mut rings, target.node, 1, 0);
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if rings[id].rows > 0 {
                for &source in &node.sources {
                    require(&mut rings, source, node.rows_held, node.stage.margin());
                }
            }
        }
        Self {
            strip_width: Strip::best_width(nodes, &rings, &targets),
            destination,
            targets,
            rings,
        }
    }

    /// The nodes that this pass uses.
    pub fn nodes<'a>(&self, nodes: &'a [Node]) -> impl Iterator<Item = &'a Node> {
        let has_ring = |(node, ring): (_, &RingLayout)| (ring.rows > 0).then_some(node);
        nodes.iter().zip(&self.rings).filter_map(has_ring)
    }

    /// The size of the arena that each thread needs.
    pub fn lines(&self) -> usize {
        self.rings.iter().map(|ring| ring.lines()).sum()
    }

    pub fn strips(&self, nodes: &[Node], Area([columns, _]): &Area) -> Vec<Strip> {
        Strip::split(nodes, &self.targets, columns.clone(), self.strip_width)
    }

    pub fn write(
        &self,
        context: &Context,
        strips: &[Strip],
        mut band: Band,
        arena: &mut [CacheLine],
    ) {
        let needed = self.node_rows(context.nodes, band.rows.clone());
        // A field may have no row in a plane.
        let end_of = |(target, rows): (&Target, &RowsMut)| {
            needed[target.node]
                .end
                .min(needed[target.node].start + rows.count())
        };
        let ends = Vec::from_iter(self.targets.iter().zip(&band.planes).map(end_of));
        for strip in strips {
            let mut arena = &mut *arena;
            let mut rings = Vec::with_capacity(self.rings.len());
            for (id, node) in context.nodes.iter().enumerate() {
                let original = node.stage.original(context, node.encoding);
                rings.push(Ring::new(
                    self.rings[id],
                    &strip.columns[id],
                    original,
                    &mut arena,
                ));
            }
            for (target, rows) in self.targets.iter().zip(&mut band.planes) {
                let layout = self.rings[target.node];
                let columns = &strip.columns[target.node];
                let slots = rows.narrowed(columns.end * layout.encoding.bytes());
                let first_row = band.rows.start >> target.row_shift;
                rings[target.node] = Ring::over(slots, first_row, layout, columns);
            }
            // The planes advance together, because they may depend on the same rows.
            for top in band.rows.clone().step_by(2 * BATCH) {
                for (target, end) in self.targets.iter().zip(&ends) {
                    let batch = context.nodes[target.node].stage.batch();
                    let end = ((top + 2 * BATCH) >> target.row_shift).min(*end);
                    for y in (top >> target.row_shift..end).step_by(batch) {
                        context.fill(target.node, y..end.min(y + batch), &mut rings, &needed);
                    }
                }
            }
        }
    }

    /// For each node, the rows that go into these `rows` of the first plane.
    pub fn node_rows(&self, nodes: &[Node], rows: Range<usize>) -> Vec<Range<usize>> {
        let mut needed = vec![0..0; nodes.len()];
        for target in &self.targets {
            let end = rows.end.div_ceil(1 << target.row_shift);
            let height = nodes[target.node].size[1];
            needed[target.node] = rows.start >> target.row_shift..end.min(height);
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if !needed[id].is_empty() {
                for &source in &node.sources {
                    let rows = mirrored_source_rows(
                        &*node.stage,
                        needed[id].clone(),
                        nodes[source].size[1],
                    );
                    grow(&mut needed[source], rows);
                }
            }
        }
        needed
    }
}
