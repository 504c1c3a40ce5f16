//! The stages of a mean, down the columns and then along the rows.

use frame::PerAxis;

use super::Lowering;
use crate::cpu::encoding::Encoding;
use crate::cpu::graph::Graph;
use crate::cpu::node::NodeId;
use crate::cpu::stages::{ColumnMean, MeanWindow, RowMean};
use crate::plan::ValueRange;

/// Scales the fixed-point rounding error up to about the samples' range.
const RESIDUAL_SCALE: f32 = (1 << 16) as f32;

impl Lowering<'_> {
    /// With `is_precise`, the fixed-point rounding error is averaged separately and added back.
    pub(super) fn mean(
        &mut self,
        mut image: NodeId,
        range: ValueRange,
        [across, down]: PerAxis<f64>,
        is_precise: bool,
    ) -> NodeId {
        let (size @ [_, height], graph) = (self.graph.size(image), &mut self.graph);
        let along_axis = |graph: &mut Graph, source, window, mean: &AddMean| {
            let coarse = mean(graph, source, window);
            if !is_precise {
                return coarse;
            }
            let rest = graph.map([source], move |[v]| window.rounded_off(v) * RESIDUAL_SCALE);
            let fine = mean(graph, rest, window.without_ends());
            graph.map([coarse, fine], |[coarse, fine]| {
                coarse + fine / RESIDUAL_SCALE
            })
        };
        if down > 1.0 {
            let window = MeanWindow::new(down, range);
            image = graph.source_for(&ColumnMean { window, height }, image, range, height);
            image = graph.recode(image, Encoding::Float);
            image = along_axis(graph, image, window, &move |graph, below, window| {
                let stage = ColumnMean { window, height };
                // If one ring buffer cannot hold the whole window, each end gets its own.
                let above = if graph.can_hold(&stage, below, height) {
                    below
                } else {
                    graph.copy(below, Encoding::Float)
                };
                graph.add(stage, &[above, below], size, Encoding::Float)
            });
        }
        if across > 1.0 {
            image = graph.recode(image, Encoding::Float);
            let window = MeanWindow::new(across, range);
            image = along_axis(graph, image, window, &move |graph, source, window| {
                graph.add(RowMean(window), &[source], size, Encoding::Float)
            });
        }
        image
    }
}

/// Adds the node for a mean along one axis.
type AddMean = dyn Fn(&mut Graph, NodeId, MeanWindow) -> NodeId;
