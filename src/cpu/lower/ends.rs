//! The two ends of a graph: reading a field of the input, and writing one of the output.

use frame::{ALPHA, Component, Field, Layout, PerAxis, Sample};

use super::{Channel, Lowering, to_usize};
use crate::cpu::encoding::Encoding;
use crate::cpu::node::NodeId;
use crate::cpu::stages::{Blend, Interleave, Mix, Read, Unpack};
use crate::cpu::target::Target;
use crate::plan::{Formula, ImageType, MIN_ALPHA, Operator, Reduction};

/// The mask that a result is blended with the input by.
pub struct Blending {
    pub mask: Channel,
    /// Whether the result lies within the range of codes, as [`Mix`] needs.
    pub is_within_codes: bool,
    /// Whether the unused bits of a sample stay as they are where the mask is 0.
    pub keeps_unused_bits: bool,
}

impl Lowering<'_> {
    pub(super) fn read(&mut self, sample: Sample, field: Field) -> Vec<Channel> {
        let components = self.layout.format.components.iter();
        let sized = components.zip(self.layout.component_sizes(field));
        let read =
            |(&component, size)| self.read_component(sample, field, component, to_usize(size));
        sized.map(read).map(Channel::from_channel).collect()
    }

    pub(super) fn read_component(
        &mut self,
        sample: Sample,
        field: Field,
        component: Component,
        size: PerAxis<usize>,
    ) -> NodeId {
        let stage = Read {
            field,
            unpack: Unpack { component, sample },
            last_row: self.layout.rows(component.plane) - 1,
        };
        self.graph.add(stage, &[], size, Encoding::of_codes(sample))
    }

    /// `planes` has a node for each plane that was filtered whole. The `codes` of the components
    /// in such a plane are then unpacked from that node.
    pub(super) fn take_from_planes(&mut self, planes: &[Option<NodeId>], codes: &mut [Channel]) {
        let sample = self.layout.format.sample;
        for (channel, &component) in codes.iter_mut().zip(self.layout.format.components) {
            *channel = channel.map(|node| match planes[component.plane] {
                None => node,
                Some(plane) if component.step == 1 => plane,
                Some(plane) => {
                    let stage = Unpack { component, sample };
                    let size = self.graph.size(node);
                    self.graph.add(stage, &[plane], size, Encoding::Byte)
                }
            });
        }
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
                *color = self.evaluate(product, to_usize(image.sizes[ALPHA]), Encoding::Float);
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
        let alpha = self.node(channels[ALPHA], size, Encoding::Float);
        let scale = self.graph.map([alpha], invert);
        for (color, black) in channels.iter_mut().zip(self.layout.black()) {
            let divide = move |[c, scale]: [f32; 2]| if scale > 0.0 { c * scale } else { black };
            let node = self.node(*color, size, Encoding::Float);
            *color = Channel::from_channel(self.graph.map([node, scale], divide));
        }
        channels
    }

    /// The codes of each component of `layout`, and then of its padding byte if it has one.
    pub(super) fn round(
        &mut self,
        layout: &Layout,
        sample: Sample,
        field: Field,
        mut channels: Vec<Channel>,
        blending: Option<Blending>,
    ) -> Vec<Channel> {
        let components = with_padding(layout, field);
        let max = sample.max_code() as f32;
        // The x of RGBx is written as opaque, for anyone who takes it for alpha.
        channels.resize(components.len(), f64::from(max).into());
        let Some(Blending {
            mask,
            is_within_codes,
            keeps_unused_bits,
        }) = blending
        else {
            for (channel, &(_, size)) in channels.iter_mut().zip(&components) {
                *channel = match channel.as_constant() {
                    Some(value) => f64::from(value.round().clamp(0.0, max)).into(),
                    None => {
                        Channel::from_channel(self.node(*channel, size, Encoding::of_codes(sample)))
                    }
                };
            }
            return channels;
        };

        let pixels = self.node(mask, components[0].1, Encoding::UNIT);
        let chroma = match layout.stream_chroma {
            [1, 1] => pixels,
            block => self.subsample(pixels, Reduction::Max, block, components[1].1),
        };
        // To keep the unused bits, the input is read as whole words with the sample within them.
        let mut stored = sample;
        let mut within_stored = Sample { shift: 0, ..sample };
        if keeps_unused_bits {
            stored.bits = 8 * sample.bytes();
            stored.shift = 0;
            within_stored = sample;
        }
        for (index, (channel, (component, size))) in channels.iter_mut().zip(components).enumerate()
        {
            let mask = if let 1 | 2 = index { chroma } else { pixels };
            let input = self.read_component(stored, field, component, size);
            let blended = if let Some(fixed) = Encoding::fixed_for(sample)
                && is_within_codes
            {
                let words = (stored != sample).then_some(sample);
                let input = match self.graph.encoding(input) {
                    Encoding::Word(_) if words.is_none() => self.graph.recode(input, fixed),
                    _ => input,
                };
                let sources = [mask, input, self.node(*channel, size, fixed)];
                self.graph
                    .apply(Mix { words }, &sources, Encoding::of_codes(stored))
            } else {
                let result = self.node(*channel, size, Encoding::Float);
                let sources =
                    [mask, input, result].map(|node| self.graph.recode(node, Encoding::Float));
                self.graph
                    .apply(Blend(within_stored), &sources, Encoding::Float)
            };
            *channel =
                Channel::from_channel(self.graph.recode(blended, Encoding::of_codes(stored)));
        }
        channels
    }

    /// Lays out the result of [`Self::round`] in planes.
    pub(super) fn pack(
        &mut self,
        layout: &Layout,
        sample: Sample,
        field: Field,
        codes: &[Channel],
    ) -> Vec<Target> {
        let mut planes = vec![Vec::new(); layout.planes.len()];
        for (&channel, (component, size)) in codes.iter().zip(with_padding(layout, field)) {
            let node = match channel.channel {
                Some(node) => node,
                None => self.node(channel, size, Encoding::of_codes(sample)),
            };
            planes[component.plane].push((component, node));
        }
        let target = |mut plane: Vec<(Component, NodeId)>| {
            plane.sort_by_key(|(component, _)| component.offset);
            let Component {
                step, subsampling, ..
            } = plane[0].0;
            let node = self.interleave(&plane);
            Target {
                node: self.graph.copy(node, self.graph.encoding(node)),
                samples_per_pair: (2 * step / sample.bytes() / subsampling[0]) as usize,
                row_shift: subsampling[1].ilog2(),
            }
        };
        planes.into_iter().map(target).collect()
    }

    /// The samples of a plane, from its components in the order of their offsets.
    fn interleave(&mut self, plane: &[(Component, NodeId)]) -> NodeId {
        let mut nodes = Vec::from_iter(plane.iter().map(|&(_, node)| node));
        let longest_step = plane.iter().map(|(component, _)| component.step).max();
        // In formats such as YUY2, luma alternates with the interleaved chroma.
        if let Some(luma) = plane
            .iter()
            .position(|(component, _)| Some(component.step) < longest_step)
        {
            let mut chroma = plane.to_vec();
            chroma.remove(luma);
            nodes = vec![self.interleave(&chroma)];
            nodes.insert(luma, plane[luma].1);
        }
        let size = nodes.iter().map(|&node| self.graph.size(node)).max();
        let [width, height] = size.expect("a plane has a component");
        let size = [nodes.len() * width, height];
        let encoding = self.graph.encoding(nodes[0]);
        let margin = usize::from(nodes.iter().any(|&node| self.graph.size(node)[0] < width));
        let graph = &mut self.graph;
        match nodes.len() {
            1 => nodes[0],
            2 => graph.add(Interleave::<2> { encoding, margin }, &nodes, size, encoding),
            3 => graph.add(Interleave::<3> { encoding, margin }, &nodes, size, encoding),
            _ => graph.add(Interleave::<4> { encoding, margin }, &nodes, size, encoding),
        }
    }
}

/// The components with their sizes. A padding byte counts as one more.
fn with_padding(layout: &Layout, field: Field) -> Vec<(Component, PerAxis<usize>)> {
    let sizes = layout.component_sizes(field).into_iter().map(to_usize);
    let mut components = Vec::from_iter(layout.format.components.iter().copied().zip(sizes));
    if let Some(offset) = layout.format.padding_byte() {
        let (first, size) = components[0];
        components.push((Component { offset, ..first }, size));
    }
    components
}
