//! A pass writes a stored channel or a picture of the output, in bands that share nothing.

use std::ops::Range;

use super::band::{Context, MOST_SOURCES, Sources};
use super::cells::Cells;
use super::graph::{Node, NodeId, source_rows};
use super::packing::Packing;
use super::ring::{Line, Ring, Shape, whole_blocks};
use super::strip::Strip;
use crate::frame::Picture;

#[derive(Clone, Copy)]
pub enum Destination {
    Store { id: NodeId, bytes: usize },
    Output(Picture),
}

/// What goes into one plane of the destination.
pub struct Target {
    pub nodes: Vec<NodeId>,
    /// One for each node, with equal steps together; or none, to write the only node's floats.
    pub packings: Vec<Packing>,
    /// The bytes of a row that hold samples. The rest become zero.
    pub row_bytes: usize,
    /// 1 if it has half as many rows as the frame, and otherwise 0.
    pub halvings: u32,
}

pub struct Pass {
    pub destination: Destination,
    pub targets: Vec<Target>,
    /// For each node. Those that play no part have no rows.
    rings: Vec<Shape>,
    strips: Vec<Strip>,
}

/// Consecutive rows of pixels, and the room for each plane's share of them.
pub struct Band<'a, 'row> {
    pub rows: Range<usize>,
    pub planes: Vec<&'a mut [&'row mut [u8]]>,
}

impl Pass {
    pub fn new(nodes: &[Node], destination: Destination, targets: Vec<Target>) -> Self {
        let mut rings = vec![Shape::default(); nodes.len()];
        let require = |rings: &mut [Shape], id: NodeId, window: usize, margin: usize| {
            rings[id] = Shape {
                width: nodes[id].size[0],
                margin: rings[id].margin.max(margin),
                // The window's last row may be the first of a batch.
                rows: rings[id].rows.max(window + nodes[id].stage.batch() - 1),
            };
        };
        for &id in targets.iter().flat_map(|target| &target.nodes) {
            require(&mut rings, id, 1, 0);
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if rings[id].rows > 0 {
                for &source in &node.sources {
                    require(&mut rings, source, node.window, node.stage.margin());
                }
            }
        }
        Self {
            strips: Strip::split(nodes, &rings, &targets),
            destination,
            targets,
            rings,
        }
    }

    /// The nodes that play a part.
    pub fn nodes<'a>(&self, nodes: &'a [Node]) -> impl Iterator<Item = &'a Node> {
        let has_ring = |(node, ring): (_, &Shape)| (ring.rows > 0).then_some(node);
        nodes.iter().zip(&self.rings).filter_map(has_ring)
    }

    /// The size of the arena that each thread needs.
    pub fn lines(&self) -> usize {
        self.rings.iter().map(|ring| ring.lines()).sum()
    }

    pub fn write(&self, context: &Context, mut band: Band, arena: &mut [Line]) {
        let ends = self.ends(context.nodes, band.rows.end);
        for strip in &self.strips {
            let mut arena = &mut *arena;
            let mut rings: Vec<Ring> = (self.rings.iter().zip(&strip.columns))
                .map(|(&shape, columns)| Ring::new(shape, columns, &mut arena))
                .collect();
            // The planes advance together, because they may draw on the same rows.
            for y in band.rows.clone() {
                for (target, rows) in self.targets.iter().zip(&mut band.planes) {
                    let [first, row] = [band.rows.start, y].map(|y| y >> target.halvings);
                    let is_due = (y + 1) >> target.halvings > row || y + 1 == band.rows.end;
                    if let Some(bytes) = rows.get_mut(row - first).filter(|_| is_due) {
                        let mut sources = Sources {
                            context,
                            ids: &target.nodes,
                            blocks: 0..0,
                            window: 1,
                            rings: &mut rings,
                            ends: &ends,
                        };
                        target.write_row(&mut sources, strip, row, bytes);
                    }
                }
            }
        }
    }

    /// For each node, the end of the rows that go into the first plane's rows before `end`.
    fn ends(&self, nodes: &[Node], end: usize) -> Vec<usize> {
        let mut ends = vec![0; nodes.len()];
        for target in &self.targets {
            for &id in &target.nodes {
                let needed = end.div_ceil(1 << target.halvings).min(nodes[id].size[1]);
                ends[id] = needed.max(ends[id]);
            }
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if ends[id] > 0 {
                for &source in &node.sources {
                    let needed = source_rows(&*node.stage, 0..ends[id], nodes[source].size[1]);
                    ends[source] = needed.end.max(ends[source]);
                }
            }
        }
        ends
    }
}

impl Target {
    fn write_row(&self, sources: &mut Sources, strip: &Strip, row: usize, bytes: &mut [u8]) {
        let nodes = sources.context.nodes;
        // A plane may have room for more rows than it holds.
        let y = row.min(nodes[self.nodes[0]].size[1] - 1);
        sources.hold(&[y; MOST_SOURCES][..self.nodes.len()]);
        let columns = |index: usize| strip.share_of(nodes[self.nodes[index]].size[0]);
        let samples = |index| sources.view(index, whole_blocks(&columns(index))).row(y);

        if self.packings.is_empty() {
            let floats = bytemuck::cast_slice(&samples(0)[..columns(0).len()]);
            let start = columns(0).start * size_of::<f32>();
            return bytes[start..][..floats.len()].copy_from_slice(floats);
        }
        let (bytes, padding) = bytes.split_at_mut(self.row_bytes);
        padding.fill(0);
        let mut channels = [(Packing::SHORTS, &[][..]); MOST_SOURCES];
        for (index, &packing) in self.packings.iter().enumerate() {
            channels[index] = (packing, samples(index));
        }
        let mut first = 0;
        for channels in channels[..self.packings.len()].chunk_by(|a, b| a.0.step == b.0.step) {
            let columns = columns(first);
            let cells = Cells {
                channels,
                count: columns.len(),
                joins_others: first > 0,
            };
            cells.pack(
                sources.level(),
                &mut bytes[columns.start * channels[0].0.step..],
            );
            first += channels.len();
        }
    }
}
