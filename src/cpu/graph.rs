//! Builds the graph of nodes, and decides which channels are stored whole instead of streamed.

use frame::{Layout, PerAxis};

use super::node::{Node, NodeId, Stage, mirrored_source_rows};
use super::packing::Packing;
use super::stages::{Load, Pointwise, Storage};
use crate::plan::ValueRange;

/// The most rows of a channel that are held at once.
const MAX_ROWS_HELD: usize = 64;

/// Neighbouring bands both compute the halo between them. A chain of stages whose halo would have
/// more rows than this is split by storing a channel.
const MAX_HALO: usize = 96;

pub struct Graph<'a> {
    layout: &'a Layout,
    pub nodes: Vec<Node>,
    pub stores: Vec<(NodeId, Storage)>,
}

impl<'a> Graph<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            nodes: Vec::new(),
            stores: Vec::new(),
        }
    }

    pub fn size(&self, id: NodeId) -> PerAxis<usize> {
        self.nodes[id].size
    }

    pub fn add(&mut self, stage: impl Stage, sources: &[NodeId], size: PerAxis<usize>) -> NodeId {
        let spans = sources.iter().map(|&id| self.span(&stage, id, size[1]));
        let span = spans.max().unwrap_or(1);
        let halos = sources.iter().map(|&id| self.halo(&stage, id, size[1]));
        let node = Node {
            rows_held: match span {
                ..=MAX_ROWS_HELD => span,
                _ => stage.min_rows_held(),
            },
            halo: halos.max().unwrap_or(0),
            loads: None,
            is_cheap: stage.is_cheap() && sources.iter().all(|&id| self.nodes[id].is_cheap),
            stage: Box::new(stage),
            sources: sources.to_vec(),
            size,
        };
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// A function of the samples that `sources` have at each position.
    pub fn map<const N: usize>(
        &mut self,
        sources: [NodeId; N],
        function: impl Fn([f32; N]) -> f32 + Copy + Send + Sync + 'static,
    ) -> NodeId {
        self.add(Pointwise(function), &sources, self.size(sources[0]))
    }

    /// `source`, or a stored copy if `stage` needs too many of its rows to stream them.
    pub fn source_for(
        &mut self,
        stage: &impl Stage,
        source: NodeId,
        range: ValueRange,
        height: usize,
    ) -> NodeId {
        let can_stream =
            self.can_hold(stage, source, height) && self.halo(stage, source, height) <= MAX_HALO;
        match can_stream || self.nodes[source].is_cheap {
            true => source,
            false => self.store(source, range),
        }
    }

    /// Adds a stage that reads the neighbours of each sample, and keeps the size.
    pub fn filter(&mut self, stage: impl Stage, source: NodeId, range: ValueRange) -> NodeId {
        let size = self.size(source);
        let source = self.source_for(&stage, source, range, size[1]);
        self.add(stage, &[source], size)
    }

    /// Whether all rows of `source` that go into a batch of `stage` are held at once.
    pub fn can_hold(&self, stage: &impl Stage, source: NodeId, height: usize) -> bool {
        self.span(stage, source, height) <= MAX_ROWS_HELD
    }

    fn store(&mut self, source: NodeId, ValueRange { min, max }: ValueRange) -> NodeId {
        let [width, height] = self.size(source);
        if width * height * Storage::F32.sample_bytes() <= self.layout.bytes / 2 {
            return self.store_as(source, Storage::F32);
        }
        let scale = Packing::U16.max_code as f32 / (max - min);
        let scaled = self.map([source], move |[value]| (value - min) * scale);
        let (loaded, inverse) = (self.store_as(scaled, Storage::U16), scale.recip());
        self.map([loaded], move |[value]| value * inverse + min)
    }

    pub fn store_as(&mut self, stored: NodeId, storage: Storage) -> NodeId {
        self.stores.push((stored, storage));
        let id = self.add(Load { stored, storage }, &[], self.size(stored));
        self.nodes[id].loads = Some(stored);
        id
    }

    /// The most rows of `source` that go into a batch.
    fn span(&self, stage: &impl Stage, source: NodeId, height: usize) -> usize {
        if stage.is_cheap() {
            return 1;
        }
        let span = |y: usize| {
            let batch = y..height.min(y + stage.batch());
            mirrored_source_rows(stage, batch, self.size(source)[1]).len()
        };
        (0..height).map(span).max().unwrap_or(1)
    }

    fn halo(&self, stage: &impl Stage, source: NodeId, height: usize) -> usize {
        let (rows, middle) = (self.size(source)[1], height / 2);
        let beyond = mirrored_source_rows(stage, middle..middle + 1, rows).len() - 1;
        self.nodes[source].halo + beyond * self.layout.size[1] as usize / rows
    }
}
