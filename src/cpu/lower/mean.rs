//! The stages of a mean, down the columns and then along the rows.

use super::Lowering;
use crate::cpu::graph::{Graph, NodeId};
use crate::cpu::stages::{ColumnMean, MeanWindow, RowMean};
use crate::frame::PerAxis;

/// It brings what fixed point rounds off back up towards the range of codes.
const MAGNIFICATION: f32 = (1 << 16) as f32;

impl Lowering<'_> {
    pub(super) fn mean(&mut self, mut image: NodeId, [across, down]: PerAxis<f64>) -> NodeId {
        let (size @ [_, height], sample) = (self.graph.size(image), self.layout.format.sample);
        if down > 1.0 {
            let window = MeanWindow::new(down, sample);
            image = (self.graph).feed(&ColumnMean { window, height }, image, height);
            image = self.precisely(image, window, |graph, below, window| {
                let stage = ColumnMean { window, height };
                let above = match graph.can_hold(&stage, below, height) {
                    true => below,
                    false => graph.map([below], |[value]| value),
                };
                graph.add(stage, &[above, below], size)
            });
        }
        if across > 1.0 {
            let window = MeanWindow::new(across, sample);
            image = self.precisely(image, window, |graph, source, window| {
                graph.add(RowMean(window), &[source], size)
            });
        }
        image
    }

    /// Fixed point has too few bits for deep colour under a faint alpha. There, what it rounds off
    /// gets a mean of its own.
    fn precisely(
        &mut self,
        source: NodeId,
        window: MeanWindow,
        mean: impl Fn(&mut Graph, NodeId, MeanWindow) -> NodeId,
    ) -> NodeId {
        let (graph, format) = (&mut self.graph, self.layout.format);
        let coarse = mean(graph, source, window);
        if self.for_opaque || !format.has_alpha() || format.sample.bytes() == 1 {
            return coarse;
        }
        let rest = graph.map([source], move |[v]| window.rounded_off(v) * MAGNIFICATION);
        let fine = mean(graph, rest, window.without_ends());
        graph.map([coarse, fine], |[coarse, fine]| {
            coarse + fine / MAGNIFICATION
        })
    }
}
