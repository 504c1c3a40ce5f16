//! Turns each step of a plan into stages, channel by channel.

mod conversion;
mod ends;
mod formula;
mod mean;

use std::collections::HashMap;

pub use conversion::lower_conversion;
use frame::{Layout, PerAxis, Size};

use super::graph::Graph;
use super::node::NodeId;
use super::program::Program;
use super::stages::{
    Bilateral, ColumnFilter, DrawMask, Gradient, Hysteresis, Median, RowConvolution, RowResample,
    STRONG, Scaled, ShapeMean, Storage, Subsample, Taps,
};
use crate::plan::{Filter, Image, Operand, Plan, Reduction, Resampling, Step, ValueRange};

/// A node's samples, or a constant, which no filter changes and which therefore needs no stage.
type Channel = Operand<NodeId>;

/// With `for_opaque`, alpha is treated as a constant.
pub fn lower(plan: &Plan, for_opaque: bool) -> Program {
    let (layout, mut lowering) = (&plan.layout, Lowering::new(&plan.layout));
    let (mut images, mut fields) = (HashMap::<Image, Vec<Channel>>::new(), Vec::new());
    for (image, step) in plan.steps() {
        let (result, range) = (&plan[image], plan[image].range);
        let size = |index: usize| to_usize(result.sizes[index]);
        let mut filter = |source: &Image, add: &dyn Fn(&mut Lowering, NodeId, usize) -> NodeId| {
            let mut channels = images[source].clone();
            for (index, operand) in channels.iter_mut().enumerate() {
                operand.channel = operand.channel.map(|node| add(&mut lowering, node, index));
            }
            channels
        };
        let channels = match step {
            &Step::Read(field) => {
                let channels = lowering.read(layout, layout.format.sample, field);
                lowering.premultiply(channels, result, for_opaque)
            }
            &Step::Mask(field) => {
                let frame_size = layout.size;
                let node = (lowering.graph).add(DrawMask { field, frame_size }, &[], size(0));
                vec![Channel::from_channel(node)]
            }
            Step::Separable(source, filters) => filter(source, &|lowering, node, index| {
                lowering.separable(node, range, &filters[index])
            }),
            Step::Mean(source, windows) => filter(source, &|lowering, node, index| {
                // Fixed point has too few bits for deep colour under a faint alpha.
                let is_deep = result.is_premultiplied && !for_opaque && range.max > 255.0;
                lowering.mean(node, range, windows[index], is_deep)
            }),
            Step::Taps(source, taps) => filter(source, &|Lowering { graph, .. }, node, index| {
                graph.filter(Taps::new(&taps[index], size(index)[1]), node, range)
            }),
            Step::Scaled(source, centres, copies) => {
                filter(source, &|Lowering { graph, .. }, node, index| {
                    graph.filter(
                        Scaled::new(copies, centres[index], size(index)),
                        node,
                        range,
                    )
                })
            }
            Step::ShapeMean(source, shapes) => {
                filter(source, &|Lowering { graph, .. }, node, index| {
                    let (heights, size) = (shapes[index].clone(), size(index));
                    graph.filter(ShapeMean { heights, size }, node, range)
                })
            }
            Step::Median(source, reaches) => {
                filter(source, &|Lowering { graph, .. }, node, index| {
                    let (reach, height) = (to_usize(reaches[index]), size(index)[1]);
                    let bits = layout.format.sample.bits;
                    match reach {
                        [0, 0] => node,
                        _ => graph.filter(
                            Median {
                                reach,
                                bits,
                                height,
                            },
                            node,
                            range,
                        ),
                    }
                })
            }
            Step::Bilateral(source, sigmas, range_sigma) => {
                filter(source, &|Lowering { graph, .. }, node, index| {
                    graph.filter(
                        Bilateral::new(sigmas[index], *range_sigma, size(index)[1]),
                        node,
                        range,
                    )
                })
            }
            &Step::Hysteresis(ref source, levels) => {
                filter(source, &|Lowering { graph, .. }, node, _| {
                    let classes = graph.add(
                        Hysteresis {
                            levels,
                            size: size(0),
                        },
                        &[node],
                        size(0),
                    );
                    let classes = graph.store_as(classes, Storage::U16);
                    graph.map([classes], |[class]| f32::from(class == STRONG.into()))
                })
            }
            &Step::Gradient(source, response) => {
                let (luma, height) = (lowering.node(images[&source][0], size(0)), size(0)[1]);
                let node = (lowering.graph).add(Gradient { response, height }, &[luma], size(0));
                vec![Channel::from_channel(node)]
            }
            Step::Pointwise(formulas) => (formulas.iter().enumerate())
                .map(|(index, formula)| {
                    let formula = formula.substitute(|(image, channel)| images[&image][channel]);
                    lowering.evaluate(formula, size(index))
                })
                .collect(),
            Step::Subsample(source, reduction, footprint) => {
                filter(source, &|lowering, node, _| {
                    lowering.subsample(node, *reduction, *footprint, size(0))
                })
            }
            &Step::Write {
                field,
                source,
                mask,
            } => {
                let channels = lowering.unpremultiply(images[&source].clone(), &plan[source]);
                let mask = mask.map(|mask| images[&mask][0]);
                fields.push((
                    field,
                    lowering.write(layout.format.sample, field, &channels, mask),
                ));
                vec![]
            }
        };
        images.insert(image, channels);
    }
    Program::new(lowering.graph, fields)
}

fn to_usize(size: Size) -> PerAxis<usize> {
    size.map(|length| length as usize)
}

struct Lowering<'a> {
    graph: Graph<'a>,
    /// The layout of the output.
    layout: &'a Layout,
    /// Channels with the same windows and width share one copy of the weights, to spare the cache.
    resamplers: Vec<(Resampling, usize, RowResample)>,
}

impl<'a> Lowering<'a> {
    fn new(layout: &'a Layout) -> Self {
        let (graph, resamplers) = (Graph::new(layout), Vec::new());
        Self {
            graph,
            layout,
            resamplers,
        }
    }

    fn subsample(
        &mut self,
        pixels: NodeId,
        reduction: Reduction,
        footprint: PerAxis<u32>,
        size: PerAxis<usize>,
    ) -> NodeId {
        let stage = Subsample {
            reduction,
            subsampling: to_usize(self.layout.format.chroma_subsampling()),
            footprint: to_usize(footprint),
            source_size: self.graph.size(pixels),
        };
        self.graph.add(stage, &[pixels], size)
    }

    fn separable(
        &mut self,
        source: NodeId,
        range: ValueRange,
        filters: &PerAxis<Filter>,
    ) -> NodeId {
        let [across, down] = filters;
        if *down == Filter::identity() {
            return self.filter_rows(source, across);
        }
        let source_height = self.graph.size(source)[1];
        let height = down.result_length(source_height as u32) as usize;
        let columns = ColumnFilter::new(down, source_height);
        let source = self.graph.source_for(&columns, source, range, height);
        let filter_columns = |graph: &mut Graph, source| {
            graph.add(columns, &[source], [graph.size(source)[0], height])
        };
        // Filtering along rows costs more, so it is done on the side that has fewer rows.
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
            &Filter::Resample(resampling) => {
                let stage = self.resampler(resampling, width);
                self.graph
                    .add(stage, &[source], [resampling.length as usize, height])
            }
        }
    }

    fn resampler(&mut self, resampling: Resampling, width: usize) -> RowResample {
        if let Some((.., stage)) =
            (self.resamplers.iter()).find(|r| (r.0, r.1) == (resampling, width))
        {
            return stage.clone();
        }
        let stage = RowResample::new(&resampling, width);
        self.resamplers.push((resampling, width, stage.clone()));
        stage
    }
}
