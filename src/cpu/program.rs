//! A graph and its passes, in the order that keeps the fewest stored channels in memory.

use fearless_simd::Level;

use super::area::Area;
use super::error::allocate;
use super::graph::Graph;
use super::node::{Context, Node, NodeId};
use super::packing::Packing;
use super::partition::{Partition, field_rows};
use super::pass::{Destination, Pass, Target};
use super::ring::CacheLine;
use super::stages::Storage;
use super::{Cpu, Error};
use crate::frame::{Field, Layout, Plane};
use crate::plan::Mask;

pub struct Program {
    pub nodes: Vec<Node>,
    /// Each with the stored channels that can be freed after it.
    pub passes: Vec<(Pass, Vec<NodeId>)>,
    pub peak_stored_bytes: usize,
}

impl Program {
    pub fn new(graph: Graph, fields: Vec<(Field, Vec<Target>)>) -> Self {
        let mut program = Self {
            nodes: graph.nodes,
            passes: Vec::new(),
            peak_stored_bytes: 0,
        };
        let mut pending = graph.stores;
        for (field, targets) in fields {
            program.schedule(Destination::Output(field), targets, &mut pending);
        }
        let mut stored = vec![0; program.nodes.len()];
        for (pass, freed) in &program.passes {
            if let Destination::Store { id, bytes } = pass.destination {
                stored[id] = bytes;
            }
            program.peak_stored_bytes = program.peak_stored_bytes.max(stored.iter().sum());
            freed.iter().for_each(|&id| stored[id] = 0);
        }
        program
    }

    /// Depth first, so that one channel's chain of stores ends before the next begins.
    fn schedule(
        &mut self,
        destination: Destination,
        targets: Vec<Target>,
        pending: &mut Vec<(NodeId, Storage)>,
    ) {
        let pass = Pass::new(&self.nodes, destination, targets);
        let loaded: Vec<NodeId> = pass.nodes(&self.nodes).filter_map(|n| n.loads).collect();
        let needed = Vec::from_iter(pending.extract_if(.., |(id, _)| loaded.contains(id)));
        for (id, storage) in needed {
            let target = Target {
                nodes: vec![id],
                packings: match storage {
                    Storage::F32 => vec![],
                    Storage::U16 => vec![Packing::U16],
                },
                row_bytes: storage.sample_bytes() * self.nodes[id].size[0],
                row_shift: 0,
            };
            let bytes = target.row_bytes * self.nodes[id].size[1];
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
        cpu: &Cpu,
        layout: &Layout,
        context: Context,
        area: &Area,
        arena: &mut Vec<CacheLine>,
        output: &mut [u8],
    ) -> Result<(), Error> {
        let mut stores = vec![Vec::new(); self.nodes.len()];
        for ((pass, freed), area) in self.passes.iter().zip(self.areas_for(area)) {
            let mut store = Vec::new();
            let mut rows = match pass.destination {
                Destination::Output(field) => field_rows(layout, field, output),
                Destination::Store { bytes, .. } => {
                    store = allocate(bytes)?;
                    vec![store.chunks_mut(pass.targets[0].row_bytes).collect()]
                }
            };
            let partition = Partition::new(layout, self, pass, &area, cpu.workers.count());
            let bands = partition.split(pass, &mut rows);
            let lines = partition.threads.min(bands.len()) * pass.lines();
            if arena.len() < lines {
                // Freeing the old arena first lowers the peak.
                *arena = Vec::new();
                *arena = allocate(lines)?;
            }
            let mut arenas = Vec::from_iter(arena[..lines].chunks_mut(pass.lines()));
            let (context, strips) = (
                Context {
                    stores: &stores,
                    ..context
                },
                pass.strips(&self.nodes, &area),
            );
            (cpu.workers).share(&mut arenas, bands, |arena, band| {
                pass.write(&context, &strips, band, arena)
            });
            freed.iter().for_each(|&id| stores[id] = Vec::new());
            if let Destination::Store { id, .. } = pass.destination {
                stores[id] = store;
            }
        }
        Ok(())
    }

    /// What each pass must write so that the output has `area`.
    fn areas_for(&self, area: &Area) -> Vec<Area> {
        let (mut stored, mut areas) = (vec![Area::default(); self.nodes.len()], Vec::new());
        for (pass, _) in self.passes.iter().rev() {
            let own = match pass.destination {
                Destination::Output(field) => area.in_field(field),
                Destination::Store { id, .. } => stored[id].clone(),
            };
            let rows = pass.node_rows(&self.nodes, own.0[1].clone());
            for strip in pass.strips(&self.nodes, &own) {
                for ((node, columns), rows) in self.nodes.iter().zip(strip.columns).zip(&rows) {
                    if let Some(id) = node.loads {
                        stored[id].include(Area([columns, rows.clone()]));
                    }
                }
            }
            areas.insert(0, own);
        }
        areas
    }
}
