//! A constant plus the weighted samples that `N` channels have at one position, in fixed point.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::{Encoding, Ring, Sources, Stage, Writer, load, rows_of};
use crate::cpu::vectors::{Shorts, scaled_product};

#[derive(Clone, Copy)]
pub struct Linear<const N: usize> {
    offset: i16,
    /// In 32768ths.
    weights: [i16; N],
    pub fraction_bits: u32,
}

impl<const N: usize> Linear<N> {
    /// Each term has a weight, and the encoding of a source that is never negative. The result gets
    /// as many bits as its extremes leave. `None` if they leave none, or a source is not in fixed point.
    pub fn new(offset: f32, terms: [(f32, Encoding); N]) -> Option<Self> {
        if terms
            .iter()
            .any(|(_, encoding)| encoding.fraction_bits() == 0)
        {
            return None;
        }
        let weights = terms.map(|(weight, encoding)| weight / encoding.one() * 32768.0);
        let highest = weights
            .iter()
            .fold(offset, |sum, weight| sum + weight.max(0.0));
        let lowest = weights
            .iter()
            .fold(offset, |sum, weight| sum + weight.min(0.0));
        let extreme = weights
            .iter()
            .fold(highest.max(-lowest), |most, weight| most.max(weight.abs()));
        let fits = |&bits: &u32| extreme * Encoding::Fixed(bits).one() < f32::from(i16::MAX);
        let fraction_bits = (1..=Encoding::UNIT.fraction_bits()).rfind(fits)?;
        let fixed = |value: f32| (value * Encoding::Fixed(fraction_bits).one()).round() as i16;
        Some(Self {
            offset: fixed(offset),
            weights: weights.map(fixed),
            fraction_bits,
        })
    }

    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, rows: [&[i16]; N], mut writer: Writer) {
        for x in (0..rows[0].len()).step_by(S::u8s::LEN) {
            let mut sums = [S::i16s::splat(simd, self.offset); 2];
            for (row, weight) in rows.iter().zip(self.weights) {
                let values: Shorts<S> = load(simd, &row[x..]);
                for (sum, values) in sums.iter_mut().zip(values) {
                    *sum += scaled_product(simd, values, S::i16s::splat(simd, weight));
                }
            }
            writer.put_fixed(simd, x, [sums], self.fraction_bits);
        }
    }
}

impl<const N: usize> Stage for Linear<N> {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let level = sources.level();
        let blocks = result.blocks();
        let views = sources.fetch_each::<i16, N>(&rows);
        dispatch!(level, simd => for y in rows {
            let writer = result.writer(y);
            self.apply(simd, rows_of(&views, y, blocks.start as isize, blocks.len()), writer);
        });
    }

    fn is_cheap(&self) -> bool {
        true
    }

    fn can_write(&self, encoding: Encoding) -> bool {
        encoding.is_rounded()
    }
}
