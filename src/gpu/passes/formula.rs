//! A formula as the entries that `pointwise.wgsl` evaluates.

use super::fusion::Fused;
use super::params::Entry;
use crate::plan::{Operand, Operator, Plan, Step};

#[derive(Clone, Copy)]
enum Opcode {
    Set,
    Add,
    Multiply,
    Divide,
    SetSecond,
    Mix,
    Interpolate,
}

/// Smaller numbers are the images, in the order of their bindings.
#[derive(Clone, Copy)]
enum Source {
    Frame = 3,
    Filtered,
    FilteredAlpha,
    One,
}

pub fn entries(plan: &Plan, fused: &Fused, own_channel: usize) -> Vec<Entry> {
    let (stored, formula) = (fused.stored_sources(plan), &fused.formulas[own_channel]);
    let is_gradient = matches!(fused.step, Some(Step::Gradient(..)));
    let entry = |(opcode, Operand { scale, channel }): (Opcode, Operand)| {
        let source = match channel {
            None => Source::One as u32,
            Some((image, index)) if fused.filtered.contains(&image) => {
                match is_gradient || index == own_channel {
                    true => Source::Filtered as u32,
                    false => Source::FilteredAlpha as u32,
                }
            }
            Some((image, _)) => (stored.iter().position(|&other| other == image))
                .map_or(Source::Frame as u32, |at| at as u32),
        };
        [
            opcode as u32,
            source,
            channel.map_or(0, |(_, index)| index as u32),
            scale.to_bits(),
        ]
    };
    let operations = (formula.operations.iter()).flat_map(|&(operator, [a, b])| match operator {
        Operator::Add => vec![(Opcode::Add, a)],
        Operator::Multiply => vec![(Opcode::Multiply, a)],
        Operator::Divide => vec![(Opcode::Divide, a)],
        Operator::Mix => vec![(Opcode::SetSecond, b), (Opcode::Mix, a)],
        Operator::Interpolate => vec![(Opcode::SetSecond, b), (Opcode::Interpolate, a)],
    });
    [(Opcode::Set, formula.first)]
        .into_iter()
        .chain(operations)
        .map(entry)
        .collect()
}
