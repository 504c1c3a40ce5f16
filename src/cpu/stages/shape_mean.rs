//! The mean over a symmetric shape, at a cost that grows with its width and not with its area.
//!
//! The sums of all columns grow by a row at each end. Whenever they are as high as a column of the
//! shape, they are added to the result at that column's offsets.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{Ring, Sources, Stage, mirror, mirrored, rows_around};
use crate::cpu::ring::LANES;

pub struct ShapeMean {
    /// As in [`Step::ShapeMean`](crate::plan::Step::ShapeMean).
    pub heights: Vec<u16>,
    pub height: usize,
}

impl Stage for ShapeMean {
    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, margin) = (sources.level(), rows.start, self.margin());
        let all = mirrored(self.source_rows(y), self.height);
        if all.len() <= sources.rows_held {
            // A streamed source must be computed from top to bottom.
            sources.fetch(0, all);
        }
        // Sums of differences from one sample keep a flat image exactly flat.
        let base = sources.row(0, y)[0];
        let (columns, sums) = (result.columns().len(), result.row_mut(y));
        let sums = &mut sums[..columns.next_multiple_of(LANES)];
        sums.fill(0.0);
        let (mut column_sums, mut done, mut area) =
            (vec![0.0; sums.len() + 2 * margin], 0..0, 0.0_f32);
        for (offset, &reach) in self.heights.iter().enumerate().rev() {
            let wanted = -i32::from(reach)..i32::from(reach) + 1;
            // Columns further out than `offset` are no longer needed.
            let outer = offset.next_multiple_of(LANES);
            let in_use = &mut column_sums[margin - outer..margin + sums.len() + outer];
            for row in (wanted.start..done.start).chain(done.end..wanted.end) {
                let row = mirror(y as i32 + row, self.height);
                let span = -(outer as i32)..(sums.len() + outer) as i32;
                let values = sources.fetch(0, row..row + 1).span(row, span);
                dispatch!(level, _ => for (sum, value) in in_use.iter_mut().zip(values) {
                    *sum += value - base;
                });
            }
            done = wanted;
            let [left, right] =
                [margin - offset, margin + offset].map(|start| &column_sums[start..]);
            let share = if offset == 0 { 0.5 } else { 1.0 };
            dispatch!(level, _ => for (sum, (left, right)) in sums.iter_mut().zip(left.iter().zip(right)) {
                *sum += share * (left + right);
            });
            area += 2.0 * share * done.len() as f32;
        }
        let scale = area.recip();
        dispatch!(level, _ => sums.iter_mut().for_each(|sum| *sum = base + *sum * scale));
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, self.heights[0].into())
    }

    /// Up to here, holding every row beats computing it again for each row of the result.
    fn min_rows_held(&self) -> usize {
        Some(self.source_rows(0).len())
            .filter(|&rows| rows <= 160)
            .unwrap_or(1)
    }

    fn margin(&self) -> usize {
        (self.heights.len() - 1).next_multiple_of(LANES)
    }
}
