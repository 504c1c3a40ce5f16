//! A graph and its passes, in the order that keeps the fewest stores alive.

use super::graph::{Graph, Node, NodeId, Storage};
use super::packing::Packing;
use super::pass::{Destination, Pass, Target};
use crate::frame::Picture;

pub struct Program {
    pub nodes: Vec<Node>,
    /// Each with the stores that no later pass loads.
    pub passes: Vec<(Pass, Vec<NodeId>)>,
    /// At any one time.
    pub most_stored_bytes: usize,
}

impl Program {
    pub fn new(graph: Graph, pictures: Vec<(Picture, Vec<Target>)>) -> Self {
        let mut program = Self {
            nodes: graph.nodes,
            passes: Vec::new(),
            most_stored_bytes: 0,
        };
        let mut pending = graph.stores;
        for (picture, targets) in pictures {
            program.schedule(Destination::Output(picture), targets, &mut pending);
        }
        let mut stored = vec![0; program.nodes.len()];
        for (pass, spent) in &program.passes {
            if let Destination::Store { id, bytes } = pass.destination {
                stored[id] = bytes;
            }
            program.most_stored_bytes = program.most_stored_bytes.max(stored.iter().sum());
            spent.iter().for_each(|&id| stored[id] = 0);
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
                    Storage::Floats => vec![],
                    Storage::Shorts => vec![Packing::SHORTS],
                },
                row_bytes: storage.step() * self.nodes[id].size[0],
                halvings: 0,
            };
            let bytes = target.row_bytes * self.nodes[id].size[1];
            self.schedule(Destination::Store { id, bytes }, vec![target], pending);
        }
        for (_, spent) in &mut self.passes {
            spent.retain(|id| !loaded.contains(id));
        }
        self.passes.push((pass, loaded));
    }
}
