//! A pass writes a stored channel or a picture of the output, in bands that share nothing.

use std::ops::Range;

use super::band::{Context, Sources};
use super::graph::{Node, NodeId, source_rows};
use super::packing::Packing;
use super::ring::{Line, Ring, Shape};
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
    /// One for each node, or none to write the only node's floats as they are.
    pub packings: Vec<Packing>,
    /// The bytes of a row that hold samples. The rest become zero.
    pub row_bytes: usize,
    /// The rows of the first plane to each of this one's.
    pub subsampling: usize,
}

pub struct Pass {
    pub destination: Destination,
    pub targets: Vec<Target>,
    /// For each node. Those that play no part have no rows.
    rings: Vec<Shape>,
    strips: Vec<Strip>,
}

/// Consecutive rows of the first plane, and the room for each plane's share of them.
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
                    let [first, row] = [band.rows.start, y].map(|y| y / target.subsampling);
                    let is_due = (y + 1) % target.subsampling == 0 || y + 1 == band.rows.end;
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
                let needed = end.div_ceil(target.subsampling).min(nodes[id].size[1]);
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
        let (level, nodes) = (sources.level(), sources.context.nodes);
        for (index, &id) in self.nodes.iter().enumerate() {
            let [width, height] = nodes[id].size;
            // A plane may have room for one row more than it holds.
            let (y, columns) = (row.min(height - 1), strip.share_of(width));
            let samples = &sources.fetch(index, y..y + 1).whole_row(y)[columns.clone()];
            let Some(packing) = self.packings.get(index) else {
                let floats = bytemuck::cast_slice(samples);
                bytes[columns.start * size_of::<f32>()..][..floats.len()].copy_from_slice(floats);
                continue;
            };
            let [start, end] = [columns.start, columns.end].map(|x| x * packing.step);
            let [end, end_of_padding] = match columns.end == width {
                true => [self.row_bytes, bytes.len()],
                false => [end; 2],
            };
            if index == 0 {
                let first_to_clear = if packing.step == 1 { end } else { start };
                bytes[first_to_clear..end_of_padding].fill(0);
            }
            packing.pack(level, samples, &mut bytes[start..end]);
        }
    }
}
