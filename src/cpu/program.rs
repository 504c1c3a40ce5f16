//! A graph and its passes, in the order that keeps the fewest stored channels in memory.

use std::ops::Range;

use fearless_simd::Level;
use frame::{Field, Layout, Plane};

use super::Error;
use super::area::Area;
use super::bands::RowsMut;
use super::error::allocate;
use super::graph::Graph;
use super::node::{Context, Node, NodeId};
use super::partition::Partition;
use super::pass::{Destination, Pass};
use super::processor::Team;
use super::ring::{CacheLine, LINE_BYTES};
use super::strip::Strip;
use super::target::Target;
use crate::plan::Mask;

pub struct Program {
    pub nodes: Vec<Node>,
    /// Each with the stored channels that no later pass reads.
    passes: Vec<(Pass, Vec<NodeId>)>,
    /// For each node, where in the arena it is stored. Channels that are never needed together overlap.
    places: Vec<Range<usize>>,
    pub peak_stored_bytes: usize,
}

impl Program {
    pub fn new(graph: Graph, fields: Vec<(Field, Vec<Target>)>) -> Self {
        let mut program = Self {
            nodes: graph.nodes,
            passes: Vec::new(),
            places: Vec::new(),
            peak_stored_bytes: 0,
        };
        let mut pending = graph.stores;
        for (field, targets) in fields {
            program.schedule(Destination::Output(field), targets, &mut pending);
        }
        program.places.resize(program.nodes.len(), 0..0);
        let mut in_use = Vec::<Range<usize>>::new();
        for (pass, freed) in &program.passes {
            if let Destination::Store { id, bytes } = pass.destination {
                in_use.sort_by_key(|place| place.start);
                let past = |start: usize, used: &Range<usize>| {
                    if start + bytes > used.start {
                        used.end.next_multiple_of(LINE_BYTES)
                    } else {
                        start
                    }
                };
                let start = in_use.iter().fold(0, past);
                program.places[id] = start..start + bytes;
                in_use.push(start..start + bytes);
                program.peak_stored_bytes = program.peak_stored_bytes.max(start + bytes);
            }
            in_use.retain(|place| freed.iter().all(|&id| program.places[id] != *place));
        }
        program
    }

    /// Depth first, so that one channel's chain of stores ends before the next begins.
    fn schedule(
        &mut self,
        destination: Destination,
        targets: Vec<Target>,
        pending: &mut Vec<NodeId>,
    ) {
        let pass = Pass::new(&self.nodes, destination, targets);
        let loaded: Vec<NodeId> = pass.nodes(&self.nodes).filter_map(|n| n.loads).collect();
        let needed = Vec::from_iter(pending.extract_if(.., |id| loaded.contains(id)));
        for id in needed {
            let target = Target {
                node: id,
                samples_per_pair: 2,
                row_shift: 0,
            };
            let Node { size, encoding, .. } = self.nodes[id];
            let bytes = size[0] * size[1] * encoding.bytes();
            self.schedule(Destination::Store { id, bytes }, vec![target], pending);
        }
        for (_, freed) in &mut self.passes {
            freed.retain(|id| !loaded.contains(id));
        }
        self.passes.push((pass, loaded));
    }

    pub fn context<'a>(
        &'a self,
        level: Level,
        input: &'a [u8],
        planes: &'a [Plane],
        mask: &'a Mask,
    ) -> Context<'a> {
        let (nodes, stores) = (&self.nodes, &[]);
        Context {
            level,
            nodes,
            input,
            planes,
            mask,
            stores,
        }
    }

    /// Writes `area` of the output, and leaves the rest as it is.
    pub fn run(
        &self,
        team: &Team,
        layout: &Layout,
        context: Context,
        area: &Area,
        arena: &mut Vec<CacheLine>,
        output: &mut [u8],
    ) -> Result<(), Error> {
        let mut partitions = Vec::new();
        for ((pass, _), (area, strips)) in self.passes.iter().zip(self.areas_for(area)) {
            let partition = Partition::new(
                layout,
                &self.nodes,
                self.peak_stored_bytes,
                pass,
                &area,
                team.threads,
            );
            partitions.push((pass, partition, strips));
        }
        let stored_lines = self.peak_stored_bytes.div_ceil(LINE_BYTES);
        let ring_lines =
            (partitions.iter()).map(|(pass, partition, _)| partition.threads * pass.lines());
        let lines = stored_lines + ring_lines.max().unwrap_or(0);
        if arena.len() < lines {
            // Freeing the old arena first lowers the peak.
            *arena = Vec::new();
            *arena = allocate(lines)?;
        }
        let (stored, rings) = arena.split_at_mut(stored_lines);

        for (pass, partition, strips) in partitions {
            let own = match pass.destination {
                Destination::Output(_) => 0..0,
                Destination::Store { id, .. } => self.places[id].clone(),
            };
            let (before, rest) = bytemuck::cast_slice_mut::<_, u8>(stored).split_at_mut(own.start);
            let (store, after) = rest.split_at_mut(own.len());
            // A channel that overlaps the pass's own is not in use.
            let readable = |place: &Range<usize>| match place.start.checked_sub(own.end) {
                Some(start) => &after[start..start + place.len()],
                None => before.get(place.clone()).unwrap_or_default(),
            };
            let stores = &Vec::from_iter(self.places.iter().map(readable));
            let mut rows = match pass.destination {
                Destination::Output(field) => RowsMut::of_field(layout, field, output),
                Destination::Store { id, bytes } => {
                    vec![RowsMut::dense(store, bytes / self.nodes[id].size[1])]
                }
            };
            let (context, bands) = (
                Context { stores, ..context },
                partition.split(pass, &mut rows),
            );
            let threads = partition.threads.min(bands.len());
            let mut rings = Vec::from_iter(rings.chunks_mut(pass.lines()).take(threads));
            team.cpu.workers.share(&mut rings, bands, |rings, band| {
                pass.write(&context, &strips, band, rings)
            });
            for (target, rows) in pass.targets.iter().zip(&mut rows) {
                target.fill_spare(&self.nodes, rows);
            }
            if let Destination::Store { id, .. } = pass.destination
                && let Some(finish) = self.nodes[id].finish
            {
                finish(bytemuck::cast_slice_mut(store), self.nodes[id].size)?;
            }
        }
        Ok(())
    }

    /// What each pass must write so that the output has `area`, and the strips of that.
    fn areas_for(&self, area: &Area) -> Vec<(Area, Vec<Strip>)> {
        let (mut stored, mut areas) = (vec![Area::default(); self.nodes.len()], Vec::new());
        for (pass, _) in self.passes.iter().rev() {
            let own = match pass.destination {
                Destination::Output(field) => area.in_field(field),
                Destination::Store { id, .. } if self.nodes[id].finish.is_some() => Area::ALL,
                Destination::Store { id, .. } => stored[id].clone(),
            };
            let rows = pass.node_rows(&self.nodes, own.0[1].clone());
            let strips = pass.strips(&self.nodes, &own);
            for strip in &strips {
                for ((node, columns), rows) in self.nodes.iter().zip(&strip.columns).zip(&rows) {
                    if let Some(id) = node.loads {
                        stored[id].include(Area([columns.clone(), rows.clone()]));
                    }
                }
            }
            areas.insert(0, (own, strips));
        }
        areas
    }
}
