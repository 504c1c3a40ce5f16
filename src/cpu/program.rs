//! A graph and its passes, in the order that keeps the fewest stored channels in memory.

use super::graph::Graph;
use super::node::{Node, NodeId};
use super::packing::Packing;
use super::pass::{Destination, Pass, Target};
use super::stages::Storage;
use crate::frame::Field;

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
}
