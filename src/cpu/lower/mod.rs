//! Turns each step of a plan into stages, channel by channel.

mod conversion;
mod frame;
mod mean;

use std::sync::Arc;

pub use conversion::lower_conversion;

use super::graph::{Graph, NodeId};
use super::program::Program;
use super::stages::{
    ColumnFilter, Edges, Pointwise, Pool, Reduction, RowConvolution, RowResample, Shapes, Taps,
};
use crate::frame::{ALPHA, Layout, PerAxis, Sample};
use crate::plan::{Coat, Filter, Plan, Step, Tap, Window};

/// A program `for_opaque` frames has no alpha channel where the plan weights colour by alpha.
pub fn lower(plan: &Plan, for_opaque: bool) -> Program {
    let layout = plan.layout();
    let mut lowering = Lowering::new(layout, for_opaque);
    let (mut images, mut pictures) = (Vec::<Vec<NodeId>>::new(), Vec::new());
    for (image, step) in plan.steps() {
        let sources = Vec::from_iter(step.sources().iter().map(|id| &images[id.index()][..]));
        let channels = sources.first().copied().unwrap_or_default().iter().copied();
        let channels = match step {
            Step::Read {
                picture,
                weight_by_alpha,
            } => lowering.read(*picture, *weight_by_alpha),
            Step::Separable { filters, .. } => (channels.zip(filters))
                .map(|(source, filters)| lowering.separable(source, filters))
                .collect(),
            Step::Mean { widths, .. } => (channels.zip(widths))
                .map(|(source, &widths)| lowering.mean(source, widths))
                .collect(),
            Step::Taps { taps, .. } => (channels.zip(taps))
                .map(|(source, taps)| lowering.taps(source, taps))
                .collect(),
            Step::Unsharp { amount, .. } => lowering.unsharp(sources[0], sources[1], *amount),
            Step::Luma { weights, .. } => {
                let terms = channels.zip(weights.iter().copied());
                vec![lowering.weighted_sum(&Vec::from_iter(terms), 0.0)]
            }
            Step::Edges { response, .. } => {
                let (graph, luma) = (&mut lowering.graph, sources[0][0]);
                let size = graph.size(luma);
                vec![graph.add(Edges::new(*response, size[1]), &[luma], size)]
            }
            Step::Paint {
                background,
                foreground,
                ..
            } => {
                let foreground = foreground.as_ref().map(|(coat, _)| (coat, sources[1][0]));
                lowering.paint(sources[0], background, foreground)
            }
            Step::Mask { picture } => {
                let size = plan.sizes(image)[0].map(|length| length as usize);
                vec![lowering.graph.add(Shapes::new(layout, *picture), &[], size)]
            }
            Step::Write {
                picture,
                divide_by_alpha,
                ..
            } => {
                let mask = sources.get(1).map(|mask| mask[0]);
                let targets = lowering.write(*picture, sources[0], *divide_by_alpha, mask);
                pictures.push((*picture, targets));
                vec![]
            }
        };
        images.push(channels);
    }
    Program::new(lowering.graph, pictures)
}

struct Lowering<'a> {
    graph: Graph<'a>,
    /// Of the frame that is read or written next, and the bits of its samples that count.
    layout: &'a Layout,
    sample: Sample,
    for_opaque: bool,
    /// Channels with the same windows share their weights, which would crowd the cache.
    resamplers: Vec<(Arc<[Window]>, usize, RowResample)>,
}

impl<'a> Lowering<'a> {
    fn new(layout: &'a Layout, for_opaque: bool) -> Self {
        Self {
            graph: Graph::new(layout),
            layout,
            sample: layout.format.sample,
            for_opaque,
            resamplers: Vec::new(),
        }
    }

    fn separable(&mut self, source: NodeId, [across, down]: &PerAxis<Filter>) -> NodeId {
        if *down == Filter::identity() {
            return self.filter_rows(source, across);
        }
        let source_height = self.graph.size(source)[1];
        let height = down.result_length(source_height as u32) as usize;
        let columns = ColumnFilter::new(down, source_height);
        let source = self.graph.feed(&columns, source, height);
        let filter_columns = |graph: &mut Graph, source| {
            graph.add(columns, &[source], [graph.size(source)[0], height])
        };
        // Filtering a row costs more, so it is done where there are fewer.
        if height > source_height {
            let rows = self.filter_rows(source, across);
            filter_columns(&mut self.graph, rows)
        } else {
            let columns = filter_columns(&mut self.graph, source);
            self.filter_rows(columns, across)
        }
    }

    fn filter_rows(&mut self, source: NodeId, filter: &Filter) -> NodeId {
        let [width, height] = self.graph.size(source);
        match filter {
            _ if *filter == Filter::identity() => source,
            Filter::Convolve(window) => {
                (self.graph).add(RowConvolution::new(window), &[source], [width, height])
            }
            Filter::Resample(windows) => {
                let stage = self.resampler(windows, width);
                self.graph.add(stage, &[source], [windows.len(), height])
            }
        }
    }

    fn resampler(&mut self, windows: &Arc<[Window]>, width: usize) -> RowResample {
        let mut known = self.resamplers.iter();
        if let Some((.., twin)) =
            known.find(|(w, n, _)| *n == width && (Arc::ptr_eq(w, windows) || w == windows))
        {
            return twin.clone();
        }
        let stage = RowResample::new(windows, width);
        (self.resamplers).push((Arc::clone(windows), width, stage.clone()));
        stage
    }

    fn taps(&mut self, source: NodeId, taps: &[Tap]) -> NodeId {
        let size = self.graph.size(source);
        let stage = Taps::new(taps, size[1]);
        let source = self.graph.feed(&stage, source, size[1]);
        self.graph.add(stage, &[source], size)
    }

    fn unsharp(&mut self, sharp: &[NodeId], soft: &[NodeId], amount: f64) -> Vec<NodeId> {
        let push = move |sharp: f32, soft: f32| sharp + amount as f32 * (sharp - soft);
        // The floor only matters where the source's alpha is zero too.
        let reweigh = |[sharp, soft]: [f32; 2]| sharp / soft.max(1e-9);
        let ratio = (sharp.get(ALPHA)).map(|&alpha| self.graph.map([alpha, soft[ALPHA]], reweigh));
        let channel = |(index, (&sharp, &soft))| match ratio {
            _ if index == ALPHA => sharp,
            None => self.graph.map([sharp, soft], move |[a, b]| push(a, b)),
            Some(ratio) => (self.graph).map([sharp, soft, ratio], move |[a, b, r]| push(a, b * r)),
        };
        sharp.iter().zip(soft).enumerate().map(channel).collect()
    }

    /// Of one to three terms.
    fn weighted_sum(&mut self, terms: &[(NodeId, f64)], offset: f64) -> NodeId {
        let term = |index: usize| (terms[index].0, terms[index].1 as f32);
        let (offset, (first, u)) = (offset as f32, term(0));
        match terms.len() {
            1 => self.graph.map([first], move |[a]| offset + u * a),
            2 => {
                let (second, v) = term(1);
                (self.graph).map([first, second], move |[a, b]| offset + u * a + v * b)
            }
            _ => {
                let ((second, v), (third, w)) = (term(1), term(2));
                let sum = move |[a, b, c]: [f32; 3]| offset + u * a + v * b + w * c;
                self.graph.map([first, second, third], sum)
            }
        }
    }

    fn paint(
        &mut self,
        channels: &[NodeId],
        background: &Coat,
        foreground: Option<(&Coat, NodeId)>,
    ) -> Vec<NodeId> {
        let mix = |from: f32, to: f32, share: f32| from + (to - from) * share;
        let chroma = self.layout.format.components.get(1).map(|u| u.subsampling);
        let pooled = foreground.zip(chroma).map(|((coat, coverage), pixels)| {
            let size = self.graph.size(channels[1]);
            (
                coat,
                self.pool(coverage, Reduction::Mean, [pixels; 2], size),
            )
        });

        let mut painted = channels.to_vec();
        for (index, (channel, &ground)) in painted.iter_mut().zip(&background.codes).enumerate() {
            let (ground, hiding) = (ground as f32, background.opacity as f32);
            let ink = (if index == 0 { foreground } else { pooled })
                .map(|(coat, coverage)| (coat.codes[index] as f32, coat.opacity as f32, coverage));
            // What is not asked for is not even read: a grey edge map needs no chroma.
            *channel = match ink {
                Some((ink, inking, coverage)) if hiding < 1.0 => {
                    (self.graph).map([*channel, coverage], move |[value, coverage]| {
                        mix(mix(value, ground, hiding), ink, inking * coverage)
                    })
                }
                Some((ink, inking, coverage)) if ink != ground => {
                    (self.graph).map([coverage], move |[c]| mix(ground, ink, inking * c))
                }
                _ if hiding < 1.0 => {
                    (self.graph).map([*channel], move |[v]| mix(v, ground, hiding))
                }
                _ => self.flat(ground, self.graph.size(*channel)),
            };
        }
        painted
    }

    fn flat(&mut self, value: f32, size: PerAxis<usize>) -> NodeId {
        self.graph
            .add(Pointwise(move |[]: [f32; 0]| value), &[], size)
    }

    /// One value for each sample of a subsampled channel, from the pixels of its footprint.
    fn pool(
        &mut self,
        pixels: NodeId,
        reduction: Reduction,
        [subsampling, footprint]: [PerAxis<u32>; 2],
        size: PerAxis<usize>,
    ) -> NodeId {
        if footprint == [1, 1] {
            return pixels;
        }
        let stage = Pool::new(reduction, subsampling, footprint, self.graph.size(pixels));
        self.graph.add(stage, &[pixels], size)
    }
}
