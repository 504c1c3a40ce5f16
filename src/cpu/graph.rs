//! Builds the graph of nodes, and decides which channels are stored whole instead of streamed.

use std::collections::HashMap;
use std::sync::Arc;

use frame::{Layout, PerAxis};

use super::encoding::Encoding;
use super::node::{MAX_ROWS_HELD, Node, NodeId, Stage, mirrored_source_rows};
use super::stages::{Load, Pointwise, Recode};
use crate::plan::ValueRange;

/// Neighbouring bands both compute the halo between them. A chain of stages whose halo would have
/// more rows than this is split by storing a channel.
const MAX_HALO: usize = 96;

pub struct Graph<'a> {
    layout: &'a Layout,
    pub nodes: Vec<Node>,
    pub stores: Vec<NodeId>,
    /// The nodes that hold another node's channel in another encoding.
    recoded: HashMap<(NodeId, Encoding), NodeId>,
}

impl<'a> Graph<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            nodes: Vec::new(),
            stores: Vec::new(),
            recoded: HashMap::new(),
        }
    }

    pub fn size(&self, id: NodeId) -> PerAxis<usize> {
        self.nodes[id].size
    }

    pub fn encoding(&self, id: NodeId) -> Encoding {
        self.nodes[id].encoding
    }

    pub fn add(
        &mut self,
        stage: impl Stage,
        sources: &[NodeId],
        size: PerAxis<usize>,
        encoding: Encoding,
    ) -> NodeId {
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
            finish: None,
            is_cheap: stage.is_cheap() && sources.iter().all(|&id| self.nodes[id].is_cheap),
            stage: Arc::new(stage),
            sources: sources.to_vec(),
            size,
            encoding,
        };
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Adds a stage whose result has the size of its first source.
    pub fn apply(&mut self, stage: impl Stage, sources: &[NodeId], encoding: Encoding) -> NodeId {
        self.add(stage, sources, self.size(sources[0]), encoding)
    }

    /// A function of the samples that `sources` have at each position.
    pub fn map<const N: usize>(
        &mut self,
        sources: [NodeId; N],
        function: impl Fn([f32; N]) -> f32 + Copy + Send + Sync + 'static,
    ) -> NodeId {
        let sources = sources.map(|source| self.recode(source, Encoding::Float));
        self.apply(Pointwise(function), &sources, Encoding::Float)
    }

    /// The channel of `source` in this encoding.
    pub fn recode(&mut self, source: NodeId, encoding: Encoding) -> NodeId {
        if self.encoding(source) == encoding {
            return source;
        }
        if let Some(&id) = self.recoded.get(&(source, encoding)) {
            return id;
        }
        let id = self.copy(source, encoding);
        self.recoded.insert((source, encoding), id);
        id
    }

    /// The bytes that `id` was widened from, if there are any, and otherwise `id`.
    pub fn unwidened(&self, id: NodeId) -> NodeId {
        let has_bytes = |&(&(source, _), &widened): &(&(NodeId, _), _)| {
            widened == id && self.encoding(source) == Encoding::Byte
        };
        self.recoded
            .iter()
            .find(has_bytes)
            .map_or(id, |(&(source, _), _)| source)
    }

    /// The same in a new node, which can be a target. If possible, that repeats the stage of
    /// `source`, which then costs nothing unless another node reads it.
    pub fn copy(&mut self, source: NodeId, encoding: Encoding) -> NodeId {
        let node = &self.nodes[source];
        if !node.stage.can_write(encoding) {
            return self.apply(Recode(encoding), &[source], encoding);
        }
        self.nodes.push(Node {
            encoding,
            ..node.clone()
        });
        self.nodes.len() - 1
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
        if can_stream || self.nodes[source].is_cheap {
            source
        } else {
            self.store_compactly(source, range)
        }
    }

    /// `source`, or a stored copy if a later stage could not stream so many `rows` of it. That stores
    /// less than [`Self::source_for`] would after the rows have been stretched.
    pub fn source_for_rows(&mut self, source: NodeId, range: ValueRange, rows: usize) -> NodeId {
        if self.halo_with(source, rows - 1) <= MAX_HALO || self.nodes[source].is_cheap {
            source
        } else {
            self.store_compactly(source, range)
        }
    }

    /// Adds a stage that reads the neighbours of each sample, and keeps the size. `encoding` is
    /// that of what it reads and writes.
    pub fn filter(
        &mut self,
        stage: impl Stage,
        source: NodeId,
        range: ValueRange,
        encoding: Encoding,
    ) -> NodeId {
        let size = self.size(source);
        let source = self.source_for(&stage, source, range, size[1]);
        let source = self.recode(source, encoding);
        self.apply(stage, &[source], encoding)
    }

    /// Whether all rows of `source` that go into a batch of `stage` are held at once.
    pub fn can_hold(&self, stage: &impl Stage, source: NodeId, height: usize) -> bool {
        self.span(stage, source, height) <= MAX_ROWS_HELD
    }

    /// Floats that would take much memory are scaled to 16 bits.
    fn store_compactly(&mut self, source: NodeId, ValueRange { min, max }: ValueRange) -> NodeId {
        let [width, height] = self.size(source);
        let is_small = width * height * size_of::<f32>() <= self.layout.bytes / 2;
        if is_small || self.encoding(source) != Encoding::Float {
            return self.store(source, self.encoding(source));
        }
        let scale = f32::from(u16::MAX) / (max - min);
        let inverse = scale.recip();
        let scaled = self.map([source], move |[value]| (value - min) * scale);
        let loaded = self.store(scaled, Encoding::U16);
        self.map([loaded], move |[value]| value * inverse + min)
    }

    /// A node that loads the channel of `source`, which a pass of its own has stored whole.
    pub fn store(&mut self, source: NodeId, encoding: Encoding) -> NodeId {
        let stored = self.copy(source, encoding);
        self.stores.push(stored);
        let id = self.add(Load { stored }, &[], self.size(stored), encoding);
        self.nodes[id].loads = Some(stored);
        id
    }

    /// The most rows of `source` that go into a batch.
    fn span(&self, stage: &impl Stage, source: NodeId, height: usize) -> usize {
        if stage.is_cheap() {
            return stage.batch();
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
        self.halo_with(source, beyond)
    }

    /// The halo of `source`, in rows of the frame, if so many more of its own rows are read.
    fn halo_with(&self, source: NodeId, more_rows: usize) -> usize {
        let node = &self.nodes[source];
        node.halo + more_rows * self.layout.size[1] as usize / node.size[1]
    }
}
