//! The two ends of a graph: reading a field of the input, and writing one of the output.

use frame::{ALPHA, Component, Field, Layout, PerAxis, Sample};

use super::{Channel, Lowering, to_usize};
use crate::cpu::node::NodeId;
use crate::cpu::packing::Packing;
use crate::cpu::pass::Target;
use crate::cpu::stages::{Blend, Read};
use crate::plan::{Formula, ImageType, MIN_ALPHA, Operator, Reduction};

impl Lowering<'_> {
    pub(super) fn read(&mut self, layout: &Layout, sample: Sample, field: Field) -> Vec<Channel> {
        let sized = (layout.format.components.iter()).zip(layout.component_sizes(field));
        let read =
            |(component, size)| self.unpack(layout, sample, field, component, to_usize(size));
        sized.map(read).map(Channel::from_channel).collect()
    }

    fn unpack(
        &mut self,
        layout: &Layout,
        sample: Sample,
        field: Field,
        component: &Component,
        size: PerAxis<usize>,
    ) -> NodeId {
        let stage = Read {
            field,
            plane: component.plane,
            last_row: layout.rows(component.plane) - 1,
            packing: Packing::new(component, sample),
        };
        self.graph.add(stage, &[], size)
    }

    pub(super) fn premultiply(
        &mut self,
        mut channels: Vec<Channel>,
        image: &ImageType,
        is_opaque: bool,
    ) -> Vec<Channel> {
        if image.is_premultiplied && is_opaque {
            channels[ALPHA] = f64::from(image.range.max).into();
        } else if image.is_premultiplied {
            let alpha = channels[ALPHA].times(image.range.max.recip().into());
            for color in &mut channels[..ALPHA] {
                let product = Formula::new(*color).then(Operator::Multiply, alpha);
                *color = self.evaluate(product, to_usize(image.sizes[ALPHA]));
            }
        }
        channels
    }

    pub(super) fn unpremultiply(
        &mut self,
        mut channels: Vec<Channel>,
        image: &ImageType,
    ) -> Vec<Channel> {
        let max = self.layout.format.sample.max_code() as f32;
        if !image.is_premultiplied || channels[ALPHA].as_constant() == Some(max) {
            return channels;
        }
        let size = to_usize(image.sizes[ALPHA]);
        let invert = move |[alpha]: [f32; 1]| {
            if alpha < MIN_ALPHA * max {
                0.0
            } else {
                max / alpha
            }
        };
        let alpha = self.node(channels[ALPHA], size);
        let scale = self.graph.map([alpha], invert);
        for (color, black) in channels.iter_mut().zip(self.layout.black()) {
            let divide = move |[c, scale]: [f32; 2]| if scale > 0.0 { c * scale } else { black };
            let node = self.node(*color, size);
            *color = Channel::from_channel(self.graph.map([node, scale], divide));
        }
        channels
    }

    pub(super) fn write(
        &mut self,
        sample: Sample,
        field: Field,
        channels: &[Channel],
        mask: Option<Channel>,
    ) -> Vec<Target> {
        let (layout, format) = (self.layout, self.layout.format);
        let sizes = layout.component_sizes(field);
        // The x of RGBx is written as opaque, for anyone who takes it for alpha.
        let opaque = Channel::from(f64::from(sample.max_code()));
        let padding = (format.padding_byte()).map(|offset| Component {
            offset,
            ..format.components[0]
        });
        let mask = mask.map(|mask| {
            let pixels = self.node(mask, to_usize(sizes[0]));
            match layout.stream_chroma {
                [1, 1] => [pixels; 2],
                block => [
                    pixels,
                    self.subsample(pixels, Reduction::Max, block, to_usize(sizes[1])),
                ],
            }
        });
        // Blending keeps the unused bits of a sample, and so works on all of them.
        let stored = mask.map_or(sample, |_| Sample {
            bits: 8 * sample.bytes(),
            shift: 0,
        });

        let mut targets = Vec::from_iter((0..layout.planes.len()).map(|plane| Target {
            row_bytes: layout.row_bytes(plane) as usize,
            ..Target::default()
        }));
        for (index, component) in format.components.iter().chain(&padding).enumerate() {
            let size = to_usize(*sizes.get(index).unwrap_or(&sizes[0]));
            let mut node = self.node(*channels.get(index).unwrap_or(&opaque), size);
            if let Some([pixels, chroma]) = mask {
                let mask = if let 1 | 2 = index { chroma } else { pixels };
                let input = self.unpack(layout, stored, field, component, size);
                node = self.graph.add(Blend(sample), &[mask, input, node], size);
            }
            let target = &mut targets[component.plane];
            target.nodes.push(node);
            target.packings.push(Packing::new(component, stored));
            target.row_shift = component.subsampling[1].ilog2();
        }
        targets
    }
}
