//! The stages of a formula. Its linear parts are collected, so that most formulas need only one.

use frame::PerAxis;

use super::{Channel, Lowering};
use crate::cpu::node::NodeId;
use crate::cpu::stages::Pointwise;
use crate::plan::{Formula, MIN_DIVISOR, Operator};

/// A constant plus a weighted sum of nodes.
#[derive(Default)]
struct Linear {
    offset: f32,
    terms: Vec<(NodeId, f32)>,
}

impl Linear {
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
    pub(super) fn evaluate(&mut self, formula: Formula<NodeId>, size: PerAxis<usize>) -> Channel {
        let mut value = Linear::default().plus(formula.first);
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
                    let node = self.nonlinear(value, operator, [a, b], size);
                    Linear::default().plus(Channel::from_channel(node))
                }
            };
        }
        match value.terms[..] {
            [] => f64::from(value.offset).into(),
            _ => Channel::from_channel(self.linear(value, size)),
        }
    }

    /// The channel's node. A constant gets a stage that fills rows with it.
    pub(super) fn node(&mut self, channel: Channel, size: PerAxis<usize>) -> NodeId {
        self.linear(Linear::default().plus(channel), size)
    }

    fn linear(&mut self, value: Linear, size: PerAxis<usize>) -> NodeId {
        match value.terms[..] {
            [(node, 1.0)] if value.offset == 0.0 => node,
            [] => self.weighted_sum::<0>(value, size),
            [_] => self.weighted_sum::<1>(value, size),
            [_, _] => self.weighted_sum::<2>(value, size),
            [_, _, _] => self.weighted_sum::<3>(value, size),
            _ => self.weighted_sum::<4>(value, size),
        }
    }

    fn weighted_sum<const N: usize>(
        &mut self,
        Linear { offset, terms }: Linear,
        size: PerAxis<usize>,
    ) -> NodeId {
        let terms: [_; N] = terms
            .try_into()
            .expect("a formula reads up to four channels");
        let weights = terms.map(|(_, weight)| weight);
        let sum =
            move |samples: [f32; N]| (0..N).fold(offset, |sum, i| sum + weights[i] * samples[i]);
        (self.graph).add(Pointwise(sum), &terms.map(|(node, _)| node), size)
    }

    /// One stage for the operation, which also applies the scales of its operands.
    fn nonlinear(
        &mut self,
        value: Linear,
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
                let [a, b] = [a, b].map(|operand| self.node(operand, size));
                (self.graph).map([node, a, b], move |[v, a, b]| {
                    a + value(v).clamp(0.0, 1.0) * (b - a)
                })
            }
            _ => unreachable!("the other operations are linear"),
        }
    }
}
