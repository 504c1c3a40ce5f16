//! A pass writes one stored channel or one field of the output, in independent bands of rows.

use std::ops::Range;

use frame::Field;

use super::area::Area;
use super::node::{Context, MAX_SOURCES, Node, NodeId, Sources, mirrored_source_rows};
use super::pack::Cells;
use super::packing::Packing;
use super::ring::{CacheLine, Ring, RingLayout, whole_blocks};
use super::strip::Strip;
use crate::plan::grow;

#[derive(Clone, Copy)]
pub enum Destination {
    Store { id: NodeId, bytes: usize },
    Output(Field),
}

/// What goes into one plane of the destination.
#[derive(Default)]
pub struct Target {
    pub nodes: Vec<NodeId>,
    /// One for each node, grouped by step. If empty, the only node is written as floats.
    pub packings: Vec<Packing>,
    /// The bytes of a row that hold samples. The rest become zero.
    pub row_bytes: usize,
    /// 1 if it has half as many rows as the frame, and otherwise 0.
    pub row_shift: u32,
}

pub struct Pass {
    pub destination: Destination,
    pub targets: Vec<Target>,
    /// One for each node. It has no rows if the pass does not use that node.
    rings: Vec<RingLayout>,
    /// The nodes of all targets.
    outputs: Vec<NodeId>,
    strip_width: usize,
}

/// Consecutive rows of pixels, and their memory in each plane.
pub struct Band<'a, 'row> {
    pub rows: Range<usize>,
    pub planes: Vec<&'a mut [&'row mut [u8]]>,
}

impl Pass {
    pub fn new(nodes: &[Node], destination: Destination, targets: Vec<Target>) -> Self {
        let mut rings = vec![RingLayout::default(); nodes.len()];
        let require = |rings: &mut [RingLayout], id: NodeId, rows_held: usize, margin: usize| {
            rings[id] = RingLayout {
                width: nodes[id].size[0],
                margin: rings[id].margin.max(margin),
                // The last row held may be the first of a batch.
                rows: rings[id].rows.max(rows_held + nodes[id].stage.batch() - 1),
            };
        };
        let outputs = Vec::from_iter(targets.iter().flat_map(|target| target.nodes.clone()));
        for &id in &outputs {
            require(&mut rings, id, 1, 0);
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if rings[id].rows > 0 {
                for &source in &node.sources {
                    require(&mut rings, source, node.rows_held, node.stage.margin());
                }
            }
        }
        Self {
            strip_width: Strip::best_width(nodes, &rings, &outputs),
            outputs,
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
        Strip::split(nodes, &self.outputs, columns.clone(), self.strip_width)
    }

    pub fn write(
        &self,
        context: &Context,
        strips: &[Strip],
        mut band: Band,
        arena: &mut [CacheLine],
    ) {
        let needed = self.node_rows(context.nodes, band.rows.clone());
        for strip in strips {
            let mut arena = &mut *arena;
            let mut rings: Vec<Ring> = (self.rings.iter().zip(&strip.columns))
                .map(|(&shape, columns)| Ring::new(shape, columns, &mut arena))
                .collect();
            // The planes advance together, because they may depend on the same rows.
            for y in band.rows.clone() {
                for (target, rows) in self.targets.iter().zip(&mut band.planes) {
                    let [first, row] = [band.rows.start, y].map(|y| y >> target.row_shift);
                    let is_due = (y + 1) >> target.row_shift > row || y + 1 == band.rows.end;
                    if let Some(bytes) = rows.get_mut(row - first).filter(|_| is_due) {
                        let mut sources = Sources {
                            context,
                            ids: &target.nodes,
                            blocks: 0..0,
                            rows_held: 1,
                            rings: &mut rings,
                            needed: &needed,
                        };
                        target.write_row(&mut sources, strip, row, bytes);
                    }
                }
            }
        }
    }

    /// For each node, the rows that go into these `rows` of the first plane.
    pub fn node_rows(&self, nodes: &[Node], rows: Range<usize>) -> Vec<Range<usize>> {
        let mut needed = vec![0..0; nodes.len()];
        for target in &self.targets {
            for &id in &target.nodes {
                let end = rows
                    .end
                    .div_ceil(1 << target.row_shift)
                    .min(nodes[id].size[1]);
                let start = (rows.start >> target.row_shift).min(nodes[id].size[1] - 1);
                grow(&mut needed[id], start..end);
            }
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

impl Target {
    fn write_row(&self, sources: &mut Sources, strip: &Strip, row: usize, bytes: &mut [u8]) {
        let nodes = sources.context.nodes;
        // A plane may have room for more rows than it holds.
        let y = row.min(nodes[self.nodes[0]].size[1] - 1);
        sources.fetch_each(&[y; MAX_SOURCES][..self.nodes.len()]);
        let columns = |index: usize| strip.columns_of(nodes[self.nodes[index]].size[0]);
        let samples = |index| sources.view(index, whole_blocks(&columns(index))).row(y);

        if self.packings.is_empty() {
            let floats = bytemuck::cast_slice(&samples(0)[..columns(0).len()]);
            let start = columns(0).start * size_of::<f32>();
            return bytes[start..][..floats.len()].copy_from_slice(floats);
        }
        let (bytes, padding) = bytes.split_at_mut(self.row_bytes);
        padding.fill(0);
        let mut channels = [(Packing::U16, &[][..]); MAX_SOURCES];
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
