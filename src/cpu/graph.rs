//! Stages, what each draws on, and where a channel is stored whole instead of streamed.

use std::ops::Range;

use super::packing::Packing;
use super::stages::{Load, Pointwise, Stage};
use crate::frame::{Layout, PerAxis};
use crate::plan::mirrored;

/// The most rows of a channel that are held at once.
const LONGEST_WINDOW: usize = 64;

/// Each band makes the rows within reach beyond its ends again, and holds that many. So a chain
/// that would reach over more rows of the frame than this is cut by a store.
const LONGEST_REACH: usize = 96;

/// A node's sources have lower ones.
pub type NodeId = usize;

pub struct Node {
    pub stage: Box<dyn Stage>,
    pub sources: Vec<NodeId>,
    pub size: PerAxis<usize>,
    /// The rows of each source that it needs at once.
    pub window: usize,
    /// The rows of the frame, beyond its own, that go into one of its rows.
    pub reach: usize,
    /// The stored node that it loads.
    pub loads: Option<NodeId>,
    /// Any row of it can be made for little, in any order.
    is_cheap: bool,
}

/// How the samples of a stored channel are kept.
#[derive(Clone, Copy)]
pub enum Storage {
    Floats,
    /// Scaled to 16 bits, for a channel whose floats would take too much memory.
    Shorts,
}

impl Storage {
    /// The bytes of a sample.
    pub fn step(self) -> usize {
        match self {
            Self::Floats => size_of::<f32>(),
            Self::Shorts => size_of::<u16>(),
        }
    }
}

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
        let reaches = sources.iter().map(|&id| self.reach(&stage, id, size[1]));
        let node = Node {
            window: match span {
                ..=LONGEST_WINDOW => span,
                _ => stage.stride(),
            },
            reach: reaches.max().unwrap_or(0),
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

    /// `source`, or its stored copy if `stage` reaches too far to take it as it streams by.
    pub fn feed(&mut self, stage: &impl Stage, source: NodeId, height: usize) -> NodeId {
        let can_stream = self.can_hold(stage, source, height)
            && self.reach(stage, source, height) <= LONGEST_REACH;
        match can_stream || self.nodes[source].is_cheap {
            true => source,
            false => self.store(source),
        }
    }

    /// Whether all rows of `source` that go into a batch of `stage` are held at once.
    pub fn can_hold(&self, stage: &impl Stage, source: NodeId, height: usize) -> bool {
        self.span(stage, source, height) <= LONGEST_WINDOW
    }

    fn store(&mut self, source: NodeId) -> NodeId {
        let [width, height] = self.size(source);
        if width * height * Storage::Floats.step() <= self.layout.bytes / 2 {
            return self.store_as(source, Storage::Floats);
        }
        let scale = Packing::SHORTS.max_code as f32 / self.layout.format.sample.max_code() as f32;
        let scaled = self.map([source], move |[value]| value * scale);
        let (loaded, inverse) = (self.store_as(scaled, Storage::Shorts), scale.recip());
        self.map([loaded], move |[value]| value * inverse)
    }

    fn store_as(&mut self, stored: NodeId, storage: Storage) -> NodeId {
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
            source_rows(stage, batch, self.size(source)[1]).len()
        };
        (0..height).map(span).max().unwrap_or(1)
    }

    fn reach(&self, stage: &impl Stage, source: NodeId, height: usize) -> usize {
        let (rows, middle) = (self.size(source)[1], height / 2);
        let beyond = source_rows(stage, middle..middle + 1, rows).len() - 1;
        self.nodes[source].reach + beyond * self.layout.size[1] as usize / rows
    }
}

/// The rows, of a source with `height`, that go into `rows` of the stage's result.
pub fn source_rows(stage: &dyn Stage, rows: Range<usize>, height: usize) -> Range<usize> {
    let (first, last) = (stage.reach(rows.start), stage.reach(rows.end - 1));
    mirrored(first.start..last.end, height)
}
