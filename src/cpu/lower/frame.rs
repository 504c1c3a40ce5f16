//! The two ends of a graph: reading a picture of the input, and writing one of the output.

use std::collections::HashMap;

use super::Lowering;
use crate::cpu::graph::NodeId;
use crate::cpu::packing::Packing;
use crate::cpu::pass::Target;
use crate::cpu::stages::{Blend, Read, Reduction};
use crate::frame::{ALPHA, Component, PerAxis, Picture, Sample};
use crate::plan::FAINTEST_ALPHA;

impl Lowering<'_> {
    pub(super) fn read(&mut self, picture: Picture, weight_by_alpha: bool) -> Vec<NodeId> {
        let format = self.layout.format;
        let sizes = self.layout.component_sizes(picture);
        let mut channels: Vec<NodeId> = (format.components.iter().zip(sizes))
            .map(|(component, size)| {
                self.read_component(picture, component, self.sample, size.map(|n| n as usize))
            })
            .collect();
        if weight_by_alpha && self.for_opaque {
            channels.truncate(ALPHA);
        } else if weight_by_alpha {
            let (alpha, scale) = (channels[ALPHA], (format.sample.max_code() as f32).recip());
            for color in &mut channels[..ALPHA] {
                *color = (self.graph).map([*color, alpha], move |[c, a]| c * (a * scale));
            }
        }
        channels
    }

    fn read_component(
        &mut self,
        picture: Picture,
        component: &Component,
        sample: Sample,
        size: PerAxis<usize>,
    ) -> NodeId {
        let stage = Read {
            picture,
            plane: component.plane,
            last_row: self.layout.rows(component.plane) - 1,
            packing: Packing::new(component, sample),
        };
        self.graph.add(stage, &[], size)
    }

    pub(super) fn write(
        &mut self,
        picture: Picture,
        channels: &[NodeId],
        divide_by_alpha: bool,
        mask: Option<NodeId>,
    ) -> Vec<Target> {
        let (layout, format) = (self.layout, self.layout.format);
        let max = self.sample.max_code() as f32;
        let mut lanes = Vec::from_iter(channels.iter().copied().zip(format.components.to_vec()));
        if divide_by_alpha && !self.for_opaque {
            let invert = move |[alpha]: [f32; 1]| match alpha < FAINTEST_ALPHA * max {
                true => 0.0,
                false => max / alpha,
            };
            let scale = self.graph.map([channels[ALPHA]], invert);
            for ((color, _), black) in lanes.iter_mut().zip(layout.black()) {
                *color =
                    self.graph.map(
                        [*color, scale],
                        move |[c, scale]| {
                            if scale > 0.0 { c * scale } else { black }
                        },
                    );
            }
        }
        // The x of RGBx is opaque too, to anyone who takes it for alpha.
        let unused = (format.unused_byte()).map(|offset| Component {
            offset,
            ..lanes[0].1
        });
        if let Some(component) = format.components.get(lanes.len()).copied().or(unused) {
            lanes.push((self.flat(max, self.graph.size(channels[0])), component));
        }
        let sample = match mask {
            Some(mask) => self.blend(picture, &mut lanes, mask),
            None => self.sample,
        };

        let target = |plane| {
            let lanes = lanes.iter().filter(|(_, c)| c.plane == plane);
            let subsampling = lanes.clone().map(|(_, c)| c.subsampling[1]).max();
            let (nodes, packings) = lanes.map(|(id, c)| (*id, Packing::new(c, sample))).unzip();
            Target {
                nodes,
                packings,
                row_bytes: layout.row_bytes(plane) as usize,
                halvings: subsampling.unwrap_or(1).ilog2(),
            }
        };
        (0..layout.planes.len()).map(target).collect()
    }

    /// Afterwards the lanes hold samples as they are stored, unused bits and all.
    fn blend(
        &mut self,
        picture: Picture,
        lanes: &mut [(NodeId, Component)],
        mask: NodeId,
    ) -> Sample {
        let sample = self.layout.format.sample;
        let stored = Sample {
            bits: 8 * sample.bytes(),
            shift: 0,
        };
        let mut pools = HashMap::new();
        for (channel, (effect, component)) in lanes.iter_mut().enumerate() {
            let size = self.graph.size(*effect);
            let pixels = [component.subsampling, self.layout.footprint(channel)];
            let shares = *(pools.entry(pixels))
                .or_insert_with(|| self.pool(mask, Reduction::Largest, pixels, size));
            let input = self.read_component(picture, component, stored, size);
            *effect = (self.graph).add(Blend(sample), &[shares, input, *effect], size);
        }
        stored
    }
}
