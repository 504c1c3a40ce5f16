//! The mean over a symmetric shape, at a cost that grows with its width and not with its area.
//!
//! The sums of all columns grow by a row at each end. Whenever they are as high as a column of the
//! shape, they are added to the result at that column's offsets.

use std::ops::Range;

use fearless_simd::dispatch;
use frame::PerAxis;

use super::{Ring, Sources, Stage, mirror, mirrored, rows_around};
use crate::cpu::ring::whole_blocks;

/// The source rows of a shape up to this high are held at once. A higher one computes them again for
/// each row of the result, which is slower but bounds the memory.
const MAX_HEIGHT_HELD: usize = 160;

pub struct ShapeMean {
    /// As in [`Step::ShapeMean`](crate::plan::Step::ShapeMean).
    pub heights: Vec<u16>,
    pub size: PerAxis<usize>,
}

impl Stage for ShapeMean {
    fn batch(&self) -> usize {
        1
    }

    fn fill(&self, rows: Range<usize>, sources: &mut Sources, result: &mut Ring) {
        let (level, y, columns, [width, height]) =
            (sources.level(), rows.start, result.columns(), self.size);
        sources.prefetch(0, mirrored(self.source_rows(y), height));
        // Sums of differences from one sample keep a flat image exactly flat.
        let base = sources.row(0, y)[0];
        let sums = result.samples_mut(y);
        sums.fill(0.0);
        let (mut column_sums, mut done, mut area) = (vec![0.0; width], 0..0, 0);
        for (offset, &reach) in self.heights.iter().enumerate().rev() {
            let (wanted, offset) = (rows_around(0, reach.into()), offset as i32);
            let [start, end] = [columns.start, columns.end].map(|column| column as i32);
            // Columns further out than `offset` are no longer needed.
            let in_use = mirrored(start - offset..end + offset, width);
            for row in (wanted.start..done.start).chain(done.end..wanted.end) {
                let row = mirror(y as i32 + row, height);
                let values = &sources.fetch::<f32>(0, row..row + 1).whole_row(row)[in_use.clone()];
                dispatch!(level, _ => for (sum, value) in column_sums[in_use.clone()].iter_mut().zip(values) {
                    *sum += value - base;
                });
            }
            done = wanted;
            for first in [start - offset, start + offset]
                .into_iter()
                .skip(usize::from(offset == 0))
            {
                dispatch!(level, _ => add_mirrored(&column_sums, first, sums));
                area += done.len();
            }
        }
        let scale = (area as f32).recip();
        dispatch!(level, _ => sums.iter_mut().for_each(|sum| *sum = base + *sum * scale));
    }

    fn source_columns(&self, columns: Range<usize>) -> Range<i32> {
        let reach = self.heights.len() as i32 - 1;
        // It works on whole blocks.
        let columns = whole_blocks(&columns);
        columns.start as i32 - reach..columns.end as i32 + reach
    }

    fn source_rows(&self, y: usize) -> Range<i32> {
        rows_around(y, self.heights[0].into())
    }

    fn min_rows_held(&self) -> usize {
        Some(self.source_rows(0).len())
            .filter(|&rows| rows <= MAX_HEIGHT_HELD)
            .unwrap_or(1)
    }
}

/// Adds the mirrored `row` from position `first` on. A ring's margins would do that too, but for
/// every source row, and they can be far wider than the row.
#[inline(always)]
fn add_mirrored(row: &[f32], mut first: i32, mut sums: &mut [f32]) {
    let width = row.len() as i32;
    while !sums.is_empty() {
        let left = (width - first.rem_euclid(width)) as usize;
        let run = sums
            .split_off_mut(..left.min(sums.len()))
            .expect("it is no longer");
        match first.div_euclid(width) % 2 {
            0 => (run.iter_mut().zip(&row[row.len() - left..]))
                .for_each(|(sum, value)| *sum += value),
            _ => (run.iter_mut().zip(row[..left].iter().rev()))
                .for_each(|(sum, value)| *sum += value),
        }
        first += left as i32;
    }
}
