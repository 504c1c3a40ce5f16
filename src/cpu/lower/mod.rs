//! Turns each step of a plan into stages, channel by channel.

mod conversion;
mod ends;
mod filters;
mod formula;
mod mean;
mod precision;

use std::collections::HashMap;

pub use conversion::lower_conversion;
use ends::Blending;
use filters::{MAX_DIRECT_MEAN_WIDTH, RowWeights};
use formula::Sum;
use frame::{Conversion, Layout, PerAxis, Size};
use precision::Precision;

use super::encoding::Encoding;
use super::graph::Graph;
use super::node::NodeId;
use super::program::Program;
use super::stages::{
    Bilateral, ByteGradient, DrawMask, Gradient, Hysteresis, Median, STRONG, Scaled, ShapeMean,
    SmallMedian, Subsample, connect,
};
use crate::plan::{Image, ImageType, Operand, Plan, Reduction, Response, Step};

/// A node's samples, or a constant, which no filter changes and which therefore needs no stage.
type Channel = Operand<NodeId>;

/// With `for_opaque`, alpha is treated as a constant. A `conversion` applies to the rounded result.
pub fn lower(plan: &Plan, conversion: Option<&Conversion>, for_opaque: bool) -> Program {
    let layout = &plan.layout;
    let sample = layout.format.sample;
    let precision = Precision::new(plan, for_opaque);
    let steps = plan.steps();
    let mut lowering = Lowering::new(layout);
    let mut images = HashMap::<Image, Vec<Channel>>::new();
    let mut fields = Vec::new();
    for &(image, step) in &steps {
        let result = &plan[image];
        let size = |index: usize| to_usize(result.sizes[index]);
        let encoding = precision.of_step(image);
        let readers = steps.iter().map(|&(_, step)| step);
        let mut readers = readers.filter(|step| step.sources().contains(&image));
        let channels = match step {
            &Step::Read(field) => {
                let channels = lowering.read(sample, field);
                lowering.premultiply(channels, result, for_opaque)
            }
            &Step::Mask(field) => {
                let frame_size = layout.size;
                let stage = DrawMask { field, frame_size };
                let node = lowering.graph.add(stage, &[], size(0), Encoding::UNIT);
                vec![Channel::from_channel(node)]
            }
            &Step::Gradient(source, response) => {
                let node = lowering.gradient(images[&source][0], response, size(0));
                vec![Channel::from_channel(node)]
            }
            Step::Pointwise(formulas) => {
                // Several filters read the weights of `isolate` at different rows, so they are stored.
                let is_shared = result.range.max == 1.0
                    && readers.clone().count() > 1
                    && readers.any(|step| matches!(step, Step::Separable(..)));
                let mut channels = Vec::new();
                for (index, formula) in formulas.iter().enumerate() {
                    let formula = formula.substitute(|(source, channel)| {
                        let encoding = precision.of_operand(source, image);
                        images[&source][channel].map(|node| lowering.graph.recode(node, encoding))
                    });
                    let mut channel = lowering.evaluate(formula, size(index), encoding);
                    if is_shared && encoding != Encoding::Float {
                        channel = channel.map(|node| lowering.graph.store(node, encoding));
                    }
                    channels.push(channel);
                }
                channels
            }
            &Step::Write {
                field,
                source,
                mask,
            } => {
                let channels = lowering.unpremultiply(images[&source].clone(), &plan[source]);
                let blending = mask.map(|mask| Blending {
                    mask: images[&mask][0],
                    is_within_codes: plan[source].range.min >= 0.0,
                    keeps_unused_bits: conversion.is_none(),
                });
                let mut codes = lowering.round(layout, sample, field, channels, blending);
                let last = plan.step(source);
                let filters_bytes = mask.is_none()
                    && precision.of_step(source) == Encoding::FIXED_BYTE
                    && matches!(last.sources()[..], [frame] if plan.is_frame(frame));
                let mut blurred = vec![None; layout.planes.len()];
                if filters_bytes {
                    for (plane, node) in blurred.iter_mut().enumerate() {
                        *node = lowering.plane_blur(last, field, plane);
                    }
                }
                let targets = if let Some(conversion) = conversion {
                    codes.truncate(layout.format.components.len());
                    lowering.take_from_planes(&blurred, &mut codes);
                    lowering.convert(conversion, field, &codes)
                } else {
                    let mut targets = lowering.pack(layout, sample, field, &codes);
                    for (target, plane) in targets.iter_mut().zip(blurred) {
                        target.node = plane.unwrap_or(target.node);
                    }
                    targets
                };
                fields.push((field, targets));
                vec![]
            }
            _ => {
                let is_written = encoding != Encoding::Float
                    && readers.all(|step| matches!(step, Step::Write { mask: None, .. }));
                let is_faint = result.is_premultiplied && !for_opaque;
                let mut channels = images[&step.sources()[0]].clone();
                for (index, channel) in channels.iter_mut().enumerate() {
                    *channel = channel.map(|node| {
                        let rounded = is_written.then(|| lowering.small_blur(step, index, node));
                        let general =
                            || lowering.filter(step, index, node, result, encoding, is_faint);
                        rounded.flatten().unwrap_or_else(general)
                    });
                }
                channels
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
    /// The layout of the input.
    layout: &'a Layout,
    matrices: Vec<RowWeights>,
    sums: Vec<(Sum, NodeId)>,
    gradients: HashMap<NodeId, ByteGradient>,
}

impl<'a> Lowering<'a> {
    fn new(layout: &'a Layout) -> Self {
        Self {
            graph: Graph::new(layout),
            layout,
            matrices: Vec::new(),
            sums: Vec::new(),
            gradients: HashMap::new(),
        }
    }

    /// Channel `index` of a step that filters each channel on its own. With `is_faint`, colours
    /// may be multiplied by a small alpha.
    fn filter(
        &mut self,
        step: &Step,
        index: usize,
        source: NodeId,
        result: &ImageType,
        encoding: Encoding,
        is_faint: bool,
    ) -> NodeId {
        let range = result.range;
        let size @ [_, height] = to_usize(result.sizes[index]);
        let graph = &mut self.graph;
        match step {
            Step::Separable(_, filters) => self.separable(source, range, &filters[index], encoding),
            Step::Mean(_, widths) => match step.as_separable(MAX_DIRECT_MEAN_WIDTH) {
                Some((_, filters)) if encoding != Encoding::Float => {
                    self.separable(source, range, &filters[index], encoding)
                }
                // Its sums have too few bits for deep colour under a faint alpha.
                _ => self.mean(source, range, widths[index], is_faint && range.max > 255.0),
            },
            Step::Taps(_, taps) => {
                let mut taps = taps[index].clone();
                taps.sort_by_key(|tap| tap.offset[1]);
                self.weighted_sum(source, range, &[taps], height, encoding)
            }
            Step::Scaled(_, centres, copies) => {
                let stage = Scaled::new(copies, centres[index], size);
                graph.filter(stage, source, range, Encoding::Float)
            }
            Step::ShapeMean(_, shapes) => {
                let heights = shapes[index].clone();
                graph.filter(ShapeMean { heights, size }, source, range, Encoding::Float)
            }
            Step::Median(_, reaches) => {
                let reach = to_usize(reaches[index]);
                let bits = self.layout.format.sample.bits;
                match reach[0].max(reach[1]) {
                    0 => source,
                    ..=SmallMedian::MAX_REACH if bits == 8 => {
                        graph.filter(SmallMedian { reach }, source, range, Encoding::Byte)
                    }
                    _ => {
                        let stage = Median {
                            reach,
                            bits,
                            height,
                        };
                        graph.filter(stage, source, range, Encoding::Float)
                    }
                }
            }
            Step::Bilateral(_, sigmas, range_sigma) => {
                let stage = Bilateral::new(sigmas[index], *range_sigma, height);
                graph.filter(stage, source, range, Encoding::Float)
            }
            &Step::Hysteresis(_, levels) => {
                let stage = Hysteresis { levels, size };
                let classes = graph.apply(stage, &[source], Encoding::Float);
                let classes = graph.store(classes, Encoding::U16);
                let stored = graph.nodes[classes].loads.expect("it is a load");
                graph.nodes[stored].finish = Some(connect);
                graph.map([classes], |[class]| f32::from(class == STRONG.into()))
            }
            Step::Subsample(_, reduction, footprint) => {
                self.subsample(source, *reduction, *footprint, size)
            }
            Step::Read(_)
            | Step::Mask(_)
            | Step::Gradient(..)
            | Step::Pointwise(_)
            | Step::Write { .. } => unreachable!("it is no filter"),
        }
    }

    fn gradient(&mut self, luma: Channel, response: Response, size: PerAxis<usize>) -> NodeId {
        if let Some(bytes) = luma.channel
            && self.graph.encoding(bytes) == Encoding::Byte
            && !matches!(response, Response::Directed)
        {
            let ends = [0.0, 1.0];
            let stage = ByteGradient { response, ends };
            let node = self.graph.apply(stage, &[bytes], Encoding::UNIT);
            self.gradients.insert(node, stage);
            return node;
        }
        let luma = self.node(luma, size, Encoding::Float);
        let [_, height] = size;
        let stage = Gradient { response, height };
        self.graph.apply(stage, &[luma], Encoding::Float)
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
        let pixels = self.graph.recode(pixels, Encoding::UNIT);
        self.graph.add(stage, &[pixels], size, Encoding::UNIT)
    }
}
