//! The stages of a formula. Its linear parts are collected, so that most formulas need only one.

use frame::PerAxis;

use super::{Channel, Lowering};
use crate::cpu::encoding::Encoding;
use crate::cpu::node::NodeId;
use crate::cpu::stages::{ByteGradient, Constant, Linear, Mix};
use crate::plan::{Formula, MIN_DIVISOR, Operator};

/// Fewer bits would show in a mix of black and white.
const MIN_OPACITY_BITS: u32 = 11;

/// A constant plus a weighted sum of nodes.
#[derive(Clone, Default, PartialEq)]
pub struct Sum {
    offset: f32,
    terms: Vec<(NodeId, f32)>,
}

impl Sum {
    fn plus(mut self, Channel { scale, channel }: Channel) -> Self {
        match (
            channel,
            self.terms
                .iter_mut()
                .find(|(node, _)| Some(*node) == channel),
        ) {
            (_, Some((_, weight))) => *weight += scale,
            (Some(node), None) => self.terms.push((node, scale)),
            (None, None) => self.offset += scale,
        }
        self
    }

    fn times(mut self, factor: f32) -> Self {
        self.offset *= factor;
        self.terms
            .iter_mut()
            .for_each(|(_, weight)| *weight *= factor);
        self
    }
}

impl Lowering<'_> {
    /// `encoding` is what mixes and products are made in. Sums are in fixed point if all their terms are.
    pub(super) fn evaluate(
        &mut self,
        formula: Formula<NodeId>,
        size: PerAxis<usize>,
        encoding: Encoding,
    ) -> Channel {
        let mut value = Sum::default().plus(formula.first);
        for (operator, [a, b]) in formula.operations {
            value = match (operator, a.as_constant(), b.as_constant()) {
                (Operator::Add, ..) => value.plus(a),
                (Operator::Multiply, Some(a), _) => value.times(a),
                (Operator::Mix, _, Some(b)) => value.times(1.0 - b).plus(a.times(b.into())),
                (Operator::Mix, Some(a), _) if value.terms.is_empty() => {
                    let difference = a - value.offset;
                    value.plus(b.times(difference.into()))
                }
                _ => {
                    let node = if encoding == Encoding::Float || operator == Operator::Divide {
                        self.nonlinear(value, operator, [a, b], size)
                    } else {
                        self.mix(value, operator, [a, b], size, encoding)
                    };
                    Sum::default().plus(Channel::from_channel(node))
                }
            };
        }
        match value.terms[..] {
            [] => f64::from(value.offset).into(),
            _ => Channel::from_channel(self.linear(value, size)),
        }
    }

    /// The channel's node. A constant gets a stage that fills rows with it.
    pub(super) fn node(
        &mut self,
        channel: Channel,
        size: PerAxis<usize>,
        encoding: Encoding,
    ) -> NodeId {
        let node = self.linear(Sum::default().plus(channel), size);
        self.graph.recode(node, encoding)
    }

    /// Equal sums share a node, as the channels of a grey result do.
    fn linear(&mut self, value: Sum, size: PerAxis<usize>) -> NodeId {
        if let Some(&(_, node)) = self.sums.iter().find(|(sum, _)| *sum == value) {
            return node;
        }
        let node = match value.terms[..] {
            [] => {
                return self
                    .graph
                    .add(Constant(value.offset), &[], size, Encoding::Float);
            }
            [(node, 1.0)] if value.offset == 0.0 => node,
            [(node, weight)] => {
                match self.scaled_gradient(node, [value.offset, value.offset + weight]) {
                    Some(gradient) => gradient,
                    None => self.sum::<1>(&value, size),
                }
            }
            [_, _] => self.sum::<2>(&value, size),
            [_, _, _] => self.sum::<3>(&value, size),
            _ => self.sum::<4>(&value, size),
        };
        self.sums.push((value, node));
        node
    }

    /// If `node` is a gradient of bytes, the same with other results at no further cost.
    fn scaled_gradient(&mut self, node: NodeId, ends: [f32; 2]) -> Option<NodeId> {
        let are_codes = ends.iter().all(|end| (0.0..=255.0).contains(end));
        let gradient = self
            .gradients
            .get(&node)
            .filter(|_| are_codes && ends[0].max(ends[1]) > 1.0)?;
        let stage = ByteGradient { ends, ..*gradient };
        let sources = self.graph.nodes[node].sources.clone();
        Some(
            self.graph
                .add(stage, &sources, self.graph.size(node), Encoding::FIXED_BYTE),
        )
    }

    fn sum<const N: usize>(&mut self, value: &Sum, size: PerAxis<usize>) -> NodeId {
        let offset = value.offset;
        let terms: [_; N] = value.terms[..]
            .try_into()
            .expect("a formula reads up to four channels");
        let nodes = terms.map(|(node, _)| node);
        if let Some(stage) = Linear::new(
            offset,
            terms.map(|(node, weight)| (weight, self.graph.encoding(node))),
        ) {
            return self
                .graph
                .add(stage, &nodes, size, Encoding::Fixed(stage.fraction_bits));
        }
        let weights = terms.map(|(_, weight)| weight);
        let sum =
            move |samples: [f32; N]| (0..N).fold(offset, |sum, i| sum + weights[i] * samples[i]);
        self.graph.map(nodes, sum)
    }

    /// In fixed point, every other operation is a mix. A factor is an opacity there.
    fn mix(
        &mut self,
        value: Sum,
        operator: Operator,
        [a, b]: [Channel; 2],
        size: PerAxis<usize>,
        encoding: Encoding,
    ) -> NodeId {
        let value = Channel::from_channel(self.linear(value, size));
        let [t, from, to] = match operator {
            Operator::Multiply => [a, 0.0.into(), value],
            Operator::Mix => [b, value, a],
            _ => [value, a, b],
        };
        let mut t = self.linear(Sum::default().plus(t), size);
        if !matches!(self.graph.encoding(t), Encoding::Fixed(MIN_OPACITY_BITS..)) {
            t = self.graph.recode(t, Encoding::UNIT);
        }
        let [from, to] = [from, to].map(|channel| self.node(channel, size, encoding));
        let from = self.graph.unwidened(from);
        self.graph.apply(Mix::default(), &[t, from, to], encoding)
    }

    /// One stage in floats for the operation, which also applies the scales of its operands.
    fn nonlinear(
        &mut self,
        value: Sum,
        operator: Operator,
        [a, b]: [Channel; 2],
        size: PerAxis<usize>,
    ) -> NodeId {
        let (node, weight, offset) = match value.terms[..] {
            [(node, weight)] => (node, weight, value.offset),
            _ => (self.linear(value, size), 1.0, 0.0),
        };
        let value = move |sample: f32| offset + weight * sample;
        let mix = move |sample, a: f32, b: f32| value(sample) + b * (a - value(sample));
        let (a_scale, b_scale) = (a.scale, b.scale);
        match (operator, a.channel, b.channel) {
            (Operator::Multiply, Some(a), _) => self
                .graph
                .map([node, a], move |[v, a]| value(v) * (a_scale * a)),
            (Operator::Divide, Some(a), _) => (self.graph).map([node, a], move |[v, a]| {
                value(v) / (a_scale * a).max(MIN_DIVISOR)
            }),
            (Operator::Divide, None, _) => self
                .graph
                .map([node], move |[v]| value(v) / a_scale.max(MIN_DIVISOR)),
            (Operator::Mix, None, Some(b)) => self
                .graph
                .map([node, b], move |[v, b]| mix(v, a_scale, b_scale * b)),
            (Operator::Mix, Some(a), Some(b)) => (self.graph)
                .map([node, a, b], move |[v, a, b]| {
                    mix(v, a_scale * a, b_scale * b)
                }),
            (Operator::Interpolate, ..) => {
                let [a, b] = [a, b].map(|operand| self.node(operand, size, Encoding::Float));
                (self.graph).map([node, a, b], move |[v, a, b]| {
                    a + value(v).clamp(0.0, 1.0) * (b - a)
                })
            }
            _ => unreachable!("the other operations are linear"),
        }
    }
}
