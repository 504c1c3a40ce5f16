//! The weighted sum of samples at fixed offsets.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::vectors::{load, store};
use super::{Ring, Sources, Stage, mirror, mirrored};
use crate::cpu::ring::{BLOCK, LANES};
use crate::plan::Tap;

pub struct Taps {
    /// From top to bottom.
    taps: Vec<Tap>,
    height: usize,
}

impl Taps {
    pub fn new(taps: &[Tap], height: usize) -> Self {
        let mut taps = taps.to_vec();
        taps.sort_by_key(|tap| tap.offset[1]);
        Self { taps, height }
    }
}

impl Stage for Taps {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y) = (sources.level(), rows.start as i32);
        let result = result.row_mut(rows.start);
        let is_held_at_once =
            mirrored(self.source_rows(rows.start), self.height).len() <= sources.rows_held;
        let sets = (self.taps).chunk_by(|a, b| is_held_at_once || a.offset[1] == b.offset[1]);
        for (index, taps) in sets.enumerate() {
            let source = sources.fetch(0, mirrored(rows_of(taps, y), self.height));
            let term = |tap: &Tap| {
                let row = mirror(y + tap.offset[1], self.height);
                (source.shifted(row, tap.offset[0]), tap.weight)
            };
            let terms = Vec::from_iter(taps.iter().map(term));
            dispatch!(level, simd => add_terms(simd, &terms, result, index > 0));
        }
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_of(&self.taps, y as i32)
    }

    fn margin(&self) -> usize {
        let distances = self.taps.iter().map(|tap| tap.offset[0].unsigned_abs());
        distances.max().unwrap_or(0) as usize
    }
}

fn rows_of(taps: &[Tap], y: i32) -> Range<i32> {
    y + taps[0].offset[1]..y + taps[taps.len() - 1].offset[1] + 1
}

#[inline(always)]
fn add_terms<S: Simd>(simd: S, terms: &[(&[f32], f32)], result: &mut [f32], resumes: bool) {
    for (start, result) in (0..).step_by(BLOCK).zip(result.chunks_exact_mut(BLOCK)) {
        let mut sums: [f32x16<S>; BLOCK / LANES] = match resumes {
            true => load(simd, result),
            false => [f32x16::splat(simd, 0.0); _],
        };
        for &(row, weight) in terms {
            let values: [f32x16<S>; BLOCK / LANES] = load(simd, &row[start..start + BLOCK]);
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum = value.mul_add(weight, *sum);
            }
        }
        store(&sums, result);
    }
}
