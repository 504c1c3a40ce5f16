//! The weighted sum of copies of a channel, each scaled about one centre.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use frame::PerAxis;

use super::{Ring, Sources, Stage, load, mirror, mirrored, rows_around};
use crate::cpu::ring::LANES;
use crate::plan::Scaling;

pub struct Scaled {
    copies: Vec<Scaling>,
    centre: PerAxis<f32>,
    /// No sample reads further from its own position.
    reach: PerAxis<i32>,
    height: usize,
}

impl Scaled {
    pub fn new(copies: &[Scaling], centre: PerAxis<f64>, size: PerAxis<usize>) -> Self {
        let centre = centre.map(|position| position as f32);
        let reach = [0, 1].map(|axis| {
            let distance = centre[axis]
                .abs()
                .max((size[axis] as f32 - 1.0 - centre[axis]).abs());
            let offsets = copies
                .iter()
                .map(|copy| copy.stretch[axis].abs() * distance);
            offsets.fold(0.0, f32::max) as i32 + 2
        });
        Self {
            copies: copies.to_vec(),
            centre,
            reach,
            height: size[1],
        }
    }

    /// `rows` have the stage's margin, and are mixed by `weights`.
    #[inline(always)]
    fn add_copy<S: Simd>(
        &self,
        simd: S,
        stretch: f32,
        first: usize,
        rows: [&[f32]; 2],
        weights: [f32; 2],
        sums: &mut [f32],
    ) {
        let lanes = S::f32s::LEN;
        let places = S::f32s::from_fn(simd, |lane| lane as f32);
        // The garbage past the last column must stay within the margin too.
        let limit = (self.reach[0] - 1) as f32;
        for (x, sums) in (0..).step_by(lanes).zip(sums.chunks_exact_mut(lanes)) {
            let offsets =
                ((places + ((first + x) as f32 - self.centre[0])) * stretch).clamp(-limit, limit);
            let wholes = offsets.floor();
            let columns: S::i32s = (wholes + places + (x + self.margin()) as f32).to_int();
            let [start, end] = [columns[0], columns[lanes - 1]].map(|column| column as usize);
            let [left, right] = if stretch > -0.99 && end + 1 < start + 2 * lanes {
                // The columns ascend, even after rounding, and lie within two vectors. So a shuffle
                // gathers them, by the indices of each float's four bytes.
                let [above, below]: [[S::f32s; 2]; 2] =
                    [load(simd, &rows[0][start..]), load(simd, &rows[1][start..])];
                let low = above[0].mul_add(weights[0], below[0] * weights[1]);
                let high = above[1].mul_add(weights[0], below[1] * weights[1]);
                let bytes = (columns - start as i32) * 0x0404_0404 + 0x0302_0100;
                [
                    low.concat_swizzle_dyn(high, bytes.bitcast::<S::u8s>()),
                    low.concat_swizzle_dyn(high, (bytes + 0x0404_0404).bitcast::<S::u8s>()),
                ]
            } else {
                let mut mixed = [[0.0; LANES]; 2];
                for (lane, &column) in columns.as_slice().iter().enumerate() {
                    let (above, below) = (
                        &rows[0][column as usize..][..2],
                        &rows[1][column as usize..][..2],
                    );
                    mixed[0][lane] = weights[0] * above[0] + weights[1] * below[0];
                    mixed[1][lane] = weights[0] * above[1] + weights[1] * below[1];
                }
                [
                    S::f32s::from_slice(simd, &mixed[0][..lanes]),
                    S::f32s::from_slice(simd, &mixed[1][..lanes]),
                ]
            };
            let sum = S::f32s::from_slice(simd, sums) + left;
            (offsets - wholes)
                .mul_add(right - left, sum)
                .store_slice(sums);
        }
    }
}

impl Stage for Scaled {
    fn batch(&self) -> usize {
        1
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, blocks) = (sources.level(), rows.start, result.blocks());
        sources.prefetch(0, mirrored(self.source_rows(y), self.height));
        let sums = result.row_mut(y);
        sums.fill(0.0);
        for &Scaling { stretch, weight } in &self.copies {
            let offset = stretch[1] * (y as f32 - self.centre[1]);
            let (top, fraction) = (y as i32 + offset.floor() as i32, offset - offset.floor());
            let source = sources.fetch(0, mirrored(top..top + 2, self.height));
            let span = -(self.margin() as i32)..(blocks.len() + self.margin()) as i32;
            let rows = [top, top + 1].map(|y| source.span(mirror(y, self.height), span.clone()));
            let weights = [weight * (1.0 - fraction), weight * fraction];
            dispatch!(level, simd => self.add_copy(simd, stretch[0], blocks.start, rows, weights, sums));
        }
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, self.reach[1] as usize)
    }

    fn min_rows_held(&self) -> usize {
        2
    }

    /// It includes room for loading two vectors from the last column.
    fn margin(&self) -> usize {
        self.reach[0] as usize + 2 * LANES
    }
}
