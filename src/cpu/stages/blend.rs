//! `input + m · (effect − input)`, and the input's very bits where m is 0.

use std::ops::Range;

use fearless_simd::dispatch;

use super::pointwise::apply;
use super::{Ring, Sources, Stage};
use crate::cpu::packing::round;
use crate::frame::Sample;

/// Its sources are m, the input as it is stored, and the effect. Its result is as stored too.
pub struct Blend(pub Sample);

impl Stage for Blend {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, width) = (sources.level(), rows.start, result.columns().len());
        let result = result.row_mut(y);
        let [shares, stored] = sources.rows([y; _]);
        if !dispatch!(level, _ => is_any_positive(&shares[..width])) {
            // The effect's row is never made, so small regions cost little.
            return result.copy_from_slice(stored);
        }
        let (shift, max_code) = (self.0.shift, self.0.max_code());
        let sources = sources.rows([y; _]);
        dispatch!(level, _ => apply(sources, result, #[inline(always)] |[share, stored, effect]| {
            let input = ((round(stored, u16::MAX.into()) >> shift) & max_code) as i32 as f32;
            let mixed = round(effect + (1.0 - share) * (input - effect), max_code);
            if share > 0.0 { (mixed << shift) as i32 as f32 } else { stored }
        }));
    }
}

/// It does not stop early, and so can use vectors.
#[inline(always)]
fn is_any_positive(values: &[f32]) -> bool {
    values.iter().fold(false, |any, &value| any | (value > 0.0))
}
