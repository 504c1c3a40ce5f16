//! Evaluates a plan's formula, on a few vectors at a time so that its value stays in registers.

use std::array;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::vectors::{load, store};
use super::{Ring, Sources, Stage};
use crate::cpu::node::MAX_SOURCES;
use crate::plan::{Formula, MIN_DIVISOR, Operand, Operator};

const VECTORS: usize = 4;

/// The formula's channels are indices of the stage's sources.
pub struct Arithmetic(pub Formula<usize>);

impl Stage for Arithmetic {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (y, count) = (rows.start, sources.ids.len());
        sources.fetch_each(&[y; MAX_SOURCES][..count]);
        let row = |index| (index < count).then(|| sources.view(index, result.blocks()).row(y));
        let rows = array::from_fn(|index| row(index).unwrap_or_default());
        dispatch!(sources.level(), simd => evaluate(simd, &self.0, &rows, result.row_mut(y)));
    }

    fn is_cheap(&self) -> bool {
        true
    }
}

type Rows<'a> = [&'a [f32]; MAX_SOURCES];

#[inline(always)]
fn evaluate<S: Simd>(simd: S, formula: &Formula<usize>, rows: &Rows, result: &mut [f32]) {
    let step = VECTORS * S::f32s::LEN;
    for (x, result) in (0..).step_by(step).zip(result.chunks_exact_mut(step)) {
        let mut value = operand(simd, formula.first, rows, x);
        for &(operator, [a, b]) in &formula.operations {
            let pairs = value.iter_mut().zip(operand(simd, a, rows, x));
            match operator {
                Operator::Add => pairs.for_each(|(value, a)| *value += a),
                Operator::Multiply => pairs.for_each(|(value, a)| *value *= a),
                Operator::Divide => pairs.for_each(|(value, a)| *value /= a.max(MIN_DIVISOR)),
                Operator::Mix => (pairs.zip(operand(simd, b, rows, x)))
                    .for_each(|((value, a), b)| *value += (a - *value) * b),
            }
        }
        store(&value, result);
    }
}

#[inline(always)]
fn operand<S: Simd>(simd: S, of: Operand<usize>, rows: &Rows, x: usize) -> [S::f32s; VECTORS] {
    let mut values = [S::f32s::splat(simd, of.scale); VECTORS];
    if let Some(source) = of.channel {
        let samples: [S::f32s; VECTORS] = load(simd, &rows[source][x..]);
        for (value, samples) in values.iter_mut().zip(samples) {
            *value *= samples;
        }
    }
    values
}
